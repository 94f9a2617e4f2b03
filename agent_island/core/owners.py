"""Which process has a session open, for a client that records none.

A process could have written a session if it ran in the session's folder at the time. The session is
closed once no such process is left, and has an owner only if just one fits.
"""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from agent_island.core.digest import Digest
from agent_island.core.session import Process
from agent_island.core.shell_lines import is_windows_path
from agent_island.core.sighting import Sign, Surroundings
from agent_island.core.turn import Phase

START_SLACK_S = 2.0
SURE_LEAD_S = 120.0  # A start time shifts when the clock is set, so a smaller lead proves nothing
LAUNCH_S = 15.0  # From the start of a process to its first record
SCRIPT_ENGINES = "node", "bun", "mainthread"  # Some go by the name of their main thread


class Run(NamedTuple):
    """One start of a client."""

    pid: int
    started_at: float
    folder: str | None
    arguments: tuple[str, ...]
    is_headless: bool = False
    is_server: bool = False  # It works for another program, in any folder
    absent_at: float | None = None  # We looked then, and it had not begun
    ended_at: float | None = None  # When we saw that it had gone

    def may_have_written(self, folder: str | None, at: float) -> bool:
        is_here = self.is_server or comparable(self.folder) == comparable(folder)
        is_later = self.started_at > at + SURE_LEAD_S or (self.absent_at or 0.0) > at
        return is_here and not is_later and (self.ended_at or at) >= at

    def names(self, session_id: str) -> bool:
        return any(word.rpartition("=")[2] == session_id for word in self.arguments)


def comparable(folder: str | None) -> object:
    """A folder in a form to compare. Links are not followed, since its drive may hang."""
    return PureWindowsPath(folder) if folder and is_windows_path(folder) else folder


class Owners:
    def __init__(self, *, one_at_a_time: bool) -> None:
        """With `one_at_a_time`, a process begins a session at its launch, and holds no other."""
        self.has_changed = False  # An earlier answer may no longer hold. Its reader resets it
        self._one_at_a_time = one_at_a_time
        self._owners: dict[str, int] = {}  # The pid, by session
        self._latest: dict[int, tuple[float, str]] = {}  # By pid: its last activity and session

    def bind(self, session_id: str, pid: int) -> None:
        """Make that process the session's owner, because it has said so itself."""
        self.has_changed |= self._owners.get(session_id) != pid
        self._owners[session_id] = pid

    def forget(self, session_id: str) -> None:
        self._latest.pop(self._owners.pop(session_id, 0), None)

    def surroundings(self, digest: Digest, runs: Sequence[Run]) -> Surroundings:
        """`runs` are those of the kind that wrote its latest turn, with some that have ended."""
        session_id = digest.header.session_id
        at = digest.turn.active_at or digest.header.started_at or 0.0
        writers = [run for run in runs if run.may_have_written(digest.cwd, at)]
        owner = self._owner(digest, writers, at)
        if owner and not owner.ended_at:
            return self._held_by(owner, digest, at)
        for run in runs:
            if run.names(session_id) and not run.ended_at and run not in writers:
                has_left = self._one_at_a_time and run.pid in self._latest
                if not has_left:
                    return _open_in(run)._replace(
                        reopened_at=max(run.started_at, at + START_SLACK_S)
                    )
        if any(not (run.ended_at or (owner and run.pid in self._latest)) for run in writers):
            return Surroundings(None)
        return Surroundings(False, sign=Sign.LEFT_BEHIND if owner else Sign.NONE)

    def _owner(self, digest: Digest, writers: Sequence[Run], at: float) -> Run | None:
        session_id, began_at = digest.header.session_id, digest.header.started_at or 0.0
        sure = [run for run in writers if run.started_at <= at + START_SLACK_S]
        launched = [
            run
            for run in sure
            if self._one_at_a_time and -START_SLACK_S <= began_at - run.started_at <= LAUNCH_S
        ]
        for fitting in (
            [run for run in writers if run.pid == self._owners.get(session_id)],
            sure if len(writers) == 1 else [],
            [run for run in sure if run.names(session_id)],
            launched,
            [run for run in launched if run.pid not in self._latest],
        ):
            if len(fitting) == 1 and not fitting[0].is_server:
                self._owners[session_id] = fitting[0].pid
                return fitting[0]
        return None

    def _held_by(self, owner: Run, digest: Digest, at: float) -> Surroundings:
        session_id, before = digest.header.session_id, self._latest.get(owner.pid)
        _, latest_id = self._latest[owner.pid] = max(before or (0.0, ""), (at, session_id))
        self.has_changed |= not before or before[1] != latest_id
        if latest_id == session_id:
            return _open_in(owner)
        # It has gone on to another session, or else one that we never saw wrote this one.
        is_over = digest.turn.phase is not Phase.OPEN or digest.turn.ending
        return Surroundings(False if self._one_at_a_time and is_over else None)


def _open_in(run: Run) -> Surroundings:
    return Surroundings(True, sign=Sign.PRESENT, process=Process(run.pid, run.started_at))
