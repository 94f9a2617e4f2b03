"""What happened between two snapshots, as the events that `docs/json.md` describes."""

from collections.abc import Iterator, Mapping

from agent_island.core.alarm import Signals
from agent_island.core.runaways import Excess
from agent_island.core.session import Session
from agent_island.core.snapshot import Snapshot
from agent_island.core.wire import Json, row
from agent_island.core.wording import wait_text


def wire_events(
    old: Snapshot, new: Snapshot, changed: Mapping[str, Session | None], signals: Signals
) -> Iterator[Json]:
    seen = {key: new.sessions.get(key) for key in sorted(old.acknowledged ^ new.acknowledged)}
    for session_id, session in {**changed, **seen}.items():
        before = old.sessions.get(session_id)
        if session is None:
            yield {"event": "session_gone", "sessionId": session_id}
        elif (now := row(session, new.acknowledged)) != (before and row(before, old.acknowledged)):
            yield {"event": "session", "session": now}
    if new.ready and not old.ready:
        yield {"event": "ready"}
    if signals.cleared:
        yield {"event": "cleared"}
    for entry in signals.announced:
        session_id, wait = entry.session.session_id, entry.wait
        text = wait_text(wait, wait.since)
        yield {"event": "waiting", "sessionId": session_id, "reason": wait.reason, "text": text}
    if signals.rang:
        waiting = [session.session_id for session in new.alarm]
        yield {"event": "alarm", "sessionId": waiting[0], "waiting": waiting}


def opening_events(snapshot: Snapshot) -> Iterator[Json]:
    """What a late listener needs first."""
    return wire_events(Snapshot(), snapshot, snapshot.sessions, Signals())


def warning_event(excess: Excess) -> Json:
    return {
        "event": "warning",
        "sessionId": excess.session and excess.session.session_id,
        "rule": excess.subject[1],
        "value": excess.value,
        "limit": excess.limit,
        "text": excess.text,
    }
