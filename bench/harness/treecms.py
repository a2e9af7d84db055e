"""Measures TreeCMS. Each store is loaded once, and a server is started on it for each setting."""
import contextlib
import functools
import itertools
import os
import secrets
import statistics
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from . import content, process
from .client import Client, Connection
from .load import Load
from .process import Daemon, Failure, say
from .site import SECTION_SIZE, Site
from .workloads import READS, WORKLOADS, WRITES

FOREST, OTHER_FOREST = "bench", "other"


class Target(NamedTuple):
    store: str
    schema: str
    setting: str

    def __str__(self):
        return "-".join(filter(None, self))

    def runs(self, workload):
        if self.setting == "smallcache":
            return workload == "page"
        return WORKLOADS[workload].keys() <= content.queries(self.schema, FOREST).keys()


STORES = ("embedded", "cassandra")
TARGETS = {str(target): target
           for target in itertools.starmap(Target, itertools.product(STORES, ("typed", "fixed"), ("", "nocache", "smallcache")))}


@contextlib.contextmanager
def cassandra(run):
    """Yields a store's URL and the id of its database's process, if this run started it."""
    location = f"cassandra://%s/treecms_bench?namespace=run{secrets.token_hex(4)}"
    if run.options.cassandra:
        yield location % run.options.cassandra, None
        return
    for node in range(100, 255):
        with contextlib.suppress(OSError):
            process.free_port(f"127.0.0.{node}", 9042)
            break
    data = run.folder / "cassandra"
    script = functools.partial(process.execute, process.PROJECT / "scripts/cassandra",
                               env=os.environ | {"CASSANDRA_DATA": str(data), "CASSANDRA_SEED": str(node)})
    say(f"starting Cassandra on 127.0.0.{node}")
    try:
        script("start", str(node))
        yield location % f"127.0.0.{node}", int((data / str(node) / "pid").read_text())
    finally:
        script("stop", str(node))


