"""The calls to the model in one transcript's last hour, each counted once."""

from typing import NamedTuple

from agent_island.core.events import Spent

RATE_WINDOW_S = 3_600.0
MAX_CALLS = 4_000  # More than one a second
REPEATS_WITHIN = 16  # The lines of one call stand together. Any further apart are joined later


class ModelCall(NamedTuple):
    key: int  # The hash of its id
    at: float
    tokens: int


class Spending(NamedTuple):
    calls: tuple[ModelCall, ...] = ()  # The oldest first
    unknown_before: float | None = None  # Earlier ones were not read, or not kept
    has_own_kind: bool = False  # A call has come with a record of its own, so fallbacks are ignored


def with_call(spending: Spending, event: Spent, at: float) -> Spending:
    """Of a call's several lines, the one with the most tokens counts."""
    if event.is_fallback and spending.has_own_kind:
        return spending
    calls, key, unknown_before = spending.calls, hash(event.call_id), spending.unknown_before
    for place in range(len(calls) - 1, max(len(calls) - REPEATS_WITHIN, 0) - 1, -1):
        if (known := calls[place]).key == key:
            larger = known._replace(tokens=max(known.tokens, event.tokens.new))
            return spending._replace(calls=(*calls[:place], larger, *calls[place + 1 :]))
    start = next((n for n, call in enumerate(calls) if call.at > at - RATE_WINDOW_S), len(calls))
    if len(calls) - start >= MAX_CALLS:
        start, unknown_before = start + 1, calls[start].at
    kept = *calls[start:], ModelCall(key, at, event.tokens.new)
    return Spending(kept, unknown_before, not event.is_fallback)


def since(spending: Spending, start: float) -> Spending:
    return spending._replace(calls=tuple(call for call in spending.calls if call.at > start))


def joined(earlier: Spending, later: Spending) -> Spending:
    """For two readings of one transcript, with a stretch between them that may be unread."""
    calls = {call.key: call for call in (*earlier.calls, *later.calls)}
    return later._replace(calls=tuple(calls.values())[-MAX_CALLS:])
