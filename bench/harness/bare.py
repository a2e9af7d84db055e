"""Measures the bare Go server with the requests and responses of each TreeCMS schema that the run has read."""
from . import process
from .client import Client, Connection
from .process import Daemon


class Replay(Client):
    """The bare server has one answer, so checks ask for the subject that it belongs to."""

    def __init__(self, connection, original, subject):
        super().__init__(connection, original.site, original.queries, original.read_path)
        self.subject = subject

    def pick(self, operation):
        return self.subject


def measure(run):
    binary, file = run.build("./bench/bare", "bare"), run.folder / "response"
    for schema, samples in run.samples.items():
        for workload, (original, subject, response) in samples.items():
            file.write_bytes(response)
            port = process.free_port()
            client = Replay(Connection(port, ""), original, subject)
            with run.step(f"bare-{schema} {workload}"), Daemon([binary, str(port), file], run.folder / "bare.log") as server:
                server.ready(client.connection.http.connect)
                run.measure(f"bare-{schema}", workload, client, server.pid)
