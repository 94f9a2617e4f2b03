"""One remote: keeping a link to it, and following its sessions."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from typing import Any

from agent_island.clients.registry import CLIENTS, name_of
from agent_island.core.actions import TurnEndedError, link_is_down
from agent_island.core.durations import DAY_S
from agent_island.core.errors import IslandError
from agent_island.core.wire import Json
from agent_island.engine.engine import SLEEP_GAP_S, Engine
from agent_island.engine.warning_watch import Meter
from agent_island.link.far_values import FAILURES, SHARED_SETTINGS
from agent_island.link.fields import count, items, line, word
from agent_island.link.mirror import Mirror
from agent_island.link.requests import REPLY_WAIT_S, Link
from agent_island.link.values import Cleaning, decode_value
from agent_island.link.whole_rows import MAX_REMOTE_SESSIONS, decode_whole, with_tokens
from agent_island.loop.off_loop import next_value
from agent_island.remotes.connecting import connected
from agent_island.remotes.saved import Kind, Target
from agent_island.remotes.transports import NeedsYouError, StoppedError

FIRST_RETRY_S = 1.0
LONGEST_RETRY_S, LONGEST_LOCAL_RETRY_S = 60.0, 10.0  # The second is for a container or WSL
LOOK_AT_CLOCK_S = 0.25
STEADY_S = 30.0  # A link that lasts this long starts the pauses afresh
FIRST_UPDATE_LIMIT_S = 60.0
DOWN_FOR_S = 10.0  # A shorter break is not worth telling
IN_FLIGHT_S = 10.0  # What ended this long before the last sign of life may not have been sent
KEEP_UNREACHABLE_S = DAY_S
MAX_PROBLEMS, MAX_METERS = 5, 8


class LinkState(StrEnum):
    LINKED = "linked"
    CONNECTING = "connecting"
    UNREACHABLE = "unreachable"  # It keeps trying
    FAILED = "failed"  # It needs the person


class Remote:
    def __init__(
        self,
        target: Target,
        engine: Engine,
        on_change: Callable[[], None] = lambda: None,
        on_offer_changed: Callable[[str], None] = lambda session_id: None,
    ) -> None:
        self.target = target
        self.state = LinkState.CONNECTING
        self.detail: str | None = None
        key = f"remote {target.name}"
        self.mirror = Mirror(engine, key, (), decode_whole, MAX_REMOTE_SESSIONS)
        self._engine, self._on_change, self._on_offer_changed = engine, on_change, on_offer_changed
        self._link: Link | None = None
        self._unseen_since = self._down_since = time.time()
        self._has_heard = False
        self._retry_s = FIRST_RETRY_S
        self._retry_wanted = asyncio.Event()
        self._problems: list[str] = []
        self._told_settings: Json = {}
        self._answered: set[str] = set()
        self._to_tell = asyncio.Event()

    async def run(self) -> None:
        while True:
            try:
                await self.follow()
            except NeedsYouError as error:
                self._set_state(LinkState.FAILED, str(error))
            except IslandError as error:
                if isinstance(error, StoppedError):
                    self.mirror.clear()
                self._set_state(LinkState.UNREACHABLE, str(error))
            if time.time() > self._down_since + KEEP_UNREACHABLE_S:
                self.mirror.clear()
            await self._pause()

    async def follow(self) -> None:
        """One link, which ends by raising IslandError."""
        async with connected(self.target, has_worked=self._has_heard) as lines:
            link, began = Link(lines, is_strict=True), time.monotonic()
            self._told_settings = self._settings()
            unseen_s = max(time.time() - self._unseen_since, 0.0)
            start = {"settings": self._told_settings, "unseen_s": unseen_s}
            helpers = asyncio.create_task(self._tell(link)), asyncio.create_task(lines.keep_alive())
            try:
                async with asyncio.timeout(FIRST_UPDATE_LIMIT_S) as limit:

                    def take(update: Json) -> None:
                        if not self._link:
                            limit.reschedule(None)
                        self._take(link, update)

                    await link.stream("follow", take, start | {"has_heard": self._has_heard})
            except TimeoutError:
                raise IslandError("our engine has started there, and does not answer") from None
            finally:
                for helper in helpers:
                    helper.cancel()
                if self._link:
                    self._link, self._down_since = None, time.time()
                    self._unseen_since = max(self._unseen_since, lines.heard_at - IN_FLIGHT_S)
                    self.mirror.cut_off()
                    self._set_state(LinkState.CONNECTING, None)
                    if time.monotonic() > began + STEADY_S:
                        self._retry_s = FIRST_RETRY_S

    def retry(self) -> None:
        """Try again at once, as the person has asked."""
        if self.state in (LinkState.FAILED, LinkState.UNREACHABLE):
            self._retry_s = FIRST_RETRY_S
            self._retry_wanted.set()
            self._set_state(LinkState.CONNECTING, None)

    def forget(self) -> None:
        self.mirror.clear()
        self._engine.set_limits_of(self.target.name, ())
        self._set_problems([])

    def pass_on_answer(self, session_id: str) -> None:
        if session_id in self.mirror.shared:
            self._answered.add(session_id)
            self._to_tell.set()

    def pass_on_settings(self) -> None:
        self._to_tell.set()

    async def ask(
        self,
        operation: str,
        kind: Any = type(None),
        limit_s: float = REPLY_WAIT_S,
        clean: Callable[[str], str] = str,
        **params: object,
    ) -> Any:
        """Its reply, of that type, with `clean` applied to each text. Raises IslandError."""
        if self._link is None:
            raise IslandError(str(link_is_down(self.target.name)))
        reply = await self._link.ask(operation, params, limit_s)
        for failure in FAILURES:
            if reply.get("failure") == failure.__name__:
                cause = line(reply.get("message")) or "it refused"
                raise TurnEndedError if failure is TurnEndedError else failure(cause)  # type: ignore[call-arg]
        return decode_value(kind, reply.get("value"), Cleaning(clean, self.mirror.ahead_s))

    def _take(self, link: Link, update: Json) -> None:
        if session_id := word(update.get("offerChanged")):
            self._on_offer_changed(session_id)
            return
        is_first, name = self._link is None, self.target.name
        self._take_tokens(update.get("tokens"))
        self.mirror.take(update, name, whole=is_first)
        self._engine.set_limits_of(name, self._meters(update.get("meters")))
        if is_first:
            self._link, self._has_heard = link, True
            for session_id in self.mirror.shared:
                self.pass_on_answer(session_id)
            self.pass_on_settings()
            self._set_state(LinkState.LINKED, None)
        problems = filter(None, map(line, items(update.get("problems"), MAX_PROBLEMS)))
        self._set_problems([f"on {name}, {problem}" for problem in problems])

    def _take_tokens(self, sent: object) -> None:
        shared = self.mirror.shared
        for one in items(sent, MAX_REMOTE_SESSIONS):
            session_id, exact, at_least, *_ = *items(one, 3), None, None, None
            if known := shared.get(word(session_id) or ""):
                session = with_tokens(known.session, count(exact), count(at_least) or 0)
                shared[session.session_id] = replace(known, session=session)

    def _meters(self, sent: object) -> list[Meter]:
        cleaning, name = (
            Cleaning(lambda text: word(text) or "", self.mirror.ahead_s),
            self.target.name,
        )
        meters: tuple[Meter, ...] = decode_value(
            tuple[Meter, ...], items(sent, MAX_METERS), cleaning
        )
        return [
            Meter(client, limit._replace(limit_id=f"{name_of(limit.limit_id)} on {name}"), at, name)
            for client, limit, at, _ in meters
            if client in CLIENTS and limit.used_percent >= 0 and (limit.window_minutes or 0) >= 0
        ]

    def _settings(self) -> Json:
        return {key: self._engine.snapshot.settings.get(key) for key in SHARED_SETTINGS}

    async def _tell(self, link: Link) -> None:
        """Send changed settings and acknowledgements. What fails is sent again on the next link."""
        while await self._to_tell.wait():
            self._to_tell.clear()
            if self._link and self._settings() != self._told_settings:
                self._told_settings = self._settings()
                with suppress(IslandError):
                    await link.ask("configure", {"settings": self._told_settings})
            while self._link and self._answered:
                if seen := self.mirror.answered_here(self._answered.pop()):
                    with suppress(IslandError):
                        await self.ask("acknowledge", session=seen["sessionId"], keys=seen["keys"])

    async def _pause(self) -> None:
        """By the wall clock, which also runs while the machine sleeps."""
        self._retry_wanted.clear()
        is_local = self.target.kind in (Kind.DOCKER, Kind.WSL)
        began, pause_s = time.time(), self._retry_s
        self._retry_s = min(2 * pause_s, LONGEST_LOCAL_RETRY_S if is_local else LONGEST_RETRY_S)
        waits: list[asyncio.Task[object]] = [asyncio.create_task(self._retry_wanted.wait())]
        if self.state is not LinkState.FAILED:
            waits.append(asyncio.create_task(_until_passed(began, pause_s)))
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if time.time() > began + pause_s + SLEEP_GAP_S:  # The network is about to come back
            self._retry_s = FIRST_RETRY_S

    def _set_state(self, state: LinkState, detail: str | None) -> None:
        self.state, self.detail, name = state, detail, self.target.name
        is_lasting = time.time() > self._down_since + DOWN_FOR_S
        if state is LinkState.FAILED:
            again = "then try it again in Settings, or add it again"
            self._set_problems([f"the remote {name} cannot ring: {detail}; {again}"])
        elif state is LinkState.UNREACHABLE and is_lasting:
            self._set_problems([f"the remote {name} is out of reach, so it cannot ring for now"])
        self._on_change()

    def _set_problems(self, problems: list[str]) -> None:
        for problem in set(self._problems) ^ set(problems):
            self._engine.set_problem(problem, problem if problem in problems else None)
        self._problems = problems


async def _until_passed(began: float, seconds: float) -> None:
    await next_value(lambda: not began <= time.time() < began + seconds, False, LOOK_AT_CLOCK_S)
