"""Which Codex threads are open, and in which process. Taking a lock could make Codex fail."""

import os
import sys
from typing import NamedTuple

from agent_island.agents import processes
from agent_island.core.session import Process
from agent_island.disk.stamps import stamp

ASK_LSOF_S = 30.0
LSOF_LIMIT_S = 3.0
TAKING_S = 0.5  # Between making the file and locking it


class Lock(NamedTuple):
    holder: Process | None
    unheld_since: float | None = None  # None with no holder means that we cannot tell
    taken_over: bool = False  # From a process that left it behind


class Locks:
    def __init__(self, folder: str) -> None:
        self.kept = False  # Whether this home has locks at all
        self.by_thread: dict[str, Lock] = {}
        self._folder = folder
        self._asked: tuple[list[str], float, dict[str, int] | None] = [], 0.0, None

    def refresh(self, now: float) -> set[str]:
        """Returns the threads whose lock changed."""
        try:
            names = sorted(name for name in os.listdir(self._folder) if name.endswith(".lock"))
            self.kept = True
        except OSError:
            names, self.kept = [], False
        pids = self._holders(names, now) if names else {}
        before, self.by_thread = self.by_thread, {}
        for name in names:
            thread_id = name.removesuffix(".lock")
            old = before.get(thread_id, Lock(None))
            self.by_thread[thread_id] = (
                Lock(None) if pids is None else _lock(pids.get(name), old, now)
            )
        known = before.keys() | self.by_thread.keys()
        return {key for key in known if before.get(key) != self.by_thread.get(key)}

    def _holders(self, names: list[str], now: float) -> dict[str, int] | None:
        if sys.platform == "linux":
            return _from_proc(self._folder, names)
        asked_names, asked_at, pids = self._asked
        gone = any(
            processes.is_running(pid, None, asked_at) is False for pid in (pids or {}).values()
        )
        if gone or names != asked_names or abs(now - asked_at) >= ASK_LSOF_S:
            self._asked = names, now, _from_lsof(self._folder, names)
        return self._asked[2]


def _lock(pid: int | None, old: Lock, now: float) -> Lock:
    if pid is None:
        return Lock(None, old.unheld_since or now)
    if old.holder and old.holder.pid == pid:
        return old
    taken_over = bool(old.holder) or now - (old.unheld_since or now) > TAKING_S
    return Lock(Process(pid, processes.start_time(pid)), taken_over=taken_over)


def _from_proc(folder: str, names: list[str]) -> dict[str, int] | None:
    try:
        with open("/proc/locks", encoding="ascii") as file:
            # As in `1: FLOCK ADVISORY WRITE 4242 08:01:1311 0 EOF`; a waiter has `->` after `1:`.
            rows = [row for row in map(str.split, file) if row[1:2] == ["FLOCK"]]
    except OSError:
        return None
    # By inode alone: on btrfs and overlays, the device here is not the one that stat gives.
    pids = {row[5].rpartition(":")[2]: int(row[4]) for row in rows if int(row[4]) > 0}
    inodes = {name: stamp(os.path.join(folder, name)) for name in names}
    return {
        name: pid for name, found in inodes.items() if found and (pid := pids.get(str(found[2])))
    }


def _from_lsof(folder: str, names: list[str]) -> dict[str, int] | None:
    if sys.platform == "win32":
        return None
    import subprocess

    command = [
        "/usr/sbin/lsof",
        "-w",
        "-Fpn",
        "--",
        *(os.path.join(folder, name) for name in names),
    ]
    try:
        # It exits with 1 when any of the files is not open.
        listing = subprocess.run(command, capture_output=True, timeout=LSOF_LIMIT_S, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return holders_in(os.fsdecode(listing.stdout))


def holders_in(listing: str) -> dict[str, int]:
    """File names and pids in the output of `lsof -Fpn`."""
    holders, pid = {}, None
    for line in listing.splitlines():
        if line.startswith("p") and line[1:].isdecimal():
            pid = int(line[1:])
        elif line.startswith("n") and pid:
            holders[os.path.basename(line[1:])] = pid
    return holders
