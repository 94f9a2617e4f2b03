"""Keeps the brief of one session's wait, and reads it anew when that may have changed."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from agent_island.core.answers import has_request, takes_reply
from agent_island.core.session import Session
from agent_island.service.service import Service
from agent_island.ui.lifetime import when_destroyed
from agent_island.ui.tasks import start
from agent_island.ui.waits.brief import Brief, full_brief, preview_brief
from agent_island.ui.words import sentence

# When an offer is withdrawn, its wait nearly always ends too. So it is shown for this much longer.
LOSS_SETTLES_S = 1.0


class Briefing(QObject):
    changed = Signal()

    def __init__(self, service: Service, parent: QObject) -> None:
        super().__init__(parent)
        self.session: Session | None = None
        self.reveals = False  # Secrets are shown, not masked
        self.may_read = asyncio.Event()  # Reading before the first paint would only slow that
        self._service = service
        self._brief: Brief | None = None
        self._request_marks: object = None
        self._stale = asyncio.Event()
        self._reading: asyncio.Task[None] | None = None
        when_destroyed(self, service.on_offer_changed(self._on_offer_changed))

    def follow(self, session: Session | None) -> None:
        before, request_marks = self._request_marks, self._request_marks_of(session)
        is_same_wait = _content(session) == _content(self.session)
        self.session, self._request_marks = session, request_marks
        if not is_same_wait:
            self._brief, self.reveals = None, False
            self._stop_reading()
        elif request_marks != before:
            self._read_again()

    def brief(self) -> Brief:
        """The first call for a wait begins to read it, so a banner reads nothing."""
        if self._brief is None and self.session and self.session.wait:
            self._brief = preview_brief(self.session.wait, self._service.clock.wall())
            self._read_again()
        return self._brief or Brief()

    def toggle_secrets(self) -> None:
        self.reveals = not self.reveals
        self._stop_reading()
        self._read_again()

    @property
    def takes_reply(self) -> bool:
        return self._wants_reply and self.reply_obstacle is None

    @property
    def reply_obstacle(self) -> str | None:
        cause = self.session and self._wants_reply and self._service.reply_obstacle(self.session)
        return sentence(cause) if cause else None

    @property
    def _wants_reply(self) -> bool:
        session = self.session
        return bool(session and self._service.offers_answers(session) and takes_reply(session))

    def _request_marks_of(self, session: Session | None) -> object:
        """What changes when another request may have taken the place of the one that is shown."""
        if not (session and has_request(session) and self._service.offers_answers(session)):
            return None
        return session.updated_at, session.state_evidence, self._service.reply_obstacle(session)

    def _on_offer_changed(self, session_id: str) -> None:
        if self.session and self.session.session_id == session_id:
            self._read_again()

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading.cancel()
            self._reading = None

    def _read_again(self) -> None:
        self._stale.set()
        if self._brief and (self._reading is None or self._reading.done()):
            self._reading = start(self._read())

    async def _read(self) -> None:
        await self.may_read.wait()
        has_settled = False
        while self._stale.is_set() and (session := self.session) and session.wait:
            self._stale.clear()
            before = self.brief()
            brief = await full_brief(self._service, session, session.wait, reveals=self.reveals)
            if self.reveals and brief.request != before.request:
                self.reveals = False
                self._stale.set()
            elif before.offer and not (brief.offer or has_settled):
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOSS_SETTLES_S):
                        await self._stale.wait()
                has_settled = not self._stale.is_set()
                self._stale.set()
            elif brief != before:
                self._brief = brief
                self.changed.emit()


def _content(session: Session | None) -> object:
    """All that its brief depends on. A wait may gain keys, and stay the same wait."""
    wait = session and session.wait
    return session and wait and (session.session_id, replace(wait, keys=frozenset(), since=0.0))
