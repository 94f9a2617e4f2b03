"""Delivering messages to one agent in order, and holding them while it is not registered.

- A held message is on disk before its sender is told so.
- The transcript's size is on disk before its delivery begins. After a crash the transcript past
  that mark tells whether it arrived, and it is sent again only once the client cannot have it.
- What a client has queued is followed, also across our restarts, until the audit can say how it
  ended. It is sent again only if the client has lost it for certain.
"""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from agent_island.clients.registry import CLIENTS, name_of
from agent_island.core.durations import DAY_S
from agent_island.core.errors import IslandError
from agent_island.core.messages import Arrival
from agent_island.core.session import Session, State
from agent_island.loop.clock import Clock
from agent_island.loop.jobs import NoAnswerError
from agent_island.store.database import Database
from agent_island.store.schema import Statement, StoreError
from agent_island.warden import tables
from agent_island.warden.audit import Audit, AuditAction, Result
from agent_island.warden.following import GIVEN_UP, SHOWN, fate
from agent_island.warden.ports import Couriers, Sent
from agent_island.warden.registry import Registry, run_of
from agent_island.warden.supervisor import turn_is_active
from agent_island.warden.tables import Letter, Queued

if TYPE_CHECKING:
    from agent_island.core.messages import Receipt

HOLD_S = DAY_S
MAX_HELD_FOR_ONE = 50
MAX_HELD = 500
MAX_FOLLOWED_FOR_ONE = 50
MAX_FOLLOWED_BYTES = 16 * 2**20  # Of transcript, after a message that its client has queued
TURN_WAIT_S = 20.0  # For the deliveries ahead of a new message, which is then held behind them
DOUBT_S = 20.0  # A Codex at rest looks at its queue every ten seconds
FIRST_RETRY_S = 0.5
LONGEST_WAIT_S = 120.0  # A timer misses both sleep and a change of the clock


@dataclass(slots=True)
class _Box:
    held: list[Letter] = field(default_factory=list)
    queued: list[Queued] = field(default_factory=list)
    unconfirmed: list[Letter] = field(default_factory=list)  # Called failed, but may yet show
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    senders: int = 0
    retry_s: float = FIRST_RETRY_S
    resting_since: float | None = None
    cause: str | None = None  # Why the last delivery failed

    @property
    def has_work(self) -> bool:
        return bool(self.held or self.queued or self.unconfirmed or self.senders)

    def next_retry_s(self) -> float:
        wait_s, self.retry_s = self.retry_s, min(self.retry_s * 2, LONGEST_WAIT_S)
        return wait_s