class Store:
    def __init__(self, run, binary, name, location, database):
        self.run, self.binary, self.name, self.location, self.database = run, binary, name, location, database
        self.token = secrets.token_hex(24)
        self.connection = self.profile_port = None  # of the server that is running
        self.edited = False

    @functools.cached_property
    def other_site(self):
        """Shares no content with the site, so reading it warms the process and none of the site's cache."""
        return Site(SECTION_SIZE, seed=2)

    def serve(self, setting):
        port = process.free_port()
        self.connection = Connection(port, f"Bearer {self.token}")
        command = [self.binary, "serve", "--listen", f"127.0.0.1:{port}", "--store", self.location]
        if setting:
            command += ["--response-cache", "0"]
        if setting == "smallcache":
            command += ["--cache", str(max(1_000_000, self.run.site.text_bytes() // 10))]
        if self.run.options.profile:
            self.profile_port = process.free_port()
            command += ["--profile", f"127.0.0.1:{self.profile_port}"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("TREECMS_")}
        return Daemon(command, self.run.folder / f"{self.name}.log", env=env | {"TREECMS_ADMIN_TOKEN": self.token})

    def client(self, target, forest=FOREST):
        return Client(self.connection, self.run.site if forest == FOREST else self.other_site, content.queries(target.schema, forest),
                      f"/graphql/{forest}" if target.schema == "typed" else "/graphql", self.edited)

    def load(self):
        typed = not self.run.options.untyped
        say(f"loading {self.run.site.size:,} pages into {self.name}")
        with self.serve("") as server:
            server.ready(lambda: self.connection.mutate("{ __typename }"))
            began = time.monotonic()
            content.load(self.connection, FOREST, self.run.site, typed)
            self.run.record("loading", store=self.name, seconds=round(time.monotonic() - began, 2))
            if self.run.options.cold:
                content.load(self.connection, OTHER_FOREST, self.other_site, typed)

    @contextlib.contextmanager
    def profile(self, name, seconds):
        def fetch():
            url = f"http://127.0.0.1:{self.profile_port}/debug/pprof/profile?seconds={seconds}"
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
                return response.read()

        with ThreadPoolExecutor(1) as pool:
            profile = pool.submit(fetch)
            yield
        file = self.run.options.output.with_suffix(f".{name}.pprof")
        file.write_bytes(profile.result())
        say(f"go tool pprof -top {file}")

    def throughput(self, target, workloads):
        if not workloads:
            return
        with self.run.step(str(target)), self.serve(target.setting) as server:
            client = self.client(target)
            self.run.started(str(target), server, client)
            for workload in workloads:
                self.edited |= workload not in READS
                during = functools.partial(self.profile, f"{target}.{workload}") if self.profile_port else contextlib.nullcontext
                self.run.measure(str(target), workload, client, server.pid, self.database, during)
                if workload in READS:
                    with contextlib.suppress(Failure):  # the measurement has reported it
                        n = client.pick(workload)
                        self.run.samples.setdefault(target.schema, {})[workload] = client, n, client.send(workload, n)

    def cold(self, target, operation):
        """Times the first read of a forest by a process that is warm otherwise, over several restarts."""
        times, starts = [], []
        for _ in range(self.run.options.cold):
            with self.serve(target.setting) as server:
                other, client = self.client(target, OTHER_FOREST), self.client(target)
                starts.append(server.ready(functools.partial(other.check, "page")))
                for warming in ["page"] * 200 + ["subtree"] * 3:
                    other.check(warming)
                n = client.pick(operation)
                began = time.perf_counter()
                response = client.send(operation, n)
                times.append(round(1000 * (time.perf_counter() - began), 2))
                client.verify(operation, n, response)
        say(f"{target!s:30} {operation:9} cold: {times} ms")
        self.run.record("cold", target=str(target), workload=operation, median_ms=round(statistics.median(times), 2),
                        each_ms=times, start_ms=round(statistics.median(starts), 1))

    def soak(self, target):
        seconds = self.run.options.soak
        say(f"{target!s:30} soak for {seconds} s")
        with self.serve(target.setting) as server:
            client = self.client(target)
            self.run.started(str(target), server, client)
            self.edited = True
            load = Load(client, "mixed", self.run.folder, server.pid, self.database)
            self.run.record("soak", target=str(target), **load.measure(0, seconds, self.run.options.connections[0]))

    def measure(self, targets):
        """Reads come first for every target, since writes change their answers."""
        options = self.run.options

        def chosen(target, workloads):
            return [workload for workload in workloads if workload in options.workloads and target.runs(workload)]

        for target in targets:
            self.throughput(target, chosen(target, READS))
        # The response cache plays no part in a first read, and the schema none in a write: one target stands for the others.
        for target in first_of_each(targets, "schema") if options.cold else ():
            for operation in ("page", "subtree"):
                with self.run.step(f"{target} cold {operation}"):
                    self.cold(target, operation)
        for target in targets:
            self.throughput(target, chosen(target, ["mixed"]))
        for target in first_of_each(targets, "setting"):
            self.throughput(target, chosen(target, WRITES))
        if options.soak:
            with self.run.step(f"{targets[0]} soak"):
                self.soak(targets[0])


def first_of_each(targets, field):
    firsts = {}
    for target in targets:
        firsts.setdefault(getattr(target, field), target)
    return firsts.values()


def measure(run, targets):
    binary = run.options.binary or run.build(".", "treecms")
    if not run.options.binary:
        with contextlib.suppress(Failure, OSError):  # a source archive has no history
            run.results["versions"]["treecms"] = process.execute("git", "describe", "--always", "--dirty", cwd=process.PROJECT)
    for name in STORES:
        if chosen := [target for target in targets if target.store == name]:
            opened = cassandra(run) if name == "cassandra" else contextlib.nullcontext((run.folder / name, None))
            with run.step(name), opened as (location, database):
                store = Store(run, binary, name, location, database)
                store.load()
                store.measure(chosen)
