"""What follows from the queue: its counts, which session leads the card, and which is next."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agent_island.core.durations import DAY_S
from agent_island.core.errors import IslandError
from agent_island.core.roster import listed, warned_runs
from agent_island.core.session import Reason, Session, Tier, by_need
from agent_island.core.snapshot import Snapshot


class Counts(NamedTuple):
    """The first three add up to the tray's number."""

    blocked: int
    failed: int
    finished: int
    working: int
    warnings: int


def counts_of(snapshot: Snapshot, now: float) -> Counts:
    reasons, sessions = Counter(map(reason_of, snapshot.queue)), open_sessions(snapshot, now)
    return Counts(
        reasons[Reason.NEEDS_INPUT],
        reasons[Reason.ERROR],
        reasons[Reason.TURN_FINISHED],
        sum(session.is_working for session in sessions),
        sum(len(session.warnings) for session in sessions),
    )


def reason_of(session: Session) -> Reason:
    """Why a session is in the queue."""
    return session.wait.reason if session.wait else Reason.TURN_FINISHED


def open_sessions(snapshot: Snapshot, now: float) -> list[Session]:
    """The queue comes first, whatever its tiers."""
    recent = listed(snapshot.sessions.values(), now - DAY_S, all_tiers=False)
    queued = {session.session_id for session in snapshot.queue}
    rest = (one for one in recent if one.live is not False and one.session_id not in queued)
    return [*snapshot.queue, *warned_runs(snapshot.sessions.values()), *rest]


def lead_of(snapshot: Snapshot, before: Sequence[Session], shown: str, *, touched: bool) -> Session:
    """The session for the card, whose queue was `before` while it showed the one with that id.

    A new card leads with the most pressing of those that ring. After that nothing moves under the
    hand, except that a request takes over from a finished turn while the card is untouched.
    """
    queue = snapshot.queue
    pressing = min(snapshot.alarm, key=by_need, default=queue[0])
    if current := next((one for one in queue if one.session_id == shown), None):
        reasons = reason_of(current), reason_of(pressing)
        gives_way = not touched and reasons == (Reason.TURN_FINISHED, Reason.NEEDS_INPUT)
        return pressing if gives_way and snapshot.alarm else current
    earlier = [one.session_id for one in before]
    if touched and shown in earlier:
        return queue[min(earlier.index(shown), len(queue) - 1)]
    return pressing


def next_to_open(snapshot: Snapshot, opened: Mapping[str, int]) -> Session:
    """`opened` has a number for each session that was opened, the highest for the latest.

    Those in the tray's count come before those that waited before we looked. A peer's
    come last, since they cannot be opened here.
    """
    earlier = [
        session
        for session in snapshot.sessions.values()
        if session.needs_person and session.tier is Tier.INTERACTIVE
        if session.session_id not in snapshot.acknowledged
    ]
    for unseen in (snapshot.unseen, earlier):
        if here := [session for session in unseen if not session.peer]:
            return min(here, key=lambda session: session.wait.since if session.wait else 0)
    if not snapshot.queue:
        raise IslandError("no session waits for you; `agent-island ls` lists them all")
    return min(snapshot.queue, key=lambda one: (bool(one.peer), opened.get(one.session_id, -1)))
