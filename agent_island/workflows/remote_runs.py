"""The runs of a remote's session. They are sent whole, but only when they have changed."""

import time
from collections.abc import Awaitable
from dataclasses import replace
from typing import Any, Protocol

from agent_island.core.session import Session
from agent_island.workflows.run import MAX_AGENTS, MAX_PHASES, MAX_RUNS, Run

ASK_EVERY_S = 2.0


class AskRemote(Protocol):
    def __call__(
        self, session: Session, operation: str, kind: Any, /, **params: Any
    ) -> Awaitable[Any]: ...


class RemoteRuns:
    def __init__(self) -> None:
        self._runs: list[Run] = []
        self._mark: int | None = None  # The remote's hash of those runs
        self._asked: tuple[object, float] = None, 0.0  # At which progress, and when

    async def read(self, session: Session, ask: AskRemote) -> list[Run]:
        """Raises IslandError."""
        progress, asked_at = self._asked
        if session.progress != progress or time.monotonic() > asked_at + ASK_EVERY_S:
            reply = await ask(session, "runs", tuple[int, tuple[Run, ...]] | None, known=self._mark)
            self._asked = session.progress, time.monotonic()
            if reply:
                self._mark, self._runs = reply[0], list(map(_bounded, reply[1][-MAX_RUNS:]))
        return self._runs


def _bounded(run: Run) -> Run:
    return replace(run, phases=run.phases[:MAX_PHASES], agents=run.agents[:MAX_AGENTS])
