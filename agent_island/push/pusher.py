"""Pushing an unanswered alarm to the phone. With no address set, it loads and does nothing."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from agent_island.core.errors import IslandError
from agent_island.core.snapshot import Snapshot
from agent_island.core.waits import wait_keys
from agent_island.engine.engine import Engine
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.listeners import Listeners
from agent_island.loop.off_loop import off_loop
from agent_island.machine.name import own_name
from agent_island.push import sending
from agent_island.push.rules import Push, Schedule, compose, compose_notices, notice_keys
from agent_island.store.secrets import KEYRING, KEYRING_LIMIT_S, PUSH_ADDRESS, Keeping, Secrets
from agent_island.warden.audit import Audit, AuditAction, Result

RETRY_PAUSES_S = (5.0, 30.0)
SEND_LIMIT_S = sending.REPLY_WAIT_S + 10.0  # A reply may trickle in for ever
FILE_LIMIT_S = 10.0
APPRISE, APPRISE_LIMIT_S = "the library for the push", 120.0  # It loads each of its services
LONGEST_TIMER_S = 60.0  # A timer stands still while the machine sleeps
RECIPIENT = "phone"
TEST_TEXT = "This is a test. An alarm that you leave unanswered will arrive like this."


class Pusher:
    def __init__(self, secrets: Secrets, engine: Engine, audit: Audit) -> None:
        self.keeping: Keeping | None = None  # None while no address is set
        self._secrets, self._engine, self._audit = secrets, engine, audit
        self._address: str | None = None
        self._knows_keeping = False
        self._schedule, self._notice_schedule = Schedule(), Schedule()
        self._woken = asyncio.Event()
        self._settings = engine.snapshot.settings
        self._changes: Listeners[None] = Listeners()
        self.on_change = self._changes.add  # The address, or the settings

    async def run(self) -> None:
        stop_observing = self._engine.on_snapshot(self._see)
        try:
            try:
                # Now, because the keyring may lock once the person has left.
                if await self.stored_keeping():
                    await self._read_address()
            except IslandError as error:
                self._complain(error)
            while True:
                self._see(self._engine.snapshot)
                await self._push_when_due()
        finally:
            stop_observing()

    async def stored_keeping(self) -> Keeping | None:
        """Where the address is kept, or None if none is set. The first call reads the file."""
        if not self._knows_keeping:
            read = partial(self._secrets.keeping, PUSH_ADDRESS)
            keeping = await off_loop(str(self._secrets.path), read, FILE_LIMIT_S)
            if not self._knows_keeping:  # The person may have set another meanwhile
                self.keeping, self._knows_keeping = keeping, True
                self._changes.tell(None)
        return self.keeping

    async def set_address(self, typed: str) -> str:
        """Returns where pushes will go."""
        address = await off_loop(APPRISE, partial(sending.checked_address, typed), APPRISE_LIMIT_S)
        goes_to = await off_loop(APPRISE, partial(sending.destination, address), APPRISE_LIMIT_S)
        keep = partial(self._secrets.set, PUSH_ADDRESS, address)
        self.keeping = await off_loop(KEYRING, keep, KEYRING_LIMIT_S)
        self._use(address)
        return goes_to

    async def clear(self) -> None:
        await off_loop(KEYRING, partial(self._secrets.delete, PUSH_ADDRESS), KEYRING_LIMIT_S)
        self.keeping = None
        self._use(None)

    async def test(self) -> None:
        if not await self.stored_keeping():
            raise IslandError("no push address is set; give one to `agent-island push set`")
        try:
            await self._send(compose((), own_name(), False, 0)._replace(body=TEST_TEXT))
        except IslandError as error:
            self._audit.record(
                AuditAction.PUSH, None, RECIPIENT, Result.FAILED, reason=f"test: {error}"
            )
            raise
        self._audit.record(AuditAction.PUSH, None, RECIPIENT, Result.DELIVERED, reason="test")

    def _use(self, address: str | None) -> None:
        self._address, self._knows_keeping = address, True
        self._engine.set_problem("push", None)
        self._woken.set()
        self._changes.tell(None)

    def _see(self, snapshot: Snapshot) -> None:
        if snapshot.settings is not self._settings:
            self._settings = snapshot.settings
            self._changes.tell(None)
        self._schedule.see(snapshot.alarm, self._engine.clock.steady())
        self._notice_schedule.see_notices(notice_keys(snapshot), self._engine.clock.steady())
        if self.keeping and (snapshot.alarm or snapshot.notices):
            self._woken.set()

    async def _push_when_due(self) -> None:
        """Send one push if it is due. Otherwise wait until one may be, and return."""
        self._woken.clear()
        after_s, now = (
            self._engine.snapshot.settings.push_after_seconds,
            self._engine.clock.steady(),
        )
        due_at = None
        pushes = (self._schedule, self._push_alarm), (self._notice_schedule, self._push_notices)
        for schedule, push in pushes if self.keeping else ():
            if (at := schedule.due_at(after_s)) is not None and at <= now:
                schedule.mark_pushed(now)
                await push()
                return
            due_at = min(filter(None, (at, due_at)), default=None)
        with suppress(TimeoutError):
            async with asyncio.timeout(due_at and min(due_at - now, LONGEST_TIMER_S)):
                await self._woken.wait()

    async def _push_alarm(self) -> None:
        engine, alarm = self._engine, self._engine.snapshot.alarm
        previews = engine.snapshot.settings.push_preview
        message = compose(alarm, own_name(), previews, engine.clock.wall())
        await self._push(
            message,
            ", ".join(session.name for session in alarm),
            "the alarm",
            lambda: wait_keys(*alarm) & wait_keys(*engine.snapshot.alarm),
        )

    async def _push_notices(self) -> None:
        engine, shown = self._engine, self._engine.snapshot
        await self._push(
            compose_notices(shown.notices, own_name()),
            ", ".join(dict.fromkeys(notice.name for notice in shown.notices)),
            "the warning",
            lambda: notice_keys(shown) & notice_keys(engine.snapshot),
        )

    async def _push(
        self, message: Push, names: str, what: str, unanswered: Callable[[], object]
    ) -> None:
        size = len(message.body.encode())
        record = partial(self._audit.record, AuditAction.PUSH, names, RECIPIENT, size=size)
        for pause_s in (*RETRY_PAUSES_S, None):
            try:
                await self._send(message)
            except IslandError as error:
                if pause_s is not None and not isinstance(error, sending.UnconfirmedError):
                    await asyncio.sleep(pause_s)
                    if self.keeping and unanswered():
                        continue
                record(Result.FAILED, reason=str(error))
                self._complain(error)
            else:
                record(Result.DELIVERED, reason=f"{what} went unanswered")
            return

    async def _send(self, message: Push) -> None:
        address = await self._read_address()
        # Apprise loads here, so that the time for that is not taken from the service's.
        await off_loop(APPRISE, partial(sending.checked_address, address), APPRISE_LIMIT_S)
        try:
            await off_loop(
                "the push service", partial(sending.send, address, message), SEND_LIMIT_S
            )
        except NoAnswerError as error:
            raise sending.UnconfirmedError from error
        self._engine.set_problem("push", None)

    async def _read_address(self) -> str:
        if self._address is None:
            stored = await off_loop(
                KEYRING, partial(self._secrets.get, PUSH_ADDRESS), KEYRING_LIMIT_S
            )
            self._address = self._address or stored
        if self._address is None:
            raise IslandError("its address is lost; set it again")
        return self._address

    def _complain(self, error: IslandError) -> None:
        self._engine.set_problem("push", f"the push to your phone does not work: {error}")
