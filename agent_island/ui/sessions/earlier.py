"""The sessions that are older than those that the app follows, a page at a time."""

import asyncio

from PySide6.QtCore import QObject, Signal

from agent_island.core.session import Session
from agent_island.service.service import Service
from agent_island.ui.tasks import start
from agent_island.ui.words import sentence


class EarlierSessions(QObject):
    changed = Signal()

    def __init__(self, service: Service, parent: QObject) -> None:
        super().__init__(parent)
        self._service = service
        self._task: asyncio.Task[None] | None = None
        self.forget()

    def forget(self) -> None:
        if self._task:
            self._task.cancel()
        self.sessions: dict[str, Session] = {}
        self.problem: str | None = None
        self._task, self._has_more = None, True
        self._rest: tuple[float, str] | None = None

    def load_more(self) -> None:
        if self._has_more and not self._task and self._service.snapshot.ready:
            self._task = start(self._load(), on_error=self._on_error)

    async def _load(self) -> None:
        page = await self._service.lookups.earlier(self._rest, self._service.snapshot.sessions)
        newest_first = sorted(page.sessions, key=lambda one: one.updated_at or 0, reverse=True)
        self.sessions |= {one.session_id: one.session() for one in newest_first}
        self._task, self._rest, self._has_more = None, page.rest, page.rest is not None
        self.changed.emit()

    def _on_error(self, message: str) -> None:
        self._task, self._has_more, self.problem = None, False, sentence(message)
        self.changed.emit()
