"""What the app at the other end of the link may ask of a remote. Only it can write to the link."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn, TypeVar

from agent_island.clients.client import Answerer, AnsweringApp
from agent_island.clients.registry import CLIENTS, history_of, name_of
from agent_island.core.actions import ByHand
from agent_island.core.answers import Answer, Offer
from agent_island.core.errors import IslandError
from agent_island.core.messages import Receipt
from agent_island.core.page import Entry, Page
from agent_island.core.session import Session
from agent_island.core.wire import Json
from agent_island.far.feed import Feed
from agent_island.far.watching import Watching
from agent_island.ipc.rpc import Notify
from agent_island.link.far_values import FAILURES, Whereabouts
from agent_island.link.values import decode_value, encode_value
from agent_island.loop.off_loop import off_loop
from agent_island.service.routes import Routes

READ_LIMIT_S = 25.0
TERMINAL_LIMIT_S = 5.0
MAX_PAGE_CHARS = 2**20  # An alarm waits behind a reply, so one is never much larger
NEEDS_SETUP = (
    "{} is answered through a plugin, which needs Agent Island and `setup --answers` on its own"
    " machine, so answer it in the session"
)

_T = TypeVar("_T")


class Operations:
    """Each public method but `handle` is an operation, and `follow` comes first."""

    def __init__(self, is_behind: Callable[[], bool]) -> None:
        self._is_behind = is_behind
        self._watching: Watching
        self._notify: Notify
        self._answerers: dict[str, Answerer] = {}

    async def handle(self, operation: str, params: Json, notify: Notify) -> Json:
        self._notify = notify
        if "session" in params:
            params["session"] = self._watching.engine.snapshot.sessions.get(params["session"])
            if params["session"] is None:
                raise IslandError("it is no longer known there")
        method: Callable[..., Awaitable[object]] = getattr(self, operation)
        try:
            return {"value": encode_value(await method(**params))}
        except FAILURES as error:
            return {"failure": type(error).__name__, "message": str(error)}

    async def follow(self, settings: Json, unseen_s: float, has_heard: bool) -> NoReturn:
        """What ended in the last `unseen_s` is news. `has_heard` is false on the first link."""
        since = time.time() - unseen_s
        self._watching = Watching(since)
        await self._watching.start(settings)
        # It knows each request that it has heard of, so any other is news.
        requests_since = 0.0 if has_heard else since
        feed = Feed(self._watching.engine, requests_since, self._reply_obstacle, self._is_behind)
        await feed.follow(self._notify)

    async def configure(self, settings: Json) -> None:
        self._watching.configure(settings)

    async def acknowledge(self, session: Session, keys: list[str]) -> None:
        """Only the wait with one of these keys, since a newer one may have begun meanwhile."""
        if session.wait and session.wait.keys.intersection(keys):
            self._watching.engine.acknowledge(session.session_id)

    async def read(self, session: Session, method: str, arguments: list[object]) -> object:
        """A method of its `History`."""
        read = getattr(history_of(session), method)
        found = await off_loop("its transcript", partial(read, *arguments), READ_LIMIT_S)
        if method == "stamp":
            return repr(found)
        return _fitted(found) if isinstance(found, Page) else found

    async def runs(self, session: Session, known: int | None) -> object:
        """Its workflows' runs with their hash, or None if that hash is `known`."""
        runs = tuple(await self._watching.workflows.runs(session))
        return None if hash(runs) == known else (hash(runs), runs)

    async def cancel(self, session: Session) -> None:
        async def again() -> Session | None:
            return self._watching.engine.snapshot.sessions.get(session.session_id)

        await Routes().cancel(session, again)

    async def compact(self, session: Session) -> ByHand | None:
        return await Routes().compact(session)

    async def deliver(self, session: Session, text: str, sender: str) -> Receipt:
        return await Routes().deliver(session, text, sender)

    async def offer(self, session: Session) -> Offer:
        return await self._answerer(session).offer(session)

    async def answer(self, session: Session, offer: Json, answer: Json) -> None:
        given = decode_value(Offer, offer), decode_value(Answer, answer)
        await self._answerer(session).answer(session, *given)

    async def reply(self, session: Session, text: str) -> None:
        await self._answerer(session).reply(session, text)

    async def whereabouts(self, session: Session) -> Whereabouts:
        from agent_island.far.whereabouts import whereabouts

        return await _at_terminal(partial(whereabouts, session, self._sessions()))

    async def show_to(self, session: Session, viewer: int) -> None:
        from agent_island.far.whereabouts import show_to

        await _at_terminal(partial(show_to, viewer, session, self._sessions()))

    async def set_title(self, viewer: int, title: str, is_first: bool) -> None:
        from agent_island.far.whereabouts import set_title

        await _at_terminal(partial(set_title, viewer, title, is_first=is_first))

    async def restore_title(self, viewer: int) -> None:
        from agent_island.far.whereabouts import restore_title

        await _at_terminal(partial(restore_title, viewer))

    def _sessions(self) -> list[Session]:
        return list(self._watching.engine.snapshot.sessions.values())

    def _reply_obstacle(self, session: Session) -> str | None:
        if not (session.wait and session.live is not False):
            return None
        try:
            return self._answerer(session).reply_obstacle(session)
        except IslandError as error:
            return str(error)

    def _answerer(self, session: Session) -> Answerer:
        client, watching = CLIENTS[session.client], self._watching
        if client.answers_need_setup:
            raise IslandError(NEEDS_SETUP.format(client.name))
        if client.id not in self._answerers:
            app = AnsweringApp(
                lambda: watching.engine.snapshot.sessions,
                lambda session_id: self._notify({"offerChanged": session_id}),
                _ignore,
                _ignore,
                _ignore,
            )
            if not (answerer := client.answerer(watching.places, app)):
                raise IslandError(f"{name_of(client.id)} cannot be answered from here")
            self._answerers[client.id] = answerer
        return self._answerers[client.id]


def _ignore(*_: Any) -> None:
    return None


async def _at_terminal(call: Callable[[], _T]) -> _T:
    return await off_loop("its terminal", call, TERMINAL_LIMIT_S)


def _fitted(page: Page) -> Page:
    """The largest entries become stubs, as far as that is needed."""
    entries = list(page.entries)
    excess = sum(map(_chars, entries)) - MAX_PAGE_CHARS
    for place, entry in sorted(enumerate(entries), key=lambda pair: -_chars(pair[1])):
        if excess > 0:
            size = len(entry.text.encode(errors="replace"))
            entries[place] = replace(entry, text="", omitted_bytes=size, request=None)
            excess -= _chars(entry)
    return replace(page, entries=tuple(entries))


def _chars(entry: Entry) -> int:
    return len(entry.text) * (2 if entry.request else 1)
