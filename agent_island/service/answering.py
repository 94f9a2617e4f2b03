"""Answers and replies. Only the app's own windows come here: no operation leads to it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from agent_island.clients.client import Answerer, AnsweringApp, Control
from agent_island.clients.registry import CLIENTS, name_of
from agent_island.core.answers import (
    MAX_REPLY_BYTES,
    Allow,
    Answer,
    Choose,
    Deny,
    Offer,
    TooLateError,
    fits,
    takes_reply,
)
from agent_island.core.errors import IslandError
from agent_island.core.previews import printable
from agent_island.core.requests import summary
from agent_island.core.session import Session, Tier
from agent_island.core.waits import wait_keys
from agent_island.engine.engine import Engine
from agent_island.loop.listeners import Listeners
from agent_island.loop.tasks import Tasks
from agent_island.remotes.remotes import Remotes
from agent_island.service.warden import Warden
from agent_island.store.places import Places
from agent_island.warden.audit import AuditAction, Result
from agent_island.warden.senders import PERSON

RESULTS = {Allow: Result.ALLOWED, Deny: Result.DENIED, Choose: Result.ANSWERED}


class Answering:
    def __init__(
        self, places: Places, engine: Engine, warden: Warden, tasks: Tasks, remotes: Remotes
    ) -> None:
        self._remotes = remotes
        self._places, self._engine, self._warden, self._tasks = places, engine, warden, tasks
        self._answerers: dict[str, Answerer] = {}
        self._running: list[asyncio.Task[None]] = []
        self._under_way: list[object] = []  # Offers, and the ids of sessions that are replied to
        self._changes: Listeners[str] = Listeners()
        self.on_offer_changed, self.offer_changed = self._changes.add, self._changes.tell

    def switch(self, *, on: bool) -> None:
        if on and not self._answerers:
            for client in CLIENTS.values():
                if answerer := client.answerer(self._places, self._app_for(client.id)):
                    self._answerers[client.id] = answerer
                    self._running.append(self._tasks.keep_running("Answering", answerer.run))
        elif not on:
            for client_id in self._answerers:
                self._engine.set_problem(f"answering {client_id}", None)
            for task in self._running:
                task.cancel()
            self._answerers, self._running = {}, []

    def control(self, session: Session) -> Control | None:
        answerer = self._answerers.get(session.client) if session.is_linked else None
        return answerer.control(session) if answerer else None

    def is_on_for(self, session: Session) -> bool:
        """Whether it can be answered. The test alarm's session cannot: the engine lacks it."""
        return bool(self._answerers) and session.session_id in self._engine.snapshot.sessions

    async def offer(self, session: Session) -> Offer:
        """Raises IslandError, which says why its request can be answered only in the session."""
        return await self._answerer(session).offer(session)

    def reply_obstacle(self, session: Session) -> str | None:
        try:
            return self._answerer(session).reply_obstacle(session)
        except IslandError as error:
            return str(error)

    async def answer(self, session: Session, offer: Offer, answer: Answer) -> None:
        """Returns once the transcript shows it. Raises IslandError."""
        if not fits(answer, offer):
            raise IslandError("that is no answer to what it asks")
        if isinstance(answer, Deny) and answer.reason:
            answer = Deny(_checked(answer.reason))
        about = summary(offer.request)
        if isinstance(answer, Allow) and answer.with_grant:
            about = f"Also {offer.grant}. {about}"
        send = partial(self._answerer(session).answer, session, offer, answer)
        record = partial(self._record, AuditAction.ANSWER, session, about, None)
        try:
            await self._warden.shielded(self._once(offer, send, RESULTS[type(answer)], record))
        finally:
            self._changes.tell(session.session_id)  # Another request may stand behind it

    async def reply(self, session: Session, text: str) -> None:
        """To the turn that `session` waits with. Returns and raises as `answer` does."""

        async def send() -> None:
            now = self._engine.snapshot.sessions.get(session.session_id)
            if not (now and takes_reply(now) and wait_keys(now) & wait_keys(session)):
                raise TooLateError("it has gone on meanwhile, so nothing was sent")
            await self._answerer(now).reply(now, words)

        words = _checked(text)
        record = partial(self._record, AuditAction.REPLY, session, None, len(words.encode()))
        await self._warden.shielded(self._once(session.session_id, send, Result.DELIVERED, record))

    async def _once(
        self,
        target: object,
        send: Callable[[], Awaitable[None]],
        success: Result,
        record: Callable[[Result, str | None], None],
    ) -> None:
        if target in self._under_way:
            raise IslandError("your first answer is still on its way")
        self._under_way.append(target)
        try:
            await send()
        except IslandError as error:
            record(
                Result.SUPERSEDED if isinstance(error, TooLateError) else Result.FAILED, str(error)
            )
            raise
        except asyncio.CancelledError:
            record(Result.FAILED, "the app quit before it was confirmed")
            raise
        finally:
            self._under_way.remove(target)
        record(success, None)

    def _record(
        self,
        action: AuditAction,
        session: Session,
        about: str | None,
        size: int | None,
        result: Result,
        cause: str | None,
    ) -> None:
        reason = ": ".join(filter(None, (cause, about))) or None
        self._warden.audit.record(
            action, PERSON.name, session.name, result, size=size, reason=reason
        )

    def _answerer(self, session: Session) -> Answerer:
        if session.peer:
            raise IslandError(f"It has to be answered on {session.peer}")
        if session.tier is not Tier.INTERACTIVE:
            raise IslandError("It has to be answered in the session that started it")
        if not (answerer := self._answerers.get(session.client)):
            raise IslandError(f"{name_of(session.client)} cannot be answered from here")
        return self._remotes.answerer_of(session) if session.remote else answerer

    def _app_for(self, client_id: str) -> AnsweringApp:
        engine = self._engine
        return AnsweringApp(
            lambda: engine.snapshot.sessions,
            self._changes.tell,
            engine.set_linked,
            lambda limit: engine.take_limit(client_id, limit, engine.clock.wall()),
            partial(engine.set_problem, f"answering {client_id}"),
        )


def _checked(text: str) -> str:
    """The text without control characters. Raises IslandError if too long or empty."""
    if len(text[: MAX_REPLY_BYTES + 1].encode(errors="replace")) > MAX_REPLY_BYTES:
        limit = f"the text is over the limit of {MAX_REPLY_BYTES:,} bytes"
        raise IslandError(f"{limit}; put it in a file, and send the path")
    if not (words := printable(text.replace("\r\n", "\n")).strip()):
        raise IslandError("the text is empty")
    return words
