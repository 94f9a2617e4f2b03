"""A remote with S1 in its home, behind a real sshd on loopback."""

import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

import psutil

from agent_island.demo.writers import ClaudeSession, CodexThread
from benchmarks.figure import Figure
from benchmarks.history import history
from benchmarks.latency import TURNS, turn_delay_s
from benchmarks.processes import ISLAND, cpu_share, environment, resident_mib, served
from tests.support.sshd import PORT, sshd
from tests.support.waiting import until

STARTS = 5
IDLE_S = 60


def measure(scratch: Path) -> Iterator[Figure]:
    """sshd needs namespaces of its own, so this module runs again inside them."""
    isolated = Path(__file__).parents[1] / ".ci" / "isolated"
    printed = subprocess.check_output([isolated, sys.executable, "-m", __name__])
    return (Figure(*fields) for fields in json.loads(printed))


def _measure_inside(scratch: Path) -> Iterator[Figure]:
    far, variables = history(scratch), environment(scratch / "near")
    with sshd(scratch / "near", far):
        add = [ISLAND, "remote", "add", "box", "--ssh", "box"]
        subprocess.run(add, env=variables, check=True, capture_output=True)
        ready_s = statistics.median(_ready_s(variables) for _ in range(STARTS))
        yield Figure("A remote: from the start of ssh to its sessions", ready_s, "s", 2)
        writers = [CodexThread(far / ".codex").prompt(), ClaudeSession(far / ".claude").prompt()]
        with served(variables) as app:
            until(lambda: all(app.row(writer.id) for writer in writers))
            delays = [turn_delay_s(app, writers[number % 2]) for number in range(TURNS)]
            [engine] = (one for one in psutil.process_iter() if "-I" in one.cmdline())
            before = _bytes_carried()
            with cpu_share(engine.pid) as share:
                time.sleep(IDLE_S)
            rate, memory = (_bytes_carried() - before) / IDLE_S, resident_mib(engine.pid)
    p95 = statistics.quantiles(delays, n=20)[-1]
    yield Figure("A remote: last line to alarm, p95", p95, "s", 0.6)
    yield Figure("A remote: memory there", memory, "MiB", 35)
    yield Figure("A remote, idle: CPU there", share[0], "%")
    yield Figure("A remote, idle: both ways, with ssh's own", rate, "bytes a second", 100)


def _ready_s(variables: dict[str, str]) -> float:
    def login() -> bool:
        return any("-T" in one.cmdline() for one in psutil.Process(app.process.pid).children())

    with served(variables) as app:
        until(login)
        [ssh] = psutil.Process(app.process.pid).children()
        # Its start is known only from the boot, which the kernel rounds to a second.
        age_s = time.clock_gettime(time.CLOCK_BOOTTIME) - (ssh.create_time() - psutil.boot_time())
        began_at = time.time() - age_s
        return until(lambda: app.named("session"))[0]["at"] - began_at


def _bytes_carried() -> int:
    listing = subprocess.check_output(["ss", "-ti", "state", "established", f"dport = {PORT}"])
    return sum(map(int, re.findall(rb"bytes_(?:sent|received):(\d+)", listing)))


if __name__ == "__main__":
    print(json.dumps([astuple(figure) for figure in _measure_inside(Path("/tmp"))]))
