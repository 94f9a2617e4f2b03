"""The sidebar's rows: sessions grouped by need, with subagents under their parents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from agent_island.clients.registry import name_of
from agent_island.core import wording
from agent_island.core.page import Hit
from agent_island.core.previews import one_line
from agent_island.core.ring_rules import muted_as
from agent_island.core.roster import listed, warned_runs
from agent_island.core.session import Session, State, Tier, by_need
from agent_island.core.settings import Settings
from agent_island.core.snapshot import Snapshot
from agent_island.ui import words

MAX_DEPTH = 32  # A remote could send a ring of parents
GROUPS = NEEDS_YOU, WORKING, OPEN, UNREACHABLE, EARLIER = (
    "Needs you",
    "Working",
    "Open",
    "Unreachable",
    "Earlier",
)


class Heading(NamedTuple):
    key: str
    text: str


class Row(NamedTuple):
    key: str
    session: Session
    depth: int = 0
    subagents: int = 0
    unfolded: bool = False
    unseen: bool = False  # It is in the queue, and not acknowledged
    settings: Settings = Settings()
    hit: Hit | None = None  # Set on a result of a search

    @property
    def muted(self) -> bool:
        return not self.depth and muted_as(self.session, self.settings) is not None


def children_by_parent(snapshot: Snapshot) -> dict[str, list[Session]]:
    children = defaultdict(list)
    for session in snapshot.sessions.values():
        if session.parent_id and session.tier is Tier.SUBAGENT:
            children[session.parent_id].append(session)
    return children


def sidebar_rows(
    snapshot: Snapshot, unfolded: Set[str], query: str, earlier: Iterable[Session] = ()
) -> list[Heading | Row]:
    """A session is kept if every word of the query is in it, or in one of its subagents."""
    children, terms = children_by_parent(snapshot), query.casefold().split()
    unseen = {session.session_id for session in snapshot.unseen}
    queued = {session.session_id for session in snapshot.queue}

    def family(session: Session, depth: int, wanted: list[str]) -> Iterator[Row]:
        key, matches = session.session_id, not wanted or _matches(session, wanted)
        own = [kin for kin in children.get(key, ()) if kin.session_id not in queued]
        below = []
        if own and (key in unfolded or not matches):
            rest = [] if matches else wanted
            below = [
                r for kin in sorted(own, key=_steady_order) for r in family(kin, depth + 1, rest)
            ]
        if matches or below:
            yield Row(key, session, depth, len(own), bool(below), key in unseen, snapshot.settings)
            yield from below

    groups: dict[str, list[Row]] = {group: [] for group in GROUPS}
    known = snapshot.sessions
    older = (session for session in earlier if session.session_id not in known)
    tops = (
        *listed(known.values(), 0, all_tiers=False),
        *snapshot.queue,
        *warned_runs(known.values()),
    )
    for session in sorted({one.session_id: one for one in tops}.values(), key=_steady_order):
        group = _group(session, is_queued=session.session_id in queued)
        groups[group].extend(family(session, 0, terms))
    groups[EARLIER] += (row for session in older for row in family(session, 0, terms))
    rows: list[Heading | Row] = []
    for group, members in groups.items():
        if members:
            count = None if group == EARLIER else str(sum(one.depth == 0 for one in members))
            rows += [Heading(f" {group}", wording.dotted(group, count)), *members]
    return rows


def match_rows(matches: Sequence[tuple[Session, Hit]]) -> list[Heading | Row]:
    rows = [Row(f"{one.session_id} {hit.seq}", one, hit=hit) for one, hit in matches]
    return [Heading(" matches", f"In transcripts · {len(rows)}"), *rows] if rows else []


def held_in_place(
    old: Sequence[Heading | Row], new: Sequence[Heading | Row]
) -> list[Heading | Row]:
    """The new rows in the old order. Those that were not there before come last."""
    by_key = {row.key: row for row in new}
    kept = [by_key.pop(row.key, row) if isinstance(row, Row) else row for row in old]
    headings = {row.key for row in old}
    return [*kept, *(row for row in by_key.values() if row.key not in headings)]


def age(row: Row, now: float) -> str:
    return wording.age(row.hit.time, now) if row.hit else words.age(row.session, now)


def subagent_rows(snapshot: Snapshot, session_id: str) -> list[Heading | Row]:
    """Every descendant of a session."""
    children = children_by_parent(snapshot)

    def below(parent_id: str, depth: int) -> Iterator[Row]:
        for session in (
            sorted(children.get(parent_id, ()), key=_steady_order) if depth < MAX_DEPTH else ()
        ):
            yield Row(session.session_id, session, depth)
            yield from below(session.session_id, depth + 1)

    return list(below(session_id, 0))


def subtitle(row: Row, now: float) -> str:
    session = row.session
    if row.hit:
        return one_line(row.hit.text)
    to_dos = "to-do {} of {}".format(*session.to_dos) if session.to_dos else None
    doing = words.progress(session) or (session.activity if session.is_working else None)
    waits = session.needs_person and session.tier is not Tier.SUBAGENT
    said = words.waited_for(session, now) if waits else words.blocker(session, now)
    news = said or wording.dotted(to_dos, doing)
    subagents = wording.counted(row.subagents, "subagent") if row.subagents else None
    if session.tier is Tier.SUBAGENT:
        tokens = session.usage.context_tokens
        size = f"{wording.count(tokens)} tokens" if tokens else None
        return wording.dotted(wording.state_text(session), news or wording.dotted(size, subagents))
    stalled = wording.state_text(session) if session.stalled else None
    usual = wording.dotted(name_of(session.client), subagents)
    headless = "headless" if session.tier is Tier.AUTOMATION else None
    return wording.dotted(words.place(session), headless, stalled, news or usual)


def spoken(row: Row, now: float) -> str:
    """All that the row shows, in words."""
    session = row.session
    parts = (
        words.title(session),
        words.state_and_age(session, now),
        subtitle(row, now),
        "not seen yet" if row.unseen else None,
        "muted" if row.muted else None,
        ("expanded" if row.unfolded else "collapsed") if row.subagents else None,
        words.warnings(session),
    )
    return ", ".join(part for part in parts if part)


def _steady_order(session: Session) -> tuple[bool, int, float]:
    """By need, but so that a working row does not jump with every line that it writes."""
    closed, need, recency = by_need(session)
    started_at = session.turn_started_at if session.state is State.WORKING else None
    return closed, need, -started_at if started_at else recency


def _group(session: Session, *, is_queued: bool) -> str:
    if is_queued:
        return NEEDS_YOU
    if not session.is_reachable:
        return UNREACHABLE
    if session.is_working:
        return WORKING
    return OPEN if session.live or session.is_blocked else EARLIER


def _matches(session: Session, terms: list[str]) -> bool:
    about = wording.dotted(
        session.title,
        session.name,
        words.folder(session),
        session.branch,
        name_of(session.client),
        wording.state_text(session),
        "warning" if session.warnings else None,
    ).casefold()
    return all(term in about or term == session.session_id for term in terms)
