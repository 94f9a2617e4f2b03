"""Which Codex threads are open, and in which process, from its lock files.

We only look at the locks: to take one, even briefly, could make Codex fail.
"""

import os
import sys
from typing import NamedTuple

from agent_island.clients.codex import lock_holders
from agent_island.clients.codex.lock_holders import Holders, LockFile
from agent_island.core.session import Process
from agent_island.disk.long_paths import reachable
from agent_island.disk.stamps import Stamp, stamp
from agent_island.loop.jobs import Job
from agent_island.machine import liveness

ASK_AGAIN_S = 30.0
FIRST_ANSWER_LIMIT_S = 3.0
# Linux serves its list a page at a time, and skips a lock if an earlier one goes between pages.
MAX_LOOKS = 8
TAKING_S = 0.5  # Between making the file and locking it
SUFFIX = ".lock"


class Lock(NamedTuple):
    holder: Process | None
    unheld_since: float | None = None  # None with no holder means that we cannot tell
    taken_over: bool = False  # From a process that left it behind


class Locks:
    def __init__(self, folder: str) -> None:
        self.folder_exists = False  # Whether this home has locks at all
        self.by_thread: dict[str, Lock] = {}
        self._folder = folder
        self._openers = _Openers()
        # What the last look found.
        self._listed: tuple[list[str] | None, Stamp | None] | None = None
        self._files: dict[str, LockFile | None] = {}
        self._last_holders: Holders = {}
        self._are_all_held = False

    def refresh(self, now: float) -> set[str]:
        """Returns the threads whose lock changed. What cannot be read keeps its last state."""
        try:
            thread_ids = self._list()
        except OSError:
            return set()
        self.folder_exists = thread_ids is not None
        if not (thread_ids or self.by_thread):
            return set()
        folder = thread_ids, stamp(self._folder)
        # While the same files are all held, only a holder's end can be news.
        is_settled = folder == self._listed and self._are_all_held
        files = self._files if is_settled else {key: self._file(key) for key in thread_ids or ()}
        holders = self._holders({key: file for key, file in files.items() if file}, now)
        self._are_all_held = all(file and holders.get(file) for file in files.values())
        is_same = is_settled and holders == self._last_holders
        self._listed, self._files, self._last_holders = folder, files, dict(holders)
        return set() if is_same else self._update(files, holders, now)

    def _update(self, files: dict[str, LockFile | None], holders: Holders, now: float) -> set[str]:
        before, self.by_thread = self.by_thread, {}
        for thread_id, file in files.items():
            old = before.get(thread_id, Lock(None))
            is_let_go = file in holders and holders[file] is None and not old.unheld_since
            # One that Codex has removed since the listing was not left behind.
            if file is None or (is_let_go and self._file(thread_id) is None):
                self.by_thread[thread_id] = old
            elif file in holders:
                self.by_thread[thread_id] = _lock(holders[file], old, now)
            else:
                self.by_thread[thread_id] = Lock(None)
        known = before.keys() | self.by_thread.keys()
        return {key for key in known if before.get(key) != self.by_thread.get(key)}

    def _list(self) -> list[str] | None:
        """None if the home answers and has no such folder. Raises OSError."""
        try:
            names = os.listdir(reachable(self._folder))
        except FileNotFoundError:
            if not self.folder_exists:
                return None
            home, folder = os.path.split(self._folder)
            # An empty home is the mount point of a drive that is away.
            if not (beside := os.listdir(reachable(home))) or folder in beside:
                raise
            return None
        # `.coordination.lock` belongs to no thread.
        locks = (name for name in names if name.endswith(SUFFIX) and not name.startswith("."))
        return [name.removesuffix(SUFFIX) for name in locks]

    def _file(self, thread_id: str) -> LockFile | None:
        path = os.path.join(self._folder, thread_id + SUFFIX)
        try:
            found = os.stat(reachable(path))
        except OSError:
            return None
        return LockFile(path, found.st_dev, found.st_ino)

    def _holders(self, files: dict[str, LockFile], now: float) -> Holders:
        if sys.platform == "linux":
            return self._listed_holders(files)
        else:  # noqa: RET505 (mypy skips another system's code only so)
            return self._openers.of(frozenset(files.values()), now)

    def _listed_holders(self, files: dict[str, LockFile]) -> Holders:
        """A lock is taken for free only once several looks have missed it."""
        holders: Holders = {}
        free = {
            files.get(key) for key, lock in self.by_thread.items() if lock.unheld_since is not None
        }
        sought = list(files.values())
        for _ in range(MAX_LOOKS):
            if not sought:
                break
            found = lock_holders.from_proc(sought)
            holders |= found
            sought = [file for file, pid in found.items() if pid is None and file not in free]
        return holders


class _Openers:
    """Who has the files open, where that is slow to ask. Only the first answer is waited for."""

    def __init__(self) -> None:
        self._holders: Holders = {}
        self._asked: frozenset[LockFile] | None = None
        self._asked_at = 0.0
        self._job: Job[Holders] | None = None

    def of(self, files: frozenset[LockFile], now: float) -> Holders:
        is_first, self._asked = self._asked is None, self._asked or frozenset()
        is_due = not files <= self._asked or abs(now - self._asked_at) >= ASK_AGAIN_S
        if files and is_due and self._job is None:
            self._asked, self._asked_at = files, now
            self._job = Job("the list of open files", lambda: lock_holders.openers(files))
        if self._job and self._job.wait(FIRST_ANSWER_LIMIT_S if is_first else 0):
            job, self._job = self._job, None
            answer = job.result()
            # A backup or a virus scanner may have a file open beside its holder.
            still_held = {
                file: pid for file, pid in self._holders.items() if pid and answer.get(file, pid)
            }
            self._holders = answer | still_held
        pids = set(filter(None, self._holders.values()))
        ended = {pid for pid in pids if liveness.is_running(pid, None, None) is False}
        self._holders = {
            file: None if pid in ended else pid
            for file, pid in self._holders.items()
            if file in files
        }
        if ended:
            self._asked = frozenset()  # Another process may have taken over
        return self._holders


def _lock(pid: int | None, old: Lock, now: float) -> Lock:
    if pid is None:
        return Lock(None, old.unheld_since or now)
    if old.holder and old.holder.pid == pid:
        return old
    taken_over = bool(old.holder) or now - (old.unheld_since or now) > TAKING_S
    return Lock(Process(pid, liveness.start_time(pid)), taken_over=taken_over)