class Mailbox:
    def __init__(
        self,
        database: Database,
        registry: Registry,
        audit: Audit,
        couriers: Couriers,
        clock: Clock,
        keep_running: Callable[[Callable[[], Coroutine[Any, Any, None]]], object],
    ) -> None:
        """`keep_running` runs a task for as long as the app does."""
        self._database, self._registry, self._audit = database, registry, audit
        self._couriers, self._clock, self._keep_running = couriers, clock, keep_running
        self._boxes: dict[str, _Box] = {}

    def restore(self, letters: Iterable[Letter], queued: Iterable[Queued]) -> None:
        for letter in letters:
            self._box(letter.session_id).held.append(letter)
        for one in queued:
            self._box(one.letter.session_id).queued.append(one)

    def save_all(self) -> None:
        queued = (tables.save_queued(one) for box in self._boxes.values() for one in box.queued)
        self._database.write_soon(*map(tables.save_letter, self.held()), *queued)

    def held(self) -> list[Letter]:
        return [letter for box in self._boxes.values() for letter in box.held]

    def wake(self, session_id: str) -> None:
        """Try its held messages again, since the agent has changed."""
        if box := self._boxes.get(session_id):
            box.resting_since, box.retry_s = None, FIRST_RETRY_S
            box.woken.set()

    async def post(self, letter: Letter) -> Sent:
        """Raises IslandError."""
        box = self._box(letter.session_id)
        box.senders += 1
        try:
            sent = None
            with suppress(TimeoutError):
                async with asyncio.timeout(TURN_WAIT_S) as patience, box.turn:
                    patience.reschedule(None)
                    sent = await self._deliver_now(box, letter)
            return sent or await self._hold(box, letter)
        finally:
            box.senders -= 1
            box.woken.set()

    def _box(self, session_id: str) -> _Box:
        if session_id not in self._boxes:
            self._boxes[session_id] = _Box()
            self._keep_running(lambda: self._tend(session_id))
        return self._boxes[session_id]

    def _registered(self, session_id: str) -> Session | None:
        return None if self._registry.obstacle(session_id) else self._registry.sessions[session_id]

    async def _deliver_now(self, box: _Box, letter: Letter) -> Sent | None:
        if box.held or not (session := self._registered(letter.session_id)):
            return None
        try:
            letter = letter._replace(mark=await self._couriers.mark(session))
        except NoAnswerError as error:
            self._record(letter, Result.FAILED, f"not delivered: {error}")
            raise IslandError(f"the message was not delivered: {error}") from None
        async with self._audit.attempt(
            AuditAction.MESSAGE, letter.sender, letter.recipient, Result.FAILED, letter.size
        ):
            receipt = await self._couriers.deliver(session, letter.text, letter.sender)
        if not receipt.may_have_arrived and not self._registered(letter.session_id):
            return None
        self._take_receipt(box, session, letter, receipt)
        if receipt.status == Result.FAILED.value:
            raise IslandError(f"the message to {letter.recipient} was {receipt.reason}")
        return Sent(receipt.status, receipt.reason)

    async def _hold(self, box: _Box, letter: Letter) -> Sent:
        held = self.held()
        letter = letter._replace(place=max((one.place for one in held), default=0) + 1)
        try:
            if len(box.held) >= MAX_HELD_FOR_ONE or len(held) >= MAX_HELD:
                raise IslandError(
                    f"the limit is {MAX_HELD_FOR_ONE} held messages for one agent and {MAX_HELD}"
                    " in all; send it once the agent is open"
                )
            box.held.append(letter)
            await self._database.write(tables.save_letter(letter))
        except IslandError as error:
            self._finish(box, letter, Result.FAILED, f"not held: {error}")
            raise IslandError(f"the message to {letter.recipient} was not held: {error}") from None
        cause = self._registry.obstacle(letter.session_id)
        reason = f"{cause}; held until it registers" if cause else "held behind earlier messages"
        reason += f", for {HOLD_S // 3_600} hours at most"
        self._record(letter, Result.HELD, reason)
        return Sent(Result.HELD, reason)

    async def _tend(self, session_id: str) -> None:
        box = self._boxes[session_id]
        while box.has_work:
            box.woken.clear()
            async with box.turn:
                if not box.senders and (successor := self._registry.successor(session_id)):
                    await self._forward(box, successor)
                try:
                    await self._follow(box, session_id)
                    wait_s = await self._deliver_all_held(box, session_id)
                except NoAnswerError as error:
                    box.cause, wait_s = str(error), box.next_retry_s()
            if box.has_work:
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait_s):
                        await box.woken.wait()
        del self._boxes[session_id]

    async def _forward(self, box: _Box, session_id: str) -> None:
        """Its agent goes on under that id, in another transcript, where no mark means anything."""

        def moved(letter: Letter) -> Letter:
            return letter._replace(session_id=session_id, mark=None if letter.mark is None else 0)

        new = self._box(session_id)
        new.senders += 1
        try:
            async with new.turn:
                first = min((letter.place for letter in new.held), default=0) - len(box.held)
                new.held[:0] = [
                    moved(letter)._replace(place=place)
                    for place, letter in enumerate(box.held, first)
                ]
                new.queued[:0] = [one._replace(letter=moved(one.letter)) for one in box.queued]
                box.held, box.queued, box.unconfirmed = [], [], []
                self.save_all()
        finally:
            new.senders -= 1
            new.woken.set()

    async def _follow(self, box: _Box, session_id: str) -> None:
        session = self._registry.sessions.get(session_id)
        for letter in list(box.unconfirmed):
            if session and Arrival.SHOWN in await self._trace(session, letter):
                self._record(letter, Result.DELIVERED, SHOWN)
            elif await self._is_worth_following(session, letter):
                continue
            box.unconfirmed.remove(letter)
        ends = []
        for queued in box.queued:
            end = session and fate(queued, session, await self._trace(session, queued.letter))
            if end or not await self._is_worth_following(session, queued.letter):
                ends.append((queued, *(end or (Result.FAILED, GIVEN_UP))))
        # What is held again was sent before all that is held already.
        first = min((letter.place for letter in box.held), default=0) - len(ends)
        for place, (queued, result, reason) in enumerate(ends, first):
            box.queued.remove(queued)
            along = [tables.drop_queued(queued.letter)]
            if result is Result.HELD:
                box.held.append(letter := queued.letter._replace(place=place, mark=None))
                along.append(tables.save_letter(letter))
            self._record(queued.letter, result, reason, *along)
        box.held.sort(key=lambda letter: letter.place)

    async def _is_worth_following(self, session: Session | None, letter: Letter) -> bool:
        if self._clock.wall() >= letter.sent_at + HOLD_S:
            return False
        grown = await self._couriers.mark(session) - (letter.mark or 0) if session else 0
        return grown <= MAX_FOLLOWED_BYTES

    async def _deliver_all_held(self, box: _Box, session_id: str) -> float:
        """Deliver what can be delivered. Returns how long to wait before the next try."""
        while box.held:
            letter, session = box.held[0], self._registered(session_id)
            left_s = letter.sent_at + HOLD_S - self._clock.wall()
            if letter.mark is not None and await self._has_arrived(box, letter):
                continue
            if left_s <= 0:
                cause = (
                    self._registry.obstacle(session_id) or box.cause or "the app was not running"
                )
                self._finish(box, letter, Result.EXPIRED, f"its time ran out: {cause}")
            elif session is None:
                return min(left_s, LONGEST_WAIT_S)
            elif letter.mark is not None and (doubt_s := self._doubt_s(box, session)) > 0:
                return doubt_s
            elif not await self._deliver_held(box, session, letter):
                return box.next_retry_s()
        return LONGEST_WAIT_S

    async def _has_arrived(self, box: _Box, letter: Letter) -> bool:
        session = self._registry.sessions.get(letter.session_id)
        found = await self._trace(session, letter) if session else set()
        if Arrival.SHOWN in found:
            self._finish(box, letter, Result.DELIVERED, SHOWN)
        elif session and Arrival.HELD in found:
            reason = f"{name_of(session.client)} holds it until you approve it"
            self._queue(box, Queued(letter, None), reason)
        return letter not in box.held

    def _doubt_s(self, box: _Box, session: Session) -> float:
        """How long a message whose delivery was cut short could yet leave a client's queue."""
        paused = CLIENTS[session.client].interrupt_pauses_queue and session.state is State.IDLE
        if paused or turn_is_active(session):
            return LONGEST_WAIT_S
        now = self._clock.steady()
        box.resting_since = box.resting_since or now
        return box.resting_since + DOUBT_S - now

    async def _deliver_held(self, box: _Box, session: Session, letter: Letter) -> bool:
        """Try the first held message. Returns whether the next one may follow."""
        marked = letter._replace(mark=await self._couriers.mark(session))
        await self._database.settle()
        if letter not in box.held:  # It could not be held, and its sender was told so
            return True
        box.held[0] = marked
        try:
            await self._database.write(tables.save_letter(marked))
            if self._registered(letter.session_id):
                receipt = await self._couriers.deliver(session, letter.text, letter.sender)
                if receipt.may_have_arrived:
                    self._take_receipt(box, session, marked, receipt)
                    return True
                box.cause = receipt.reason
        except StoreError as error:
            box.cause = str(error)
        box.held[0] = letter._replace(mark=None)
        self._database.write_soon(tables.save_letter(box.held[0]))
        return False

    async def _trace(self, session: Session, letter: Letter) -> set[Arrival]:
        return await self._couriers.trace(session, letter.text, letter.mark or 0)

    def _take_receipt(
        self, box: _Box, session: Session, letter: Letter, receipt: "Receipt"
    ) -> None:
        result = Result(receipt.status)
        if result is Result.QUEUED:
            self._queue(box, Queued(letter, run_of(session)), receipt.reason)
            return
        self._finish(box, letter, result, receipt.reason)
        if result is Result.FAILED and receipt.may_have_arrived:
            box.unconfirmed = [*box.unconfirmed, letter][-MAX_FOLLOWED_FOR_ONE:]

    def _queue(self, box: _Box, queued: Queued, reason: str) -> None:
        box.queued.append(queued)
        self._finish(box, queued.letter, Result.QUEUED, reason, tables.save_queued(queued))
        if len(box.queued) > MAX_FOLLOWED_FOR_ONE:
            oldest = box.queued.pop(0).letter
            self._record(oldest, Result.FAILED, GIVEN_UP, tables.drop_queued(oldest))

    def _finish(
        self, box: _Box, letter: Letter, result: Result, reason: str, *along: Statement
    ) -> None:
        """Record how it ended, and hold it no longer."""
        if letter in box.held:
            box.held.remove(letter)
        self._record(letter, result, reason, tables.drop_letter(letter), *along)

    def _record(self, letter: Letter, result: Result, reason: str, *along: Statement) -> None:
        self._audit.record(
            AuditAction.MESSAGE,
            letter.sender,
            letter.recipient,
            result,
            size=letter.size,
            reason=reason,
            along=along,
        )
