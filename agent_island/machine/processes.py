"""What can be told of other processes. Whatever cannot be read is empty or None.

This is the one module that imports psutil, so it also lists the network's addresses. That import is
slow, and `ls` goes through `liveness.py`, which loads this module only when it has to.
"""

import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from ipaddress import IPv4Interface
from pathlib import PureWindowsPath
from typing import Any, TypeVar, cast

import psutil

from agent_island.core.owners import SCRIPT_ENGINES
from agent_island.core.session import Process

MAX_ANCESTORS = 32
# On Linux, start times move when the clock is set. A pid takes far longer than this to come round.
START_TOLERANCE_S = 60.0


LiveProcess = psutil.Process
_T = TypeVar("_T")


def _read(field: Callable[[], _T]) -> _T | None:
    with suppress(psutil.Error, OSError, OverflowError):
        return field()
    return None


def running(process: Process | None) -> LiveProcess | None:
    """That very process, and not a later one with its pid."""
    found = with_pid(process.pid) if process else None
    if process is None or found is None:
        return None
    expected, actual = process.started_at or process.opened_at, start_of(found)
    return None if expected and actual and actual > expected + START_TOLERANCE_S else found


def with_pid(pid: int) -> LiveProcess | None:
    found = _read(lambda: psutil.Process(pid)) if pid > 0 else None
    return None if found is None or _read(lambda: _is_zombie(found)) else found


def is_running(pid: int, began_by: float | None) -> bool | None:
    """Whether the pid has a process that began by then. None if that cannot be told."""
    try:
        process = psutil.Process(pid)
        if _is_zombie(process):
            return False
    except (psutil.NoSuchProcess, OverflowError):
        return False
    except (psutil.Error, OSError):
        return None
    if began_by is None:
        return True
    started_at = start_of(process)
    return None if started_at is None else started_at <= began_by


def has_ended(process: LiveProcess) -> bool:
    return is_running(process.pid, None) is False


def all_pids() -> set[int]:
    return set(psutil.pids())


def _is_zombie(process: LiveProcess) -> bool:
    """Raises psutil.Error. Windows has no zombies, and lists every process to answer `status`."""
    return sys.platform != "win32" and process.status() == psutil.STATUS_ZOMBIE


def start_of(process: LiveProcess) -> float | None:
    """The time that the clock showed when it started. On Linux it moves when the clock is set."""
    if sys.platform == "darwin":
        # The public call adds any change of the clock since psutil was loaded, forward or back,
        # so that a running client would seem to be a later process with its pid.
        kernel = cast(Any, process)._proc
        return _read(lambda: float(kernel.create_time(monotonic=True)))
    else:  # noqa: RET505 (mypy skips another system's code only so)
        return _read(process.create_time)


def is_suspended(process: LiveProcess) -> bool:
    return _read(process.status) == psutil.STATUS_STOPPED


def name_of(process: LiveProcess) -> str:
    return (_read(process.name) or "").lower().removesuffix(".exe")


def program_of(process: LiveProcess) -> str | None:
    """Its executable, unless an upgrade has removed that file."""
    path = _read(process.exe)
    return path if path and os.path.isfile(path) else None


def arguments_of(process: LiveProcess) -> list[str]:
    return (_read(process.cmdline) or [])[1:]


def arguments_for(process: LiveProcess, program: str) -> list[str] | None:
    """Its arguments, if it is that program or a JavaScript engine that runs it."""
    name = name_of(process).lstrip(".").split("-")[0]
    if name not in (program, *SCRIPT_ENGINES):
        return None
    words = _read(process.cmdline) or []
    script_at = next((n for n, word in enumerate(words) if n and not word.startswith("-")), 0)
    for place in (0, script_at) if words else ():
        if PureWindowsPath(words[place]).stem.lower() == program:  # It takes either slash
            return words[place + 1 :]
    return words[1:] if name == program else None


def folder_of(process: LiveProcess) -> str | None:
    return _read(process.cwd)


def variables_of(process: LiveProcess, prefixes: tuple[str, ...]) -> dict[str, str]:
    """An environment holds secrets, so only the variables that start with these are kept."""
    everything = _read(process.environ) or {}
    return {name: value for name, value in everything.items() if name.startswith(prefixes)}


def command_of(process: LiveProcess) -> tuple[list[str], dict[str, str]] | None:
    """Its whole command line and environment."""
    return _read(lambda: (process.cmdline(), process.environ()))


def has_open(process: LiveProcess, path: str) -> bool:
    return any(file.path == path for file in _read(process.open_files) or ())


def parent_pid_of(process: LiveProcess) -> int | None:
    return _read(process.ppid)


def sockets_of(process: LiveProcess) -> list[str]:
    links = _read(lambda: process.net_connections("unix")) or []
    return [str(link.laddr) for link in links if link.laddr]


def connections_of(process: LiveProcess) -> list[tuple[str, int, str, int]]:
    """Each TCP connection's own address and port, and then those of its other end."""
    links = _read(lambda: process.net_connections("tcp")) or []
    return [(*link.laddr, *link.raddr) for link in links if link.laddr and link.raddr]


def tty_of(process: LiveProcess) -> str | None:
    if sys.platform == "win32":
        return None
    else:  # noqa: RET505 (mypy skips another system's code only so)
        if tty := _read(process.terminal):
            return tty
        # psutil lists the terminals once, and so does not know one that was opened later.
        with suppress(AttributeError, KeyError):
            sys.modules["psutil._psposix"].get_terminal_map.cache_clear()
        return _read(process.terminal)


def has_terminal(process: LiveProcess) -> bool:
    """Windows has no ttys, so there any process may have one."""
    return sys.platform == "win32" or tty_of(process) is not None


def terminals_under(process: LiveProcess) -> set[str]:
    ttys = {tty_of(child) for child in _read(process.children) or []} - {tty_of(process)}
    return {tty for tty in ttys if tty}


def ancestors(process: LiveProcess) -> Iterator[LiveProcess]:
    for _ in range(MAX_ANCESTORS):
        parent = _read(process.parent)
        if parent is None:
            return
        yield parent
        process = parent


def of_programs(*programs: str) -> list[LiveProcess]:
    """Only the names of all other processes are read."""
    return [each for each in psutil.process_iter() if name_of(each).split("-")[0] in programs]


def in_terminals(*programs: str) -> list[LiveProcess]:
    return [each for each in of_programs(*programs) if has_terminal(each)]


def same_folder(one: str | None, other: str | None) -> bool:
    if not one or not other:
        return False
    return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


def ipv4_addresses() -> list[tuple[str, IPv4Interface]]:
    """Those of the network interfaces that are up, each with its interface's name."""
    states = psutil.net_if_stats()
    return [
        (name, IPv4Interface(f"{address.address}/{address.netmask or 32}"))
        for name, addresses in psutil.net_if_addrs().items()
        if name not in states or states[name].isup
        for address in addresses
        if address.family == socket.AF_INET
    ]
