"""Every known session, built from sightings. It decides what depends on a session's family."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agent_island.core.names import new_name
from agent_island.core.previews import preview
from agent_island.core.session import Reason, Session, State, Tier, by_need
from agent_island.core.settings import Settings
from agent_island.core.sighting import Sighting
from agent_island.core.usage import usage_stats
from agent_island.core.verdict import Status, Verdict, judge, strongest
from agent_island.core.warnings import usage_warnings

STALL_S = 300.0
DAEMON, HOOK = "daemon", "hook"
MAX_REPORTED_SESSIONS = 1_000


class Roster:
    def __init__(self, settings: Settings) -> None:
        self.sessions: dict[str, Session] = {}
        self._settings = settings
        self._reported: dict[str, dict[str, Status]] = {}
        self._progress: dict[str, tuple[int, int]] = {}
        self._by_home: dict[str, dict[str, Sighting]] = defaultdict(dict)
        self._sightings: dict[str, Sighting] = {}
        self._parents: dict[str, str] = {}
        self._children: dict[str, set[str]] = defaultdict(set)
        self._names: set[str] = set()
        self._expiries: dict[str, float] = {}
        self._stale: set[str] = set()

    def sighting(self, session_id: str) -> Sighting:
        return self._sightings[session_id]

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._stale.update(self._sightings)

    def report(self, session_id: str, source: str, status: Status | None) -> None:
        """Add or withdraw a status that comes from outside the session's home."""
        sources = self._reported.pop(session_id, {})
        sources.pop(source, None)
        if status:
            sources[source] = status
        if sources:
            self._reported[session_id] = sources
        if len(self._reported) > MAX_REPORTED_SESSIONS:
            del self._reported[next(iter(self._reported))]
        self._stale.add(session_id)

    def set_progress(self, session_id: str, progress: tuple[int, int] | None) -> None:
        self._progress.pop(session_id, None)
        if progress:
            self._progress[session_id] = progress
        self._stale.add(session_id)

    def see(self, sighting: Sighting) -> None:
        self._by_home[sighting.session_id][sighting.home] = sighting
        self._choose(sighting.session_id)

    def lose(self, home: str, session_id: str) -> None:
        self._by_home[session_id].pop(home, None)
        self._choose(session_id)

    def lose_home(self, home: str) -> None:
        for session_id in [key for key, homes in self._by_home.items() if home in homes]:
            self.lose(home, session_id)

    def next_change(self) -> float | None:
        """When `refresh` will have something to report although nothing was seen."""
        return min(self._expiries.values(), default=None)

    def refresh(self, now: float) -> dict[str, Session | None]:
        """Bring the sessions up to date. Returns those that changed, with None for one gone."""
        stale = self._stale | {key for key, at in self._expiries.items() if at <= now}
        self._stale = set()
        for session_id in stale:
            self._adopt(session_id)
        for session_id in list(stale):
            stale.update(self._ancestors(session_id))
        changed: dict[str, Session | None] = {}
        # Children first, because a parent shows their requests; the older gets the shorter name.
        for session_id in sorted(stale, key=self._build_order):
            old = self.sessions.get(session_id)
            new = self._build(session_id, now) if session_id in self._sightings else None
            if new:
                self.sessions[session_id] = new
            elif old:
                self._forget(old)
            if new != old:
                changed[session_id] = new
        return changed

    def _choose(self, session_id: str) -> None:
        """One row per id: of copies in several homes, the open or else the latest one."""
        old = self._sightings.pop(session_id, None)
        if copies := self._by_home[session_id].values():
            self._sightings[session_id] = max(
                copies, key=lambda copy: (bool(copy.surroundings.live), copy.updated_at or 0)
            )
        else:
            del self._by_home[session_id]
        self._stale.add(session_id)
        if _inherited(old) != _inherited(self._sightings.get(session_id)):
            self._stale.update(self._descendants(session_id))

    def _adopt(self, session_id: str) -> None:
        sighting = self._sightings.get(session_id)
        parent_id = self._parent_of(sighting) if sighting else None
        former = self._parents.get(session_id)
        if former == parent_id:
            return
        if former:
            del self._parents[session_id]
            self._children[former].discard(session_id)
            if not self._children[former]:
                del self._children[former]
            self._stale.add(former)
        if parent_id and session_id not in (parent_id, *self._ancestors(parent_id)):
            self._parents[session_id] = parent_id
            self._children[parent_id].add(session_id)

    def _parent_of(self, sighting: Sighting) -> str | None:
        if spawn_id := sighting.surroundings.spawn_id:
            for other in self._sightings.values():
                if any(spawn_id == known for known, _ in other.digest.spawns):
                    return other.session_id
        return sighting.surroundings.parent_id or sighting.digest.header.parent_id

    def _ancestors(self, session_id: str) -> Iterator[str]:
        while parent_id := self._parents.get(session_id):
            yield parent_id
            session_id = parent_id

    def _descendants(self, session_id: str) -> list[str]:
        found = list(self._children.get(session_id, ()))
        for child_id in found:
            found.extend(self._children.get(child_id, ()))
        return found

    def _build_order(self, session_id: str) -> tuple[int, float, str]:
        sighting = self._sightings.get(session_id)
        started_at = sighting.digest.header.started_at if sighting else None
        return -len(list(self._ancestors(session_id))), started_at or 0, session_id

    def _forget(self, session: Session) -> None:
        del self.sessions[session.session_id]
        self._names.discard(session.name)
        for kept in (self._expiries, self._reported, self._progress):
            kept.pop(session.session_id, None)

    def _name(self, sighting: Sighting) -> str:
        if known := self.sessions.get(sighting.session_id):
            return known.name
        name = new_name(sighting.digest.header.cwd, sighting.session_id, self._names)
        self._names.add(name)
        return name

    def _build(self, session_id: str, now: float) -> Session:
        sighting = self._sightings[session_id]
        digest, around = sighting.digest, sighting.surroundings
        line = [
            self._sightings[key] for key in self._ancestors(session_id) if key in self._sightings
        ]
        root = line[-1] if line else None
        live = root.surroundings.live if root else around.live
        tier, tier_evidence = _tier(sighting)
        family = [
            self.sessions[key] for key in self._descendants(session_id) if key in self.sessions
        ]

        sources = self._reported.get(session_id, {})
        # The hook also fires for the daemon's threads, and the daemon knows better.
        reported = [one for name, one in sources.items() if name != HOOK or DAEMON not in sources]
        status = strongest(digest.turn, [*reported, around.status])
        verdict = judge(digest.turn, live, status, sighting.history, now, around.reopened_at)
        if tier is not Tier.SUBAGENT and live is not False:
            verdict = self._with_requests_of(family, verdict)
        usage, usage_expiry = usage_stats(sighting, now)
        # A session that waits for its subagents has not stalled while they write.
        last_output = max([sighting.updated_at or now, *(kin.updated_at or 0 for kin in family)])
        stalls_at = last_output + STALL_S if verdict.state is State.WORKING else None
        expiries = [at for at in (verdict.expires_at, usage_expiry, stalls_at) if at and at > now]
        self._expiries.pop(session_id, None)
        if expiries:
            self._expiries[session_id] = min(expiries)

        session = Session(
            session_id=session_id,
            name=self._name(sighting),
            provider=sighting.provider,
            tier=tier,
            state=verdict.state,
            title=_title(sighting),
            parent_id=self._parents.get(session_id),
            cwd=digest.header.cwd,
            stalled=stalls_at is not None and stalls_at <= now,
            live=live,
            updated_at=sighting.updated_at,
            usage=usage,
            branch=digest.branch or digest.header.branch,
            wait=verdict.wait,
            turn_started_at=digest.turn.started_at,
            root_id=root.session_id if root else None,
            root_tier=_tier(root)[0] if root else None,
            home=sighting.home,
            path=sighting.path,
            front_end=digest.header.front_end,
            version=digest.header.version,
            typed_at=digest.typed_at,
            progress=self._progress.get(session_id),
            process=around.process,
            on_daemon=around.on_daemon,
            tier_evidence=tier_evidence,
            state_evidence=verdict.evidence,
        )
        warnings = usage_warnings(session, self._settings, self.sessions.get(session_id))
        return replace(session, warnings=warnings) if warnings else session

    def _with_requests_of(self, family: list[Session], own: Verdict) -> Verdict:
        """A subagent's request is answered in its root session, so it waits there."""
        if own.wait and own.state is State.NEEDS_INPUT:
            if own.wait.text:
                return own
            # Claude's status says that something asks, and a subagent's open call says what.
            working = [self._sightings.get(kin.session_id) for kin in family]
            calls = [call for kin in working if kin for call in kin.digest.turn.calls[:1]]
            text = preview(calls[0].text) if len(calls) == 1 else None
            return own._replace(wait=replace(own.wait, text=text))
        asking = [kin for kin in family if kin.wait and kin.wait.reason is Reason.NEEDS_INPUT]
        if not asking:
            return own
        kin = max(asking, key=lambda session: session.wait.since if session.wait else 0)
        state = State.NEEDS_INPUT if kin.state is State.NEEDS_INPUT else own.state
        evidence = f"{kin.state_evidence}, in its subagent {kin.name}"
        return Verdict(state, evidence, kin.wait, own.expires_at)


def listed(sessions: Iterable[Session], since: float, *, all_tiers: bool) -> list[Session]:
    """Sessions that are live or were active since then, those that need the person first."""
    shown = (
        session
        for session in sessions
        if all_tiers or session.tier is Tier.INTERACTIVE
        if (session.live and session.tier is not Tier.SUBAGENT)
        or (session.updated_at or 0) >= since
    )
    return sorted(shown, key=by_need)


def _inherited(sighting: Sighting | None) -> tuple[bool | None, Tier] | None:
    return (sighting.surroundings.live, _tier(sighting)[0]) if sighting else None


def _tier(sighting: Sighting) -> tuple[Tier, str]:
    header = sighting.digest.header
    if header.tier is Tier.AUTOMATION and sighting.digest.typed_at:
        return Tier.INTERACTIVE, f"a person typed in it, although it began with {header.evidence}"
    return header.tier, header.evidence


def _title(sighting: Sighting) -> str | None:
    digest = sighting.digest
    own = digest.title.text if digest.title else None
    return preview(sighting.surroundings.title or own or digest.first_prompt)
