"""The files of one workflow run, each read only as far as it has grown."""

import os
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent_island.disk.files import open_shared, read_record
from agent_island.disk.lines import forward
from agent_island.disk.long_paths import reachable
from agent_island.disk.stamps import Stamp, stamp
from agent_island.workflows.journal import AgentWork, Attempt, Journal
from agent_island.workflows.records import RunLaunch
from agent_island.workflows.run import AgentState, Run
from agent_island.workflows.script import planned_phases
from agent_island.workflows.snapshot import final_run

MAX_CATCH_UP_BYTES = 256 * 2**20  # Of one file at one look; anything before that is passed over
MAX_SCRIPT_BYTES = 256 * 2**10
# The journal can report an agent's end before its transcript's last lines are flushed.
AGENT_SETTLE_S = 3.0
MAX_AGENTS_PER_LOOK = 100  # Where more than these are unfinished, they take turns

_AGENT_ID = re.compile(r"[\w-]+")


@dataclass(slots=True)
class Tail:
    """Hands on each complete line once. A file that shrank is taken from its start again."""

    path: Path
    note: Callable[[bytes], object]  # Gets each line
    offset: int = 0  # Just past the last complete line
    size: int = 0  # Of the file, when it was last read

    def catch_up(self) -> bool:
        """Whether any line was handed on."""
        has_lines = False
        with suppress(OSError):
            size = os.stat(reachable(self.path)).st_size
            if size == self.size:
                return False
            start = max(self.offset if size > self.size else 0, size - MAX_CATCH_UP_BYTES)
            with open_shared(self.path) as file:
                self.offset = start
                for line in forward(file, start, size):
                    self.offset, has_lines = line.end, True
                    self.note(line.data or b"")
            self.size = size
        return has_lines


@dataclass(slots=True)
class _AgentFiles:
    work: AgentWork
    tail: Tail
    has_meta: bool = False
    over_since: float | None = None  # When it was first seen to have ended

    def catch_up(self) -> bool:
        """Whether anything new was read."""
        had_meta = self.has_meta
        if not had_meta:
            with suppress(OSError):
                if meta := read_record(self.tail.path.with_suffix(".meta.json")):
                    self.work.note_meta(meta)
                    self.has_meta = True
        return self.tail.catch_up() or self.has_meta != had_meta


@dataclass(slots=True)
class RunFiles:
    session_folder: Path
    run_id: str
    revision: int = 0  # Goes up whenever one of the files has told something new
    _journal: Journal = field(default_factory=Journal)
    _journal_tail: Tail = field(init=False)
    _agents: dict[str, _AgentFiles] = field(default_factory=dict)
    _unsettled: deque[_AgentFiles] = field(default_factory=deque)  # Those that may still grow
    _final: Run | None = None
    _final_stamp: Stamp | None = None
    _planned: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._journal_tail = Tail(self._folder / "journal.jsonl", self._journal.note)

    @property
    def _folder(self) -> Path:
        return runs_folder(self.session_folder) / self.run_id

    def final(self) -> Run | None:
        """The latest task to have ended. While a resumed task runs, that is the one before it."""
        path = self.session_folder / "workflows" / f"{self.run_id}.json"
        with suppress(OSError):
            if (latest := stamp(path)) != self._final_stamp:
                record, self._final_stamp = read_record(path), latest
                self._final = final_run(record, self.run_id) if record else self._final
                self.revision += 1
        return self._final

    def catch_up(self, now: float) -> None:
        """Read on in the journal, and in the transcripts that `work` has been asked for."""
        self.revision += self._journal_tail.catch_up()
        for _ in range(min(len(self._unsettled), MAX_AGENTS_PER_LOOK)):
            files = self._unsettled.popleft()
            self.revision += files.catch_up()
            if files.over_since is None or now < files.over_since + AGENT_SETTLE_S:
                self._unsettled.append(files)

    def attempts(self) -> list[Attempt]:
        return list(self._journal.attempts.values())

    def work(self, attempt: Attempt, now: float) -> AgentWork:
        files = self._agents.get(attempt.agent_id)
        if files is None:
            if not _AGENT_ID.fullmatch(attempt.agent_id):
                return AgentWork()
            work, path = AgentWork(), self._folder / f"agent-{attempt.agent_id}.jsonl"
            files = self._agents[attempt.agent_id] = _AgentFiles(work, Tail(path, work.note))
            self._unsettled.append(files)
        elif attempt.state is AgentState.RUNNING or files.over_since:
            return files.work
        files.catch_up()  # It is new, or has just ended, and need not wait for its turn
        if attempt.state is not AgentState.RUNNING:
            files.over_since = now
        return files.work

    def planned(self, launch: RunLaunch) -> list[str]:
        """The titles of the phases that its script announces."""
        if launch.task_id not in self._planned:
            self._planned[launch.task_id] = planned_phases(self._script(launch))
        return self._planned[launch.task_id]

    def _script(self, launch: RunLaunch) -> str:
        """The path in a launch is wrong once the home is moved, or seen from another system."""
        scripts = Path(reachable(self.session_folder / "workflows" / "scripts"))
        saved = [path for path in scripts.glob("*.js") if path.stem.endswith(self.run_id)]
        named = launch.script_path or ""
        is_elsewhere = named.endswith("js") and not named.endswith(tuple(p.name for p in saved))
        for path in [Path(named), *saved] if is_elsewhere else saved:
            with suppress(OSError, ValueError), open_shared(path) as file:
                return file.read(MAX_SCRIPT_BYTES).decode("utf-8", "replace")
        return ""


def runs_folder(session_folder: Path) -> Path:
    return session_folder / "subagents" / "workflows"
