"""Starts TreeCMS. Each store is loaded once, and a server is started on it for each target."""
import contextlib
import functools
import itertools
import os
import secrets
import shutil
import statistics
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from . import content, process
from .client import Client, Connection
from .process import Daemon, Failure, say
from .run import Contender
from .site import SECTION_SIZE, Site
from .workloads import WORKLOADS, WRITES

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
    """A store that holds the site. Each server has a copy of an embedded one, and they share one on Cassandra."""

    def __init__(self, run, binary, name, location, database):
        self.run, self.binary, self.name, self.location, self.database = run, binary, name, location, database
        self.token = secrets.token_hex(24)
        self.other_site = Site(SECTION_SIZE, seed=2)  # shares no content with the site, so reading it warms only the process

    def serve(self, setting, location, flags=()):
        """Returns a server, and a connection to it."""
        port = process.free_port()
        command = [self.binary, "serve", "--listen", f"127.0.0.1:{port}", "--store", location, *flags]
        if setting:
            command += ["--response-cache", "0"]
        if setting == "smallcache":
            command += ["--cache", str(max(1_000_000, self.run.site.text_bytes() // 10))]
        env = {name: value for name, value in os.environ.items() if not name.startswith("TREECMS_")}
        server = Daemon(command, self.run.folder / f"{self.name}.log", env=env | {"TREECMS_ADMIN_TOKEN": self.token})
        return server, Connection(port, f"Bearer {self.token}")

    def client(self, connection, target, forest=FOREST):
        return Client(connection, self.run.site if forest == FOREST else self.other_site, content.queries(target.schema, forest),
                      f"/graphql/{forest}" if target.schema == "typed" else "/graphql")

    def load(self):
        typed = not self.run.options.untyped
        say(f"loading {self.run.site.size:,} pages into {self.name}")
        server, connection = self.serve("", self.location)
        with server:
            server.ready(lambda: connection.mutate("{ __typename }"))
            began = time.monotonic()
            content.load(connection, FOREST, self.run.site, typed)
            self.run.record("loading", store=self.name, seconds=round(time.monotonic() - began, 2))
            if self.run.options.cold:
                content.load(connection, OTHER_FOREST, self.other_site, typed)

    @contextlib.contextmanager
    def profile(self, port, target, workload, seconds):
        def fetch():
            url = f"http://127.0.0.1:{port}/debug/pprof/profile?seconds={seconds}"
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
                return response.read()

        with ThreadPoolExecutor(1) as pool:
            profile = pool.submit(fetch)
            yield
        self.run.options.output.with_suffix(f".{target}.{workload}.pprof").write_bytes(profile.result())

    def start(self, target, writes):
        """Starts a target's server for the rest of the run."""
        options, location, port = self.run.options, self.location, process.free_port()
        if self.name == "embedded":
            location = shutil.copytree(location, self.run.folder / str(target))
        server, connection = self.serve(target.setting, location, ["--profile", f"127.0.0.1:{port}"] * options.profile)
        self.run.running.enter_context(server)
        client = self.client(connection, target)
        self.run.started(str(target), server, client)
        workloads = [workload for workload in options.workloads if target.runs(workload) and (writes or workload not in WRITES)]
        contender = Contender(str(target), client, workloads, server.pid, self.database)
        if options.profile:
            contender = contender._replace(during=functools.partial(self.profile, port, target))
        if target.setting != "smallcache":
            self.run.schemas.setdefault(target.schema, contender)
        self.run.enter(contender, compiled_late=self.name == "cassandra")

    def cold(self, target, operation):
        """Times the first read of a forest by a process that is warm otherwise, over several restarts."""
        times, starts = [], []
        for _ in range(self.run.options.cold):
            server, connection = self.serve(target.setting, self.location)
            with server:
                other, client = self.client(connection, target, OTHER_FOREST), self.client(connection, target)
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


def first_of_each(targets, *fields):
    firsts = {}
    for target in targets:
        firsts.setdefault(tuple(getattr(target, field) for field in fields), target)
    return firsts.values()


def start(run, targets):
    """Loads the stores that the targets need, starts their servers, and returns the stores by name."""
    binary, stores = run.options.binary or run.build(".", "treecms"), {}
    if not run.options.binary:
        with contextlib.suppress(Failure, OSError):  # a source archive has no history
            run.results["versions"]["treecms"] = process.execute("git", "describe", "--always", "--dirty", cwd=process.PROJECT)
    for target in targets:
        with run.step(str(target)):
            if target.store not in stores:
                opened = cassandra(run) if target.store == "cassandra" else contextlib.nullcontext((run.folder / target.store, None))
                store = Store(run, binary, target.store, *run.running.enter_context(opened))
                store.load()
                stores[target.store] = store
            # The schema plays no part in a write, so one target stands for the other.
            stores[target.store].start(target, writes=target in first_of_each(targets, "store", "setting"))
    return stores


def measure_cold(run, stores, targets):
    """The response cache plays no part in a first read, so one target stands for the others."""
    for target in first_of_each(targets, "store", "schema") if run.options.cold else ():
        for operation in ("page", "subtree") if target.store in stores else ():
            with run.step(f"{target} cold {operation}"):
                stores[target.store].cold(target, operation)


def soak(run, targets):
    names = [str(target) for target in first_of_each(targets, "store")] if run.options.soak else []
    for contender in (contender for contender in run.contenders if contender.name in names):
        say(f"{contender.name:30} soak for {run.options.soak} s")
        with run.step(f"{contender.name} soak"):
            run.record("soak", target=contender.name, **run.load(contender, "mixed").measure(run.options.soak, run.options.connections[0]))
