"""Running the installed command in a home of its own, and reading what it costs."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.instance import Served

ISLAND = str(Path(sysconfig.get_path("scripts"), "agent-island"))
MIB = 2**20
# A child's peak starts at its parent's, so the parent has to be a small process.
LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
wall_s = time.perf_counter() - began
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(wall_s, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def environment(home: Path) -> dict[str, str]:
    """Nothing of the person's own, and an instance of the app that no other run has used."""
    home.mkdir(parents=True, exist_ok=True)
    return {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": str(home),
        "CODEX_HOME": str(home / ".codex"),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "AGENT_ISLAND_HOME": tempfile.mkdtemp(dir=home),
    }


def served(variables: dict[str, str]) -> Served:
    """The installed `serve` with these variables alone, and without the tests' guard."""
    only_these = ["env", "-i", *(f"{name}={value}" for name, value in variables.items())]
    return Served(prefix=only_these, program=[ISLAND])


def run_once(command: list[str], variables: dict[str, str]) -> tuple[bytes, float, float]:
    """A whole process: its output, its wall time in seconds, and its peak memory in MiB."""
    printed = subprocess.check_output([sys.executable, "-c", LAUNCHER, *command], env=variables)
    output, _, figures = printed.rstrip().rpartition(b"\n")
    wall_s, peak_mib = map(float, figures.split())
    return output, wall_s, peak_mib


@contextmanager
def cpu_share(pid: int) -> Iterator[list[float]]:
    """Afterwards the list holds the percent of a core that the process used meanwhile."""
    share, began, before = [], time.monotonic(), _cpu_seconds(pid)
    yield share
    share.append(100 * (_cpu_seconds(pid) - before) / (time.monotonic() - began))


def resident_mib(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / MIB


def _cpu_seconds(pid: int) -> float:
    if sys.platform == "linux":
        # The process's own CPU clock, because the usual count is in steps of 10 ms.
        return time.clock_gettime(~pid << 3 | 2)
    return sum(psutil.Process(pid).cpu_times()[:2])
