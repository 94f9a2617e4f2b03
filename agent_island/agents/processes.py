"""Whether a pid that a client's home names is still that client."""

import os
import sys
from collections.abc import Mapping

# A process writes its own start time a little after it has started, and clocks are coarse.
START_SLACK_S = 2.0


def start_time(pid: int) -> float | None:
    import psutil

    try:
        return psutil.Process(pid).create_time()
    except (psutil.Error, OverflowError):
        return None


def is_running(pid: int, start_ticks: str | None, began_by: float | None) -> bool | None:
    """None where it cannot be told. `start_ticks` is Linux's own count of the start time."""
    if sys.platform == "linux" and start_ticks:
        return _has_ticks(pid, start_ticks)
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return False
        return began_by is None or process.create_time() <= began_by + START_SLACK_S
    except (psutil.NoSuchProcess, OverflowError):
        return False
    except (psutil.Error, OSError):
        return None


def is_foreign(pid_domain: str | None) -> bool:
    """Whether Claude's `pidDomain` names another system or container, whose pids are not ours."""
    if not (pid_domain and pid_domain.startswith("linux:")):
        return False
    try:
        return not pid_domain.endswith(os.readlink("/proc/self/ns/pid"))
    except OSError:
        return sys.platform != "linux"


def command_of(pid: int) -> tuple[list[str], Mapping[str, str]] | None:
    import psutil

    try:
        process = psutil.Process(pid)
        return process.cmdline(), process.environ()
    except (psutil.Error, OSError):
        return None


def _has_ticks(pid: int, start_ticks: str) -> bool | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            state, *fields = file.read(4_096).rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return False
    except (OSError, ValueError):
        return None
    return state not in b"ZX" and fields[18].decode() == start_ticks
