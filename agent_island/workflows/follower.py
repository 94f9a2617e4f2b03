"""A session's workflow runs, from disk. A session that has none costs one system call."""

import math
import os
from contextlib import suppress
from pathlib import Path

from agent_island.core.session import Session
from agent_island.disk.files import open_shared, size_of
from agent_island.disk.lines import backward
from agent_island.disk.long_paths import reachable
from agent_island.workflows.files import RunFiles, Tail, runs_folder
from agent_island.workflows.records import TranscriptMarks
from agent_island.workflows.run import KILLED, MAX_RUNS, Run, progress
from agent_island.workflows.sessions import can_have_runs
from agent_island.workflows.tasks import Look, RunTasks

# The transcript is searched this far back, and further only for the launch of an unfinished run.
RECENT_BYTES = 8 * 2**20
MAX_SEARCH_BYTES = 256 * 2**20
# Where nothing tells whether the process lives, a run that is silent this long is over.
MAX_SILENCE_S = 3_600.0


def read_runs(session: Session, now: float) -> list[Run]:
    """The session's runs, oldest first."""
    return RunFollower().runs(session, now)


def progress_of(session: Session, now: float) -> tuple[int, int] | None:
    """Agents done and known. It reads no finished agent's transcript but the last."""
    if session.live is False:
        return None
    return progress(RunFollower().runs(session, now, with_usage=False))


class RunFollower:
    """One session's runs, again and again. Each look reads only what was appended."""

    def __init__(self) -> None:
        self._marks = TranscriptMarks()
        self._transcript: Tail | None = None
        self._tasks: dict[str, RunTasks] = {}

    def runs(self, session: Session, now: float, *, with_usage: bool = True) -> list[Run]:
        if not (session.path and can_have_runs(session)):
            return []
        path = Path(session.path)
        if self._transcript and self._transcript.path != path:
            self._transcript, self._tasks = None, {}
        folder = path.with_suffix("")
        self._tasks = {
            run_id: self._tasks.get(run_id) or RunTasks(RunFiles(folder, run_id))
            for run_id in _run_ids(runs_folder(folder))
        }
        if not self._tasks:
            return []
        finals = {run_id: tasks.read_final() for run_id, tasks in self._tasks.items()}
        if self._transcript:
            self._transcript.catch_up()
        else:
            # Only the transcript names a running task, and tells a pause from a kill.
            unsure = {key for key, final in finals.items() if not final or final.ending == KILLED}
            self._transcript = self._search(path, unsure)
        look = Look(now, self._marks, self._dead_before(session, now), with_usage)
        found = [run for tasks in self._tasks.values() for run in tasks.runs(look)]
        return sorted(found, key=lambda run: run.started_at or now)[-MAX_RUNS:]

    def _search(self, path: Path, unsure: set[str]) -> Tail | None:
        """Note the transcript's lines from its end backwards, and follow on from that end."""
        with suppress(OSError), open_shared(path) as file:
            size = size_of(file)
            tail = Tail(path, self._marks.note, size=size)
            for line in backward(file, size, max(size - MAX_SEARCH_BYTES, 0)):
                tail.offset = tail.offset or line.end
                if launch := self._marks.note(line.data or b""):
                    unsure = unsure - {launch.run_id}
                if not unsure and size - line.start > RECENT_BYTES:
                    break
            return tail
        return None

    def _dead_before(self, session: Session, now: float) -> float:
        """A task that has done nothing since this time is over."""
        if session.live is False:
            return math.inf
        reopened_at = session.process.opened_at if session.process else None
        silent_since = now - MAX_SILENCE_S if session.live is None else 0.0
        return max(self._marks.none_pending_at, reopened_at or 0.0, silent_since)


def _run_ids(folder: Path) -> list[str]:
    try:
        with os.scandir(reachable(folder)) as entries:
            found = [entry for entry in entries if entry.is_dir()]
        if len(found) > MAX_RUNS:
            found.sort(key=lambda entry: entry.stat().st_mtime)
    except OSError:
        return []
    return [entry.name for entry in found[-MAX_RUNS:]]
