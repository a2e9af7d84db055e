"""A throwaway PostgreSQL cluster for one peer, with the site in a schema named seed."""
import contextlib
import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

from . import process
from .process import Daemon, Failure

SETTINGS = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "on", "synchronous_commit": "on",
            "shared_buffers": "1GB", "work_mem": "16MB", "max_wal_size": "4GB", "random_page_cost": "1.1", "jit": "off"}


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH."""
    installed = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not installed:
        raise Failure("the peers need PostgreSQL: install it, or put initdb on the PATH")
    return Path(installed).resolve().parent


class Postgres:
    def __init__(self):
        self.bin = programs()
        self.port = process.free_port()
        self.password = secrets.token_hex(16)
        self.url = f"postgres://bench:{self.password}@127.0.0.1:{self.port}/postgres"
        self.pid = None

    @contextlib.contextmanager
    def running(self, folder):
        folder.mkdir()
        (folder / "password").write_text(self.password)
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        process.execute(self.bin / "initdb", "--pgdata=data", "--username=bench", "--auth=scram-sha-256", "--pwfile=password",
                        "--encoding=UTF8", "--locale=C", "--no-sync", **options)
        command = [self.bin / "postgres", "-D", "data", "-p", str(self.port), *(f"--{name}={value}" for name, value in SETTINGS.items())]
        with Daemon(command, folder / "log", signal.SIGINT, **options) as server:
            server.ready(self.ping)
            self.pid = server.pid
            yield self
        shutil.rmtree(folder)

    def ping(self):
        if subprocess.call([self.bin / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={self.port}"]):
            raise ConnectionError("PostgreSQL is not ready")

    def version(self):
        return process.execute(self.bin / "postgres", "--version").split()[2]

    def load(self, site, script):
        """Streams the site into seed.authors and seed.pages, from which the peer's script copies it."""
        command = [self.bin / "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", self.url]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as psql:
            psql.stdin.writelines(line + "\n" for line in statements(site, script))
        if psql.returncode:
            raise Failure("psql could not load the site")


def statements(site, script):
    yield """set client_min_messages = warning;
        create schema seed;
        create unlogged table seed.authors (id int, name text);
        create unlogged table seed.pages (id int, parent int, author int, path text, title text, date timestamptz, category text, body text);
        copy seed.authors from stdin (format csv);"""
    yield from (f"{n},{name}" for n, name in site.authors.items())
    yield "\\.\ncopy seed.pages from stdin (format csv);"
    for n in site.numbers():
        parent = ["", *site.ancestors(n)][-1]
        yield f"{n},{parent},{site.author_of[n]},{site.path(n)},{site.title(n)},{site.date(n)},{site.category(n)},{site.body(n)}"
    yield "\\."
    yield script
    yield "select setval('pages_id_seq', max(id)) from pages; drop schema seed cascade; vacuum analyze; checkpoint;"
