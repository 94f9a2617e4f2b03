"""The running Claude Code processes of a home, from their status files."""

import math
import os
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from agent_island.clients.claude.header import is_print_run
from agent_island.clients.claude.pid_domain import is_foreign
from agent_island.clients.claude.status_file import StatusFile, carried_over, status_file
from agent_island.core.fields import Record
from agent_island.core.session import Tier
from agent_island.core.verdict import Activity
from agent_island.disk.files import read_record
from agent_island.disk.long_paths import reachable
from agent_island.disk.stamps import Stamp, stamp, why_away
from agent_island.disk.troubles import NO_ANSWER
from agent_island.loop.errands import Errands
from agent_island.machine import liveness

# The end of an idle process rings no alarm, so many of them take turns, of a second each.
IDLE_CHECKS_A_SECOND, MAX_TURNS = 10, 10
READ_PATIENCE_S = 0.5
MAX_STATUS_BYTES = 2**20
_UNREAD = None, None


class Running(NamedTuple):
    """A status file, and what its process shows."""

    file: StatusFile
    live: bool | None
    is_print_run: bool = False


class Statuses:
    def __init__(self, folder: str) -> None:
        self.folder_exists = False  # Whether this home has status files at all
        self.by_session: dict[str, Running] = {}
        self.left_behind: set[str] = set()  # Sessions whose process has died and left its file
        self._folder = folder
        self._files: dict[str, tuple[Stamp | None, Running | None]] = {}
        self._errors: dict[str, str] = {}
        self._reads: Errands[tuple[Stamp, Record | None]] = Errands(READ_PATIENCE_S)
        self._is_first_look = True
        self._checked_in = self._rounds = 0  # The second of the last check of processes; how many

    def refresh(self, now: float) -> set[str]:
        """Returns the sessions whose entry changed. What cannot be read stays as it was."""
        if (paths := self._list()) is None:
            return set()
        if not (paths or self._files or self._reads.is_busy):
            self._is_first_look = False
            return set()
        self._reads.run({path: partial(_read, path) for path in paths if self._has_changed(path)})
        fresh, checked = self._reads.take(), self._to_check(now)
        looked = {
            path: self._look(path, fresh.get(path), path in checked) for path in {*fresh, *checked}
        }
        # A process that has removed its file since the listing has left nothing behind.
        ended = (path for path, (_, one) in looked.items() if one and one.live is False)
        if removed := {path for path in ended if stamp(path) is None}:
            paths = [path for path in paths if path not in removed]
        self._is_first_look = False
        files = {path: looked.get(path) or self._files.get(path, _UNREAD) for path in paths}
        if files == self._files:
            return set()
        self._files, before, left_before = files, self.by_session, self.left_behind
        found = [one for _, one in files.values() if one and one.file.is_session]
        running = sorted((one for one in found if one.live is not False), key=_rank)
        self.by_session = {one.file.header.session_id: one for one in running}
        # The file of an earlier crash says nothing of how a later process ended.
        last_pids = {key: one.file.process.pid for key, one in before.items()}
        self.left_behind = {
            session_id
            for one in found
            if (session_id := one.file.header.session_id) not in self.by_session
            if session_id in left_before or last_pids.get(session_id) == one.file.process.pid
        }
        known = before.keys() | self.by_session.keys()
        changed = {key for key in known if before.get(key) != self.by_session.get(key)}
        return changed | (left_before ^ self.left_behind)

    def troubles(self) -> dict[str, str]:
        return self._errors | dict.fromkeys(self._reads.running_for(0), NO_ANSWER)

    def _list(self) -> list[str] | None:
        try:
            names = os.listdir(reachable(self._folder))
        except (FileNotFoundError, NotADirectoryError):
            if self.folder_exists and why_away(os.path.dirname(self._folder), self._folder):
                return None
            names, self.folder_exists = [], False
        except OSError as error:
            self._errors = {self._folder: error.strerror or str(error)}
            return None
        else:
            self.folder_exists = True
        self._errors = {}
        # The `.key` files beside them are secrets.
        start = os.path.join(self._folder, "")
        return [start + name for name in names if name.endswith(".json")]

    def _to_check(self, now: float) -> set[str]:
        """Each second, the files whose process is looked for. Idle ones take turns."""
        if not self._files or (second := int(now)) == self._checked_in:
            return set()
        self._checked_in, self._rounds = second, self._rounds + 1
        busy, idle = list[str](), list[str]()
        for path, (_, running) in self._files.items():
            if running and running.live:
                status = running.file.status
                (idle if status and status.activity is Activity.IDLE else busy).append(path)
        turns = min(math.ceil(len(idle) / IDLE_CHECKS_A_SECOND), MAX_TURNS) or 1
        return {*busy, *idle[self._rounds % turns :: turns]}

    def _has_changed(self, path: str) -> bool:
        return path not in self._files or stamp(path) != self._files[path][0]

    def _look(
        self, path: str, fresh: tuple[Stamp, Record | None] | Exception | None, check: bool
    ) -> tuple[Stamp | None, Running | None]:
        known, running = self._files.get(path, _UNREAD)
        if isinstance(fresh, OSError) and not isinstance(fresh, FileNotFoundError):
            self._errors[path] = fresh.strerror or str(fresh)
        if isinstance(fresh, tuple):
            known, record = fresh
            # A file that is half written says nothing, so what it said before stands.
            if file := status_file(record or {}, known[1] / 1e9):
                return known, self._updated(file, running)
        if running and running.live and check:
            running = _with_process(running.file, running)
        return known, running

    def _updated(self, file: StatusFile, before: Running | None) -> Running:
        status = file.status
        if status and self._is_first_look:
            status = replace(status, replayed=True)
        elif before and before.file.header == file.header:
            status = carried_over(before.file.status, status)
        running = _with_process(file._replace(status=status), before)
        # Whatever the check of its pid says, a process that goes on writing has not ended.
        wrote_again = before and not before.live and before.file.header == file.header
        return running._replace(live=None) if wrote_again and not running.live else running


def _read(path: str) -> tuple[Stamp, Record | None]:
    return Stamp.of(os.stat(reachable(path))), read_record(path, MAX_STATUS_BYTES)


def _with_process(file: StatusFile, before: Running | None) -> Running:
    process = file.process
    if is_foreign(file.pid_domain):
        return Running(file, None)
    live = liveness.is_running(process.pid, file.start_ticks, process.opened_at)
    if not live or process.started_at is not None:
        return Running(file, live, bool(before and before.is_print_run))
    if before and before.live and before.file.process.opened_at == process.opened_at:
        started_at, is_print = before.file.process.started_at, before.is_print_run
    else:
        started_at, is_print = liveness.start_time(process.pid), _is_print_run(file)
    return Running(file._replace(process=replace(process, started_at=started_at)), live, is_print)


def _is_print_run(file: StatusFile) -> bool:
    """A `claude -p` keeps the entrypoint of the editor or app that it was started under."""
    if file.header.front_end == "cli" or file.header.tier is not Tier.INTERACTIVE:
        return False
    command = liveness.command_of(file.process.pid)
    return bool(command and is_print_run(command[0]))


def _rank(running: Running) -> tuple[bool, bool, bool, bool, float]:
    """Several processes can share a session. The one that a person would attend to sorts last."""
    status = running.file.status
    return (
        bool(running.live),
        running.file.header.tier is Tier.INTERACTIVE and not running.is_print_run,
        bool(status and status.activity is Activity.WAITING),
        bool(status and status.activity is Activity.BUSY),
        status.since if status else 0.0,
    )
