"""The record of what was done to whom. It never holds a message's text."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from enum import StrEnum
from itertools import count

from agent_island.core.errors import IslandError
from agent_island.core.previews import clip, preview, printable
from agent_island.core.wire import Json, iso
from agent_island.loop.clock import Clock
from agent_island.store.database import Database
from agent_island.store.schema import Statement
from agent_island.warden import tables
from agent_island.warden.tables import AuditEntry

PAGE_ROWS = 50
MAX_FILTER_CHARS = 200
CUT_SHORT = "not confirmed, though it may have arrived: the app ended while it was being sent"


class AuditAction(StrEnum):
    MESSAGE = "message"
    NUDGE = "nudge"
    DECLINE = "decline"
    OPEN = "open"
    STOP = "stop"
    COMPACT = "compact"
    DEREGISTER = "deregister"
    AUTO_CONTINUE = "auto_continue"
    QUIT = "quit"
    KILLED = "killed"
    PUSH = "push"
    ANSWER = "answer"
    REPLY = "reply"
    WARNING = "warning"


class Result(StrEnum):
    DELIVERED = "delivered"
    QUEUED = "queued"
    HELD = "held"
    EXPIRED = "expired"
    REFUSED = "refused"
    FAILED = "failed"
    NUDGED = "nudged"
    DECLINED = "declined"
    NUDGE_FAILED = "nudge_failed"
    REQUESTED = "requested"
    STOPPED = "stopped"
    KEPT = "kept"
    SUPERSEDED = "superseded"
    DONE = "done"
    ALLOWED = "allowed"
    DENIED = "denied"
    ANSWERED = "answered"
    STARTED = "started"
    ENDED = "ended"
    ON = "on"
    OFF = "off"


DECISIONS = (AuditAction.NUDGE, AuditAction.DECLINE)
FAILURES = (Result.FAILED, Result.NUDGE_FAILED, Result.EXPIRED, Result.REFUSED)


class Audit:
    def __init__(self, database: Database, clock: Clock, on_added: Callable[[], None]) -> None:
        self.added = 0  # In this run
        self._database, self._clock, self._on_added = database, clock, on_added
        self._attempts = count()

    def restore(self, attempts: Iterable[AuditEntry]) -> None:
        """Record each send that was under way when the app last ended."""
        for entry in attempts:
            self._add(entry._replace(number=None), (tables.drop_attempt(entry),))

    @asynccontextmanager
    async def attempt(
        self, action: AuditAction, sender: str, recipient: str, failure: Result, size: int
    ) -> AsyncIterator[None]:
        """Around a send. If the app ends inside, its next run records that the text may have come.

        Record the outcome with no `await` after the block, so that one transaction has both.
        """
        entry = self._entry(action, sender, recipient, failure, size, CUT_SHORT)
        entry = entry._replace(number=next(self._attempts))
        self._database.write_soon(tables.save_attempt(entry))
        await self._database.settle()
        try:
            yield
        except IslandError:
            self._database.write_soon(tables.drop_attempt(entry))
            raise
        self._database.write_soon(tables.drop_attempt(entry))

    def record(
        self,
        action: AuditAction,
        sender: str | None,
        recipient: str | None,
        status: str,
        *,
        size: int | None = None,
        reason: str | None = None,
        along: tuple[Statement, ...] = (),
    ) -> AuditEntry:
        """Never blocks or fails. The row is saved in one transaction with what comes `along`."""
        return self._add(self._entry(action, sender, recipient, status, size, reason), along)

    async def entries(
        self,
        limit: int = PAGE_ROWS,
        holding: str = "",
        actions: tuple[AuditAction, ...] = (),
        before: int | None = None,
    ) -> list[AuditEntry]:
        """Newest first. `before` is an entry's number."""
        words = printable(holding[:MAX_FILTER_CHARS]).split()
        return await tables.entries(self._database, limit, words, actions, before)

    def _entry(
        self,
        action: AuditAction,
        sender: str | None,
        recipient: str | None,
        status: str,
        size: int | None,
        reason: str | None,
    ) -> AuditEntry:
        sender, recipient, reason = (preview(clip(text)) for text in (sender, recipient, reason))
        return AuditEntry(None, self._clock.wall(), action, sender, recipient, status, size, reason)

    def _add(self, entry: AuditEntry, along: tuple[Statement, ...]) -> AuditEntry:
        self._database.write_soon(*along, *tables.add_entry(entry))
        self.added += 1
        self._on_added()
        return entry


def entry_row(entry: AuditEntry) -> Json:
    return {
        "time": iso(entry.at),
        "action": entry.action,
        "sender": entry.sender,
        "recipient": entry.recipient,
        "status": entry.status,
        "bytes": entry.size,
        "reason": entry.reason,
    }
