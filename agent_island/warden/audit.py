"""The record of what was done to whom. It never holds a message's text."""

from collections.abc import Callable
from enum import StrEnum

from agent_island.core.previews import clip, preview, printable
from agent_island.core.wire import Json, iso
from agent_island.store import warden_tables as tables
from agent_island.store.database import Database
from agent_island.store.schema import Statement
from agent_island.store.warden_tables import Entry
from agent_island.warden.ports import Clock

PAGE_ROWS = 50
MAX_FILTER_CHARS = 200


class Action(StrEnum):
    MESSAGE = "message"
    NUDGE = "nudge"
    DECLINE = "decline"
    STOP = "stop"
    COMPACT = "compact"
    DEREGISTER = "deregister"
    AUTO_CONTINUE = "auto_continue"
    QUIT = "quit"
    PUSH = "push"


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
    ON = "on"
    OFF = "off"


DECISIONS = (Action.NUDGE, Action.DECLINE)
FAILURES = (Result.FAILED, Result.NUDGE_FAILED, Result.EXPIRED, Result.REFUSED)


class Audit:
    def __init__(self, database: Database, clock: Clock, on_added: Callable[[], None]) -> None:
        self.added = 0  # In this run
        self._database, self._clock, self._on_added = database, clock, on_added

    def record(
        self,
        action: Action,
        sender: str | None,
        recipient: str | None,
        status: str,
        *,
        size: int | None = None,
        reason: str | None = None,
        along: tuple[Statement, ...] = (),
    ) -> Entry:
        """Never blocks or fails. The row is saved in one transaction with what comes `along`."""
        sender, recipient, reason = (preview(clip(text)) for text in (sender, recipient, reason))
        entry = Entry(None, self._clock.wall(), action, sender, recipient, status, size, reason)
        self._database.write_soon(*along, *tables.add_entry(entry))
        self.added += 1
        self._on_added()
        return entry

    async def entries(
        self,
        limit: int = PAGE_ROWS,
        holding: str = "",
        actions: tuple[Action, ...] = (),
        before: int | None = None,
    ) -> list[Entry]:
        """Newest first. `before` is an entry's number."""
        words = printable(holding[:MAX_FILTER_CHARS]).split()
        return await tables.entries(self._database, limit, words, actions, before)


def entry_row(entry: Entry) -> Json:
    return {
        "time": iso(entry.at),
        "action": entry.action,
        "sender": entry.sender,
        "recipient": entry.recipient,
        "status": entry.status,
        "bytes": entry.size,
        "reason": entry.reason,
    }
