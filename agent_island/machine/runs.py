"""The processes of a client that records none. Each new process is looked at twice, and no more.

`processes` is imported only once one may be the client, since psutil would slow `ls` down.
"""

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from agent_island.core.owners import Run
from agent_island.loop.clock import next_beat
from agent_island.machine.liveness import all_pids, may_run

if TYPE_CHECKING:
    from agent_island.machine.processes import LiveProcess

MAX_ENDED = 64
LOOK_EVERY_S = 1.0
# While there is none, the pause grows with the time since the client was last in use. No alarm
# waits for it, since a new record brings a look forward.
SHORTEST_REST_S, LONGEST_REST_S, REST_SHARE = 5.0, 25.0, 0.5


class Runs:
    def __init__(
        self,
        program: str,
        variables: tuple[str, ...],
        describe: Callable[[Run, Mapping[str, str]], Run | None],
    ) -> None:
        """`describe` gets those variables of a run, and tells its kind. None passes it over."""
        self._program, self._variables, self._describe = program, variables, describe
        self._running: dict[int, tuple[Run, LiveProcess]] = {}
        self._ended: list[Run] = []
        self._passed: set[int] = set()
        self._told: set[int] = set()
        self._new: dict[int, float | None] = {}  # It may not have loaded its program yet
        self._looked_at: float | None = None  # By the wall clock
        self._look_at, self._used_at = 0.0, time.monotonic()

    @property
    def all(self) -> list[Run]:
        return [*self._ended, *self.running]

    @property
    def running(self) -> list[Run]:
        return [run for run, _ in self._running.values()]

    def refresh(self) -> bool:
        """Look if that is due. Returns whether one has begun or ended since the last call."""
        if time.monotonic() >= self._look_at:
            self._look()
        before, self._told = self._told, set(self._running)
        return before != self._told

    def look_since(self, at: float | None) -> None:
        """So that whichever was running then is known."""
        if (self._looked_at or 0.0) < min(at or 0.0, time.time()):
            self._used_at = time.monotonic()
            self._look()

    def holding(self, pid: int) -> Run | None:
        """The run that is this process, or is its launcher."""
        from agent_island.machine import processes

        process = processes.with_pid(pid)
        pids = pid, process and processes.parent_pid_of(process)
        return next((run for run in self.running if run.pid in pids), None)

    def _look(self) -> None:
        now, pids = time.time(), all_pids()
        fresh: dict[int, float | None] = dict.fromkeys(pids - self._passed, self._looked_at)
        looked_for = (self._new | fresh).items()
        likely = {pid: absent_at for pid, absent_at in looked_for if may_run(pid, self._program)}
        if likely or self._running:
            self._update(pids, likely, now)
        self._passed, self._new, self._looked_at = pids, fresh if self._looked_at else {}, now
        self._plan_next_look()

    def _update(self, pids: set[int], likely: Mapping[int, float | None], now: float) -> None:
        from agent_island.machine import processes

        for pid, (run, process) in list(self._running.items()):
            if pid not in pids or processes.has_ended(process):
                del self._running[pid]
                self._ended = [*self._ended[1 - MAX_ENDED :], run._replace(ended_at=now)]
        found = {
            pid: one
            for pid, absent_at in likely.items()
            if pid not in self._running and (one := self._run(pid, absent_at))
        }
        # A launcher and the process that it starts are one run.
        family = {*found, *self._running}
        self._running |= {
            pid: one for pid, one in found.items() if processes.parent_pid_of(one[1]) not in family
        }

    def _plan_next_look(self) -> None:
        tick = time.monotonic()
        if self._running:
            self._used_at, self._look_at = tick, next_beat(LOOK_EVERY_S, tick)
        else:
            rest_s = (tick - self._used_at) * REST_SHARE
            self._look_at = tick + min(max(rest_s, SHORTEST_REST_S), LONGEST_REST_S)

    def _run(self, pid: int, absent_at: float | None) -> "tuple[Run, LiveProcess] | None":
        from agent_island.machine import processes

        process = processes.with_pid(pid)
        if not process or (arguments := processes.arguments_for(process, self._program)) is None:
            return None
        started_at, folder = processes.start_of(process), processes.folder_of(process)
        if not (started_at and folder):  # Another account's
            return None
        is_headless = not processes.has_terminal(process)
        found = Run(pid, started_at, folder, tuple(arguments), is_headless, absent_at=absent_at)
        run = self._describe(found, processes.variables_of(process, self._variables))
        return (run, process) if run else None
