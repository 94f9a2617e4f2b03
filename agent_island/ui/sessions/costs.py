"""What each session has cost, added up while somebody looks at one."""

import asyncio
import time

from PySide6.QtCore import QObject, Signal

from agent_island.core.session import Session, Tier
from agent_island.history.amounts import Amounts
from agent_island.service.service import Service
from agent_island.ui.tasks import start
from agent_island.ui.words import sentence

SETTLE_S = 0.3  # The person may be on the way to another session
RENEW_S = 20.0


class Costs(QObject):
    changed = Signal()

    def __init__(self, service: Service, parent: QObject) -> None:
        super().__init__(parent)
        self._service = service
        self.problem: str | None = None
        self.done: float | None = None  # From 0 to 1, while it is adding up
        self._amounts: dict[str, Amounts] = {}
        self._asked: dict[str, object] = {}  # How far each session was when it was added up
        self._asked_at = float("-inf")
        self._task: asyncio.Task[None] | None = None

    def of(self, session: Session) -> Amounts | None:
        """Including its subagents and former ids. This starts to add it up, if that is due."""
        is_old = self._asked.get(session.session_id) != _progress_of(session)
        is_due = session.session_id not in self._asked or (
            is_old and time.monotonic() > self._asked_at + RENEW_S
        )
        if is_due and not (self._task or session.machine):
            self._task = start(self._add_up(session), on_error=self._end)
        parts = [self._amounts.get(key) for key in (session.session_id, *session.former_ids)]
        if session.machine or not parts[0]:
            return None
        return Amounts._make(map(sum, zip(*filter(None, parts), strict=True)))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
            self._task, self.done, self._asked = None, None, {}

    async def _add_up(self, chosen: Session) -> None:
        await asyncio.sleep(SETTLE_S)
        own = (one for one in self._service.sessions if one.tier is not Tier.SUBAGENT)
        sessions = [chosen, *(one for one in own if not one.machine)]
        self._asked |= {one.session_id: _progress_of(one) for one in sessions}
        ids = {key for one in sessions for key in (one.session_id, *one.former_ids)}
        self._amounts |= await self._service.lookups.costs(ids, self._on_progress)
        self._end(None)

    def _on_progress(self, done: float) -> None:
        self.done = done
        self.changed.emit()

    def _end(self, problem: str | None) -> None:
        self.problem, self._asked_at = problem and sentence(problem), time.monotonic()
        self._task = self.done = None
        self.changed.emit()


def _progress_of(session: Session) -> object:
    return session.updated_at, session.usage.tokens_at_least
