"""One run: its options, its site, its scratch folder and its results, which are saved as they arrive."""
import contextlib
import json
import os
import platform
import time
from pathlib import Path

from . import process
from .load import Load
from .process import Failure, say
from .site import Site


class Run:
    def __init__(self, options, folder):
        self.options, self.folder = options, folder
        self.site = Site(options.pages)
        self.samples = {}  # by schema, then workload: a client, a subject and TreeCMS's response, for the bare server
        models = [line.split(":")[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
        self.results = {
            "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "machine": {"cpu": models[0] if models else platform.machine(), "cores": os.cpu_count(), "kernel": platform.release()},
            "pages": self.site.size, "typed": not options.untyped, "warm_up": options.warm_up, "profiled": options.profile,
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

    def measure(self, target, workload, client, server, database=None, during=contextlib.nullcontext):
        with self.step(f"{target} {workload}"):
            load = Load(client, workload, self.folder, server, database)
            for connections in self.options.connections:
                row = load.measure(self.options.warm_up, self.options.seconds, connections, during)
                del row["memory"]
                say(f"{target:30} {workload:9} {connections:4} connections {row['per_second']:10,.0f}/s  {row['errors']} errors")
                self.record("throughput", target=target, workload=workload, **row)
