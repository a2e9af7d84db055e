"""Sends single requests to a server and compares the answers with the site."""
import http.client
import json
import random
import re
import secrets

from . import workloads
from .process import Failure
from .workloads import CHANGED, UNIQUE, WRITES


class Connection:
    """A kept-alive connection to a GraphQL server on loopback."""

    def __init__(self, port, authorization):
        self.port, self.authorization = port, authorization
        self.http = http.client.HTTPConnection("127.0.0.1", port, timeout=600)
        self.sent = 0

    def post(self, path, body, authorized):
        headers = {"Content-Type": "application/json"} | ({"Authorization": self.authorization} if authorized else {})
        self.sent += 1
        for reused in (self.http.sock is not None, False):
            try:
                self.http.request("POST", path, body.encode(), headers)
                response = self.http.getresponse()
                content = response.read()
                break
            except (OSError, http.client.HTTPException) as error:
                self.http.close()
                if not reused:  # otherwise the server has closed an idle connection
                    raise ConnectionError(f"POST {path}: {error}") from error
        if response.status != 200:
            raise Failure(f"POST {path}: status {response.status}: {content!r:.400}")
        return content

    def mutate(self, query, **variables):
        data_of(self.post("/graphql", json.dumps({"query": query, "variables": variables}), True))


def data_of(content):
    response = json.loads(content)
    if "errors" in response or b'"userErrors":[{' in content:
        raise Failure(f"the server answered {content!r:.400}")
    return response["data"]


class Client:
    """A server's queries for the workloads. Reads are anonymous; writes carry the token and go to /graphql."""

    def __init__(self, connection, site, queries, read_path="/graphql"):
        self.connection, self.site, self.read_path = connection, site, read_path
        self.queries = {operation: " ".join(text.split()) for operation, text in queries.items()}
        self.declared = {operation: re.findall(r"\$(\w+):", text) for operation, text in self.queries.items()}
        self.edited = False  # whether leaves may have lost their first titles

    def path(self, operation):
        return "/graphql" if operation in WRITES else self.read_path

    def opening(self, operation):
        """A request's body up to its variables."""
        return f'{{"query":{json.dumps(self.queries[operation])},"variables":'

    def variables(self, operation, n):
        values = {name: workloads.VARIABLES[name](self.site, n) for name in self.declared[operation]}
        return json.dumps(values, separators=(",", ":"))

    def send(self, operation, n, unique=""):
        body = self.opening(operation) + self.variables(operation, n).replace(UNIQUE, unique) + "}"
        return self.connection.post(self.path(operation), body, operation in WRITES)

    def pick(self, operation):
        return random.choice(workloads.subjects(self.site, operation, checking=True))

    def verify(self, operation, n, content, title=None):
        """Compares a response with the site, field by field. With title, the subject must have that one."""
        got, wanted = workloads.found(data_of(content)), workloads.expected(self.site, operation, n)
        if title is None and operation == "page" and self.edited:
            title = next((page["title"] for page in got[0] if "body" in page and page["title"].startswith(CHANGED)), None)
        if title is not None:
            wanted[0][0]["title"] = title
        if problem := workloads.difference(operation, got, wanted):
            raise Failure(f"wrong answer to {operation} of {self.site.path(n)}: {problem}")

    def check(self, operation):
        """Makes one request and verifies it. An edit must show in the next anonymous read."""
        n = self.pick(operation)
        if operation not in WRITES:
            self.verify(operation, n, self.send(operation, n))
            return
        unique = secrets.token_hex(8)
        if operation == "edit":
            self.send("page", n)  # gives a response cache something to forget
        self.verify(operation, n, self.send(operation, n, unique), CHANGED + unique)
        if operation == "edit":
            self.verify("page", n, self.send("page", n), CHANGED + unique)
