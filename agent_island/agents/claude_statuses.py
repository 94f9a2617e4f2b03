"""The running Claude Code processes of a home, from their status files."""

import os
from dataclasses import replace
from typing import NamedTuple

from agent_island.agents import processes
from agent_island.core.session import Tier
from agent_island.core.verdict import Activity
from agent_island.disk.files import read_record
from agent_island.disk.stamps import Stamp, stamp
from agent_island.formats.claude.status import StatusFile, status_file

CHECK_PROCESSES_S = 1.0
MAX_STATUS_BYTES = 2**20


class Running(NamedTuple):
    file: StatusFile
    live: bool | None


class Statuses:
    def __init__(self, folder: str) -> None:
        self.kept = False  # Whether this home has status files at all
        self.by_session: dict[str, Running] = {}
        self._folder = folder
        self._files: dict[str, tuple[Stamp | None, Running | None]] = {}
        self._checked_at: float | None = None

    def refresh(self, now: float) -> set[str]:
        """Returns the sessions whose entry changed."""
        try:
            # The `.key` files beside them are secrets.
            names = [name for name in os.listdir(self._folder) if name.endswith(".json")]
            self.kept = True
        except OSError:
            names, self.kept = [], False
        check = self._checked_at is None or abs(now - self._checked_at) >= CHECK_PROCESSES_S
        files = {name: self._look(name, check) for name in names}
        self._checked_at = now if check else self._checked_at
        if files == self._files:
            return set()
        self._files, before = files, self.by_session
        found = [running for _, running in files.values() if running and running.live is not False]
        self.by_session = {one.file.header.session_id: one for one in sorted(found, key=_rank)}
        known = before.keys() | self.by_session.keys()
        return {key for key in known if before.get(key) != self.by_session.get(key)}

    def _look(self, name: str, check: bool) -> tuple[Stamp | None, Running | None]:
        path = os.path.join(self._folder, name)
        old_stamp, running = self._files.get(name, (None, None))
        new_stamp = stamp(path)
        if new_stamp and new_stamp != old_stamp and (file := self._read(path, new_stamp, running)):
            return new_stamp, _with_process(file, running)
        if running and running.live and check:
            running = _with_process(running.file, running)
        return new_stamp, running

    def _read(self, path: str, found: Stamp, before: Running | None) -> StatusFile | None:
        """None for a file that is half written, so that what it said before stands."""
        try:
            file = status_file(read_record(path, MAX_STATUS_BYTES) or {}, found[1] / 1e9)
        except OSError:
            return None
        if file is None:
            return None
        status = file.status
        old = before.file.status if before and before.file.header == file.header else None
        if status is None and old and old.activity is not Activity.WAITING:
            status = old  # An open menu hides what the turn is doing
        elif status and (
            self._checked_at is None or (old and old == replace(status, replayed=True))
        ):
            status = replace(status, replayed=True)
        return file._replace(status=status)


def _with_process(file: StatusFile, before: Running | None) -> Running:
    process = file.process
    if processes.is_foreign(file.pid_domain):
        return Running(file, None)
    live = processes.is_running(process.pid, file.start_ticks, process.opened_at)
    if live and process.started_at is None:
        same = before and before.live and before.file.process.opened_at == process.opened_at
        known = before.file.process.started_at if before and same else None
        started_at = known or processes.start_time(process.pid)
        file = file._replace(process=replace(process, started_at=started_at))
    return Running(file, live)


def _rank(running: Running) -> tuple[bool, bool, bool, float]:
    """Several processes can share a session. The one that a person would attend to sorts last."""
    status = running.file.status
    return (
        bool(running.live),
        running.file.header.tier is Tier.INTERACTIVE,
        bool(status and status.activity is Activity.WAITING),
        status.since if status else 0.0,
    )
