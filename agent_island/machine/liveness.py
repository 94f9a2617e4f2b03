"""Whether a pid that a client's home names is still that client.

`processes` is imported only where it is needed, since psutil would slow `ls` down.
"""

import os
import sys
from collections.abc import Mapping

from agent_island.core.owners import SCRIPT_ENGINES

# A process writes its own start time a little after it has started, and clocks are coarse.
START_SLACK_S = 2.0


def start_time(pid: int) -> float | None:
    from agent_island.machine.processes import start_of, with_pid

    process = with_pid(pid)
    return start_of(process) if process else None


def is_running(pid: int, start_ticks: str | None, began_by: float | None) -> bool | None:
    """None where it cannot be told. `start_ticks` is Linux's own count of the start time."""
    if sys.platform == "linux" and start_ticks and start_ticks.isdecimal():
        return _has_ticks(pid, start_ticks)
    from agent_island.machine import processes

    return processes.is_running(pid, None if began_by is None else began_by + START_SLACK_S)


def command_of(pid: int) -> tuple[list[str], Mapping[str, str]] | None:
    from agent_island.machine import processes

    process = processes.with_pid(pid)
    return processes.command_of(process) if process else None


def all_pids() -> set[int]:
    if sys.platform == "linux":
        return {int(name) for name in os.listdir("/proc") if name.isdecimal()}
    else:  # noqa: RET505 (mypy skips another system's code only so)
        from agent_island.machine import processes

        return processes.all_pids()


def may_run(pid: int, program: str) -> bool:
    """False if its name alone shows that it is neither the program nor an engine for it."""
    if sys.platform != "linux":
        return True
    try:
        with open(f"/proc/{pid}/comm", "rb", buffering=0) as file:
            name = os.fsdecode(file.read(64)).lower()
    except (FileNotFoundError, ProcessLookupError):
        return False
    except OSError:
        return True
    return any(word in name for word in (program, *SCRIPT_ENGINES))


def _has_ticks(pid: int, start_ticks: str) -> bool | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            state, *fields = file.read(4_096).rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return False
    except (OSError, ValueError):
        return None
    has_ended, started = state in b"ZX", fields[18].decode()  # `starttime` in proc(5)
    return not has_ended and started == start_ticks
