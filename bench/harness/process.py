"""Starts and stops programs, and reads what they use from /proc."""
import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
PROJECT = BENCH.parent
TICKS = os.sysconf("SC_CLK_TCK")


class Failure(Exception):
    """A step failed or an answer was wrong. The run reports it and goes on with the next step."""


def say(text):
    print(text, file=sys.stderr, flush=True)


def execute(*command, **options):
    """Runs a command to its end and returns what it printed."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command)):.200} failed:\n{(done.stdout + done.stderr)[-2000:]}")
    return done.stdout.strip()


def free_port(address="127.0.0.1", port=0):
    """Raises OSError if the port is given and taken."""
    with socket.create_server((address, port)) as listener:
        return listener.getsockname()[1]


class Daemon:
    """A program in a process group of its own, which ends with the `with` block."""

    def __init__(self, command, log, stop=signal.SIGTERM, **options):
        self.log, self.stop = log, stop
        with open(log, "a") as output:
            self.launched = time.perf_counter()
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options)
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(self.stop)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.process.wait()

    def ready(self, attempt):
        """Repeats attempt until it can connect, and returns the milliseconds since the launch."""
        while True:
            try:
                attempt()
                return round(1000 * (time.perf_counter() - self.launched), 1)
            except ConnectionError:
                waited = time.perf_counter() - self.launched
                if self.process.poll() is not None or waited > 300:
                    raise Failure(f"{self.process.args[0]} did not start:\n{self.log.read_text()[-2000:]}") from None
                time.sleep(min(0.1, 0.001 + waited / 50))


def family(pid):
    """The status fields of a process and of all below it, by process id. Empty for None."""
    status, children = {}, {}
    for name in filter(str.isdigit, os.listdir("/proc") if pid else ()):
        with contextlib.suppress(OSError):
            fields = status[int(name)] = Path("/proc", name, "stat").read_text().rsplit(")", 1)[1].split()
            children.setdefault(int(fields[1]), []).append(int(name))
    members = [pid] if pid in status else []
    for member in members:
        members.extend(children.get(member, ()))
    return {member: status[member] for member in members}


def cpu_seconds(pid):
    return sum(sum(map(int, fields[11:15])) for fields in family(pid).values()) / TICKS


def machine_cpu_seconds():
    ticks = [int(field) for field in Path("/proc/stat").read_text().split()[1:9]]
    idle_and_waiting = ticks[3] + ticks[4]
    return (sum(ticks) - idle_and_waiting) / TICKS


def memory_mib(pid):
    """Resident memory. Among several processes, each shared page counts once (PSS)."""
    kib, members = 0, family(pid)
    for member in members:
        with contextlib.suppress(OSError):
            lines = Path(f"/proc/{member}/smaps_rollup").read_text().splitlines()
            kib += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:" if len(members) > 1 else "Rss:"))
    return round(kib / 1024, 1)
