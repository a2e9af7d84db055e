"""Starts a bare Go server for each read of each TreeCMS schema in the run, with the response that TreeCMS gives."""
from . import process
from .client import Client, Connection
from .process import Daemon
from .run import Contender
from .workloads import READS


class Replay(Client):
    """The bare server has one answer, so checks ask for the subject that it belongs to."""

    def __init__(self, connection, original, subject):
        super().__init__(connection, original.site, original.queries, original.read_path)
        self.subject = subject

    def pick(self, operation):
        return self.subject


def start(run):
    binary = run.build("./bench/bare", "bare")
    for schema, original in run.schemas.items():
        for workload in (workload for workload in original.workloads if workload in READS):
            subject, port, file = original.client.pick(workload), process.free_port(), run.folder / f"response-{schema}-{workload}"
            file.write_bytes(original.client.send(workload, subject))
            client = Replay(Connection(port, ""), original.client, subject)
            server = run.running.enter_context(Daemon([binary, str(port), file], run.folder / "bare.log"))
            server.ready(client.connection.http.connect)
            run.enter(Contender(f"bare-{schema}", client, [workload], server.pid))
