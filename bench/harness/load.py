"""Puts a server under one workload with wrk, checks it meanwhile, and measures it."""
import contextlib
import json
import os
import secrets
import subprocess
import time

from . import process, workloads
from .process import Failure, say

CHECKS_BEFORE = 10


class Load:
    """One workload on one server. server and database are process ids; the database's may be None."""

    def __init__(self, client, workload, folder, server, database=None):
        self.client, self.server, self.database = client, server, database
        self.shares = workloads.WORKLOADS[workload]
        self.errors, self.stretch = 0, 1
        self.plan = folder / f"plan-{client.connection.port}"
        with open(self.plan, "w") as plan:
            for operation, weight in self.shares.items():
                for _ in range(CHECKS_BEFORE):
                    client.check(operation)
                subjects = workloads.subjects(client.site, operation)
                titles = len(workloads.expected(client.site, operation, subjects[0])[0])
                kind = "write" if operation in workloads.WRITES else "read"
                print(weight, titles, client.path(operation), kind, len(subjects), file=plan)
                print(client.opening(operation), file=plan)
                plan.writelines(client.variables(operation, n) + "\n" for n in subjects)

    def apply(self, seconds, connections):
        """Runs wrk. About once a second, verifies a response in full and samples the server's memory."""
        connection = self.client.connection
        command = ["wrk", "--threads", "1", "--connections", str(connections), "--duration", f"{seconds}s", "--timeout", "120s",
                   "--script", process.BENCH / "harness/load.lua", f"http://127.0.0.1:{connection.port}", "--", self.plan]
        env = os.environ | {"BENCH_AUTHORIZATION": connection.authorization, "BENCH_STAMP": secrets.token_hex(4)}
        wrong, memory, began = 0, [], time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as wrk, contextlib.ExitStack() as stack:
            stack.callback(wrk.kill)
            pause = 0.5
            while not ended(wrk, pause):
                pause = 1
                memory.append((round(time.monotonic() - began, 1), process.memory_mib(self.server)))
                try:
                    for operation in self.shares:
                        self.client.check(operation)
                except (Failure, ConnectionError) as error:
                    wrong += 1
                    say(f"  {error}")
            if wrk.returncode:
                raise Failure(f"wrk ended with status {wrk.returncode}")
            result = json.loads(wrk.stdout.read().splitlines()[-1])
        self.settle()
        self.errors += result["errors"] + wrong
        return result | {"errors": self.errors, "memory": memory}

    def settle(self):
        """Waits, for a while, until the requests that wrk left behind are done."""
        used = None
        for _ in range(50):
            before, used = used, process.cpu_seconds(self.server) + process.cpu_seconds(self.database)
            if before is not None and used - before < 0.025:
                return
            time.sleep(0.1)

    def clocks(self):
        return (process.cpu_seconds(self.server), process.cpu_seconds(self.database), sum(os.times()[:4]),
                process.machine_cpu_seconds(), time.monotonic(), self.client.connection.sent)

    def warm_up(self, seconds, connections):
        if seconds and self.apply(seconds, connections)["requests"] < seconds * connections:
            self.stretch = 3  # too slow for a steady figure in the usual time

    def measure(self, seconds, connections, during=contextlib.nullcontext):
        """during(seconds) is a context that encloses the timed part."""
        seconds *= self.stretch
        before = self.clocks()
        with during(seconds):
            result = self.apply(seconds, connections)
        server, database, harness, machine, elapsed, checks = (b - a for a, b in zip(before, self.clocks()))
        if not result["requests"]:
            raise Failure(f"no request was answered in {seconds} s")
        served = result["requests"] + connections + checks
        return result | {
            "connections": connections,
            "per_second": round(result["requests"] / result["seconds"], 1),
            "server_cpu_ms": round(1000 * server / served, 4),
            "database_cpu_ms": round(1000 * database / served, 4),
            "server_mib": max([process.memory_mib(self.server), *(mib for _, mib in result["memory"])]),
            "database_mib": process.memory_mib(self.database),
            "other_cores": round(max(0, machine - server - database - harness) / elapsed, 2),
        }


def ended(child, timeout):
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(timeout)
    return child.returncode is not None
