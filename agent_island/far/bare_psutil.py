"""The part of psutil that `machine/processes.py` uses, for a remote, which has no compiled package.

It reads /proc. Where there is none, as on a Mac, it asks `ps` and `lsof`, which tell less.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

STATUS_ZOMBIE, STATUS_STOPPED = "Z", "T"
HAS_PROC = os.path.exists("/proc/self/stat")
LISTING_LASTS_S = 1.0
TOOL_LIMIT_S = 5.0
PTS_MAJORS = range(136, 144)  # From Linux's devices.txt


class Error(Exception):
    pass


class NoSuchProcess(Error):
    pass


class Facts(NamedTuple):
    name: str
    state: str
    parent_pid: int
    tty: str | None
    started_at: float


class OpenFile(NamedTuple):
    path: str


class Socket(NamedTuple):
    laddr: str


class Process:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._facts()
        self._proc = self  # Where psutil keeps macOS's own start time

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Process) and other.pid == self.pid

    def __hash__(self) -> int:
        return self.pid

    def name(self) -> str:
        return self._facts().name

    def status(self) -> str:
        return self._facts().state

    def ppid(self) -> int:
        return self._facts().parent_pid

    def terminal(self) -> str | None:
        return self._facts().tty

    def create_time(self, monotonic: bool = False) -> float:
        return self._facts().started_at

    def parent(self) -> "Process | None":
        return Process(parent_pid) if (parent_pid := self.ppid()) else None

    def children(self) -> list["Process"]:
        return [each for each in process_iter() if _parent_pid(each) == self.pid]

    def exe(self) -> str:
        return self._link("exe") if HAS_PROC else self._held("-d", "txt")[0]

    def cwd(self) -> str:
        return self._link("cwd") if HAS_PROC else self._held("-d", "cwd")[0]

    def cmdline(self) -> list[str]:
        if HAS_PROC:
            return self._words("cmdline")
        return _tool("ps", "-ww", "-o", "args=", "-p", str(self.pid)).split()

    def environ(self) -> dict[str, str]:
        if not HAS_PROC:
            raise Error  # `ps` does not tell where one value ends
        return dict(word.partition("=")[::2] for word in self._words("environ"))

    def open_files(self) -> list[OpenFile]:
        return list(map(OpenFile, self._descriptors() if HAS_PROC else self._held()))

    def net_connections(self, kind: str) -> list[Socket]:
        """Only its Unix sockets."""
        if not HAS_PROC:
            return [Socket(name) for name in self._held("-U") if name.startswith("/")]
        held = set(self._descriptors())
        with _asking(), open("/proc/net/unix", errors="surrogateescape") as table:
            rows = (line.rstrip("\n").split(None, 7) for line in table)
            return [Socket(row[7]) for row in rows if row[7:] and f"socket:[{row[6]}]" in held]

    def _facts(self) -> Facts:
        return _from_proc(self.pid) if HAS_PROC else _from_ps(self.pid)

    def _link(self, name: str) -> str:
        with _asking():
            return os.readlink(f"/proc/{self.pid}/{name}")

    def _words(self, name: str) -> list[str]:
        with _asking(), open(f"/proc/{self.pid}/{name}", "rb") as file:
            return os.fsdecode(file.read()).removesuffix("\0").split("\0")

    def _descriptors(self) -> Iterator[str]:
        with _asking():
            numbers = os.listdir(f"/proc/{self.pid}/fd")
        for number in numbers:
            with suppress(Error):
                yield self._link(f"fd/{number}")

    def _held(self, *options: str) -> list[str]:
        listing = _tool("lsof", "-w", "-Fn", "-a", "-p", str(self.pid), *options)
        names = (line[1:] for line in listing.splitlines() if line.startswith("n"))
        return [name.partition(" type=")[0] for name in names] or [""]


def pids() -> list[int]:
    if HAS_PROC:
        return [int(name) for name in os.listdir("/proc") if name.isdecimal()]
    return list(_listing.of(None))


def process_iter() -> Iterator[Process]:
    for pid in pids():
        with suppress(Error):
            yield Process(pid)


def _parent_pid(process: Process) -> int | None:
    with suppress(Error):
        return process.ppid()
    return None


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, ProcessLookupError) as error:
        raise NoSuchProcess from error
    except OSError as error:
        raise Error from error


def _from_proc(pid: int) -> Facts:
    """The fields are those of proc(5)."""
    if sys.platform == "win32":
        raise Error
    with _asking(), open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        start, _, rest = os.fsdecode(file.read(4_096)).rpartition(")")
    fields = rest.split()
    major, minor = os.major(device := int(fields[4])), os.minor(device)
    tty = f"/dev/pts/{(major - PTS_MAJORS.start) * 256 + minor}" if major in PTS_MAJORS else None
    booted_at = time.time() - time.clock_gettime(vars(time)["CLOCK_BOOTTIME"])
    started_at = _boot_time(round(booted_at)) + int(fields[19]) / os.sysconf("SC_CLK_TCK")
    return Facts(start.partition("(")[2], fields[0], int(fields[1]), tty, started_at)


@cache
def _boot_time(estimate: int) -> int:
    """The kernel's own figure, which is read again once a change of the clock moves `estimate`."""
    with _asking(), open("/proc/stat") as file:
        return next(int(line.split()[1]) for line in file if line.startswith("btime "))


class _Listing:
    """All processes, by one run of `ps`, since a start for each question would cost too much."""

    def __init__(self) -> None:
        self._known: dict[int, Facts] = {}
        self._at = float("-inf")
        self._missing: set[int | None] = set()

    def of(self, wanted_pid: int | None) -> dict[int, Facts]:
        is_old = time.monotonic() > self._at + LISTING_LASTS_S
        if is_old or (wanted_pid not in self._known and wanted_pid not in self._missing):
            columns = "-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "tty=", "-o", "lstart="
            rows = _tool("ps", "-A", *columns, "-o", "comm=").splitlines()
            self._known = dict(_ps_facts(row.split(None, 9)) for row in rows)
            self._at, self._missing = time.monotonic(), {wanted_pid}
        return self._known


_listing = _Listing()


def _from_ps(pid: int) -> Facts:
    if not (known := _listing.of(pid)):
        raise Error
    if pid not in known:
        raise NoSuchProcess
    return known[pid]


def _ps_facts(row: list[str]) -> tuple[int, Facts]:
    pid, parent_pid, state, tty, *start, program = row
    started_at = time.mktime(time.strptime(" ".join(start)))
    device = None if tty.startswith("?") else f"/dev/{tty}"
    return int(pid), Facts(os.path.basename(program), state[0], int(parent_pid), device, started_at)


def _tool(*command: str) -> str:
    variables = os.environ | {"LC_ALL": "C", "PATH": f"{os.defpath}:/usr/sbin"}
    try:
        done = subprocess.run(
            command, capture_output=True, env=variables, timeout=TOOL_LIMIT_S, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Error from error
    return os.fsdecode(done.stdout)
