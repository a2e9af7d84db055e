"""Installs and starts the other servers. Each is a folder of peers/: a Node.js program on PostgreSQL."""
import json
import os
import secrets
import shutil
import tomllib
from pathlib import Path

from . import process
from .client import Client, Connection
from .postgres import Postgres
from .process import Daemon, Failure, say
from .run import Contender

SOURCES = process.BENCH / "peers"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "treecms/bench"
NODE = CACHE / "node"
SEARCH_PATH = f"{NODE}/bin:{os.environ['PATH']}"
CMSS = ("payload", "directus", "strapi")
NAMES = ("postgraphile", *CMSS)


def description(name):
    return tomllib.loads((SOURCES / name / "peer.toml").read_text())


def install(name):
    """Returns the peer's folder in the cache. Packages are fetched only when its package.json has changed."""
    if not NODE.exists():
        if not shutil.which("micromamba"):
            raise Failure(f"the peers need Node.js 22: install micromamba, or unpack Node.js as {NODE}")
        say("installing Node.js")
        process.execute("micromamba", "create", "--yes", "--prefix", NODE, "--channel", "conda-forge", "nodejs=22")
    home = shutil.copytree(SOURCES / name, CACHE / name, dirs_exist_ok=True)
    manifest, installed = (home / "package.json").read_text(), home / "installed.json"
    if not installed.exists() or installed.read_text() != manifest:
        say(f"installing {name} in {home}")
        options = {"cwd": home, "env": os.environ | {"PATH": SEARCH_PATH, "NODE_HOME": str(NODE)}}
        # Install scripts are skipped because some download programs or report the installation.
        process.execute("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", **options)
        process.execute("sh", "-ec", description(name).get("build", ""), **options)
        installed.write_text(manifest)
    return home


def start(run, name):
    home, peer, options = install(name), description(name), run.options
    postgres = run.running.enter_context(Postgres().running(run.folder / f"{name}-postgres"))
    port, token = process.free_port(), secrets.token_hex(16)
    env = {"PATH": SEARCH_PATH, "HOME": str(home), "TZ": "UTC", "NODE_ENV": "production", "HOST": "127.0.0.1", "PORT": str(port),
           "DB_CONNECTION_STRING": postgres.url, "SECRET": secrets.token_hex(16), "TOKEN": token} | peer.get("env", {})
    run.results["versions"] |= {
        name: json.loads((home / "node_modules" / peer["package"] / "package.json").read_text())["version"],
        "node": process.execute("node", "--version", env=env), "postgresql": postgres.version()}
    say(f"loading {run.site.size:,} pages into {name}")
    process.execute("sh", "-ec", peer.get("setup", ""), cwd=home, env=env)
    postgres.load(run.site, (home / "load.sql").read_text())

    workers = [SOURCES / "workers.cjs", str(options.peer_processes)] if options.peer_processes > 1 else []
    client = Client(Connection(port, f"{peer['scheme']} {token}"), run.site, peer["queries"])
    server = run.running.enter_context(Daemon(["node", *workers, peer["server"]], run.folder / f"{name}.log", cwd=home, env=env))
    run.started(name, server, client)
    run.enter(Contender(name, client, options.workloads, server.pid, postgres.pid), compiled_late=True)
