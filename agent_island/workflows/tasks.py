"""The tasks of one run, put together from its files and its session's transcript.

- The final file outranks the journal, but only for the task that it names.
- The final file and the notification are written separately, and each holds a part of the ending.
  Once one of them has come, a task that was seen running waits a moment for the other.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import pairwise

from agent_island.workflows.files import RunFiles
from agent_island.workflows.journal import AgentWork, Attempt, journal_run
from agent_island.workflows.records import RunLaunch, TranscriptMarks
from agent_island.workflows.run import CUT_SHORT, KILLED, PAUSED, AgentState, Run, RunEnding, end

OTHER_HALF_WAIT_S = 1.5


@dataclass(frozen=True, slots=True)
class Look:
    """What all of a session's runs are judged by, at one reading."""

    now: float
    marks: TranscriptMarks
    dead_before: float  # A task that has done nothing since this time is over
    with_usage: bool  # Whether the transcripts of finished agents are read too


class RunTasks:
    def __init__(self, files: RunFiles) -> None:
        self.files = files
        self._finals: dict[str, Run] = {}  # Kept, because the next ending overwrites the file
        self._running: str | None = None  # The task that was under way at the last look
        self._half_ended_at: dict[str | None, float] = {}  # When half its ending was first seen
        self._sources: object = None  # What `_as_written` was put together from
        self._as_written: list[Run] = []  # With no ending but that of the final file
        self._runs: list[Run] = []

    def read_final(self) -> Run | None:
        if final := self.files.final():
            self._finals[final.task_id or ""] = final
        return final

    def runs(self, look: Look) -> list[Run]:
        """While nothing changes, each look gives the same objects, which compare at once."""
        launches = self._launches(look.marks)
        complete = all(launch.task_id in self._finals for launch in launches)
        if not complete:
            self.files.catch_up(look.now)
        notices = [look.marks.notices.get(launch.task_id) for launch in launches]
        sources = self.files.revision, launches, notices, look.with_usage
        if sources != self._sources:
            self._as_written = self._assemble(launches, look, complete=complete)
            self._sources, self._runs = sources, []
        endings = [
            self._ending(run, look, is_last=run is self._as_written[-1]) for run in self._as_written
        ]
        if endings != [run.ending for run in self._runs]:
            self._runs = [
                end(run, ending) if ending else replace(run, ending=None)
                for run, ending in zip(self._as_written, endings, strict=True)
            ]
        self._running = self._runs[-1].key if endings and not endings[-1] else None
        return self._runs

    def _assemble(self, launches: list[RunLaunch], look: Look, *, complete: bool) -> list[Run]:
        attempts = [] if complete else self.files.attempts()
        if not (launches[0].task_id or attempts or complete):
            return []
        starts = [0] * len(launches) if complete else self._starts(launches, attempts, look)
        return [
            self._finals.get(launch.task_id)
            or self._from_journal(launch, attempts[:start], attempts[start:stop], look)
            for launch, start, stop in zip(launches, starts, [*starts[1:], None], strict=True)
        ]

    def _launches(self, marks: TranscriptMarks) -> list[RunLaunch]:
        run_id = self.files.run_id
        launches = marks.launches_of(run_id) + [
            RunLaunch(task_id, run_id, at=final.started_at)
            for task_id, final in self._finals.items()
            if task_id not in marks.launches
        ]
        return sorted(launches, key=lambda launch: launch.at or 0.0) or [RunLaunch("", run_id)]

    def _starts(self, launches: list[RunLaunch], attempts: list[Attempt], look: Look) -> list[int]:
        """Where each task's part of the journal begins, going by when its agents started."""
        told = {
            a.agent_id: a.started_at
            for run in self._finals.values()
            for a in run.agents
            if not a.cached
        }

        def started_at(attempt: Attempt) -> float:
            known = told.get(attempt.agent_id) or self.files.work(attempt, look.now).started_at
            return known or math.inf

        starts = [0]
        for before, launch in pairwise(launches):
            # A launch can be recorded after its first agents have started.
            notice = look.marks.notices.get(before.task_id)
            ended_at = notice.at if notice else None
            boundary = min(launch.at or math.inf, ended_at or math.inf)
            starts.append(bisect_left(attempts, boundary, starts[-1], key=started_at))
        return starts

    def _from_journal(
        self, launch: RunLaunch, earlier: list[Attempt], own: list[Attempt], look: Look
    ) -> Run:
        def work_of(attempt: Attempt) -> AgentWork:
            wanted = look.with_usage or attempt.state is AgentState.RUNNING or attempt is own[-1]
            return self.files.work(attempt, look.now) if wanted else AgentWork()

        return journal_run(launch, self.files.planned(launch), earlier, own, work_of)

    def _ending(self, run: Run, look: Look, *, is_last: bool) -> RunEnding | None:
        notice = look.marks.notices.get(run.task_id or "")
        filed, notified = run.ending, notice.ending if notice else None
        is_half = (filed == KILLED and not notified) or (notified and not filed)
        if is_half and is_last and run.key == self._running and self._waits(run, look.now):
            return None
        if filed == KILLED and notified == PAUSED:
            return PAUSED
        is_dead = not is_last or (run.active_at or look.now) < look.dead_before
        return filed or notified or (CUT_SHORT if is_dead else None)

    def _waits(self, run: Run, now: float) -> bool:
        return now < self._half_ended_at.setdefault(run.key, now) + OTHER_HALF_WAIT_S
