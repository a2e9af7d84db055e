"""One run: its options, its site, its scratch folder and its results, which are saved as they arrive."""
import contextlib
import functools
import json
import os
import platform
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from . import process
from .client import Client
from .load import Load
from .process import Failure, say
from .site import Site


class Contender(NamedTuple):
    """A running server. server and database are process ids, and during(workload, seconds) encloses what is timed."""
    name: str
    client: Client
    workloads: list
    server: int
    database: int | None = None
    during: Callable = lambda *_: contextlib.nullcontext()


class Run:
    def __init__(self, options, folder, running):
        self.options, self.folder = options, folder
        self.running = running  # an ExitStack, which stops every server when the run ends
        self.contenders = []
        self.site = Site(options.pages)
        self.schemas = {}  # a TreeCMS contender for each, whose responses the bare server repeats
        models = [line.split(":")[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
        self.results = {
            "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "machine": {"cpu": models[0] if models else platform.machine(), "cores": os.cpu_count(), "kernel": platform.release()},
            "pages": self.site.size, "typed": not options.untyped, "warm_up": options.warm_up, "rounds": options.rounds,
            "profiled": options.profile,
            "peer_processes": options.peer_processes,
            "versions": {}, "loading": [], "footprint": [], "throughput": [], "cold": [], "soak": [], "failures": [],
        }

    def record(self, section, **row):
        self.results[section].append(row)
        self.options.output.write_text(json.dumps(self.results, indent=1) + "\n")

    @contextlib.contextmanager
    def step(self, name):
        """Records a failure and lets the run go on."""
        try:
            yield
        except (Failure, OSError) as error:
            say(f"FAILED {name}: {error}")
            self.record("failures", step=name, error=str(error))

    def build(self, package, name):
        binary = self.folder / name
        process.execute("go", "build", "-o", binary, package, cwd=process.PROJECT)
        self.results["versions"]["go"] = process.execute("go", "env", "GOVERSION", cwd=process.PROJECT)
        return binary

    def started(self, target, server, client):
        """Waits for a server's first correct page, and records how long that took and its memory then."""
        start_ms = server.ready(lambda: client.check("page"))
        if all(row["target"] != target for row in self.results["footprint"]):
            self.record("footprint", target=target, start_ms=start_ms, idle_mib=process.memory_mib(server.pid))

    def enter(self, contender, compiled_late=False):
        """Adds a contender. One that has a JIT compiler, or whose database has, gets an extra run first."""
        if compiled_late and self.options.warm_up:
            self.load(contender, "page").apply(3 * self.options.warm_up, self.options.connections[0])
        self.contenders.append(contender)

    def load(self, contender, workload):
        return Load(contender.client, workload, self.folder, contender.server, contender.database)

    def compare(self, workload):
        """Measures the contenders in turn, round after round, so that a change in the machine's speed falls on all."""
        for connections in self.options.connections:
            loads = {}
            for contender in self.contenders:
                if workload in contender.workloads:
                    with self.step(f"{contender.name} {workload}"):
                        load = self.load(contender, workload)
                        load.warm_up(self.options.warm_up, connections)
                        loads[contender.name] = contender, load, []
            for _ in range(self.options.rounds):
                for contender, load, rows in loads.values():
                    with self.step(f"{contender.name} {workload}"):
                        rows.append(load.measure(self.options.seconds, connections, functools.partial(contender.during, workload)))
            for name, (_, load, rows) in loads.items():
                if rows:
                    self.record_median(name, workload, rows, load.errors)

    def record_median(self, target, workload, rows, errors):
        rates = [row["per_second"] for row in rows]
        row = sorted(rows, key=lambda row: row["per_second"])[(len(rows) - 1) // 2] | {"each_per_second": rates, "errors": errors}
        del row["memory"]
        say(f"{target:30} {workload:9} {row['connections']:4} connections {row['per_second']:10,.0f}/s  {errors} errors  {rates}")
        self.record("throughput", target=target, workload=workload, **row)
