"""Which sessions are agents, and each one's `Standing`.

- An agent is a local, interactive session. It is registered unless it is closed or deregistered.
- A restart of its process ends a deregistration and clears its nudges. A typed prompt ends only
  the deregistration.
- A session that goes on under a new id, as Claude Code's does in the background, is the same agent.
- Registering is read from the sessions, so a routine one writes nothing.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from agent_island.core.durations import DAY_S
from agent_island.core.errors import IslandError
from agent_island.core.names import find_among_few
from agent_island.core.roster import listed
from agent_island.core.session import Session, Tier
from agent_island.core.wire import Json, iso, usage_fields
from agent_island.loop.clock import Clock
from agent_island.store.database import Database
from agent_island.warden import tables
from agent_island.warden.audit import Audit, AuditAction, Result
from agent_island.warden.senders import PERSON
from agent_island.warden.tables import Standing

ACTIVE_S = 30.0
NUDGES_LAST_S = 1_800.0
MAX_STANDINGS = 2_000
QUIT = AuditAction.QUIT, "the session has closed"
KILLED = AuditAction.KILLED, "it did not quit: it was killed, it crashed, or its terminal closed"
CLOSED = "closed"
MOVED = "moved"  # Stands for the process under the new id, until that is seen


@dataclass(frozen=True, slots=True)
class Agent:
    session: Session
    last_seen: float | None
    active: bool
    auto_continue: bool
    nudges: int


class Registry:
    """`on_change` gets an agent's id when its turn, its process or its standing has changed."""

    def __init__(
        self, database: Database, audit: Audit, clock: Clock, on_change: Callable[[str], None]
    ) -> None:
        self.sessions: dict[str, Session] = {}
        self.supervised: frozenset[str] = frozenset()
        self._database, self._audit = database, audit
        self._clock, self._on_change = clock, on_change
        self._standings: dict[str, Standing] = {}
        self._open: dict[str, float | None] = {}  # With the time at which we saw each open

    def restore(self, standings: Iterable[Standing]) -> None:
        self._standings = {standing.session_id: standing for standing in standings}
        self._count_supervised()

    def save_all(self) -> None:
        self._database.write_soon(*map(tables.save_standing, self._standings.values()))

    def see(self, session_id: str, session: Session | None, *, first_scan: bool) -> None:
        if session and not _is_agent(session):
            session = None
        old = self.sessions.get(session_id)
        if old and _closes(old, session) and session_id in self._open:
            if not self.obstacle(session_id):
                action, reason = KILLED if session and session.was_killed else QUIT
                self._audit.record(action, None, old.name, Result.DONE, reason=reason)
            del self._open[session_id]
        if session:
            self.sessions[session_id] = session
            if session.live:
                self._open.setdefault(session_id, None if first_scan else self._clock.wall())
            if session.former_ids != (old.former_ids if old else ()):
                self._carry_over(session)
            if standing := self._standings.get(session_id):
                self.put(_after_seeing(standing, session))
        elif old:
            del self.sessions[session_id]
            self._open.pop(session_id, None)
        if _outline(old) != _outline(session):
            self._on_change(session_id)

    def agents(self) -> list[Agent]:
        """Those that are registered, in the order of `ls`."""
        now = self._clock.wall()
        shown = listed(self.sessions.values(), now - DAY_S, all_tiers=False)
        return [self._agent(one, now) for one in shown if not self.obstacle(one.session_id)]

    def find(self, name: str, others: Iterable[Session]) -> Session:
        """An agent, registered or not, or a peer's session. `others` explain a refusal."""
        others = [one for one in others if one.session_id not in self.sessions]
        if exact := [one for one in others if name in (one.name, one.session_id)]:
            if exact[0].machine:
                return exact[0]
            raise IslandError(
                f"{exact[0].name} is no interactive session ({exact[0].tier}), and so no agent;"
                " `agent-island agents` lists them"
            )
        ranked = sorted(self.sessions.values(), key=lambda one: bool(self.obstacle(one.session_id)))
        return find_among_few(ranked, name)

    def obstacle(self, session_id: str) -> str | None:
        """Why nothing reaches it now, or None if it is registered."""
        session = self.sessions.get(session_id)
        if session is None or session.live is False:
            return "the session has closed"
        if self.standing(session_id).deregistered_after is not None:
            return "it is deregistered"
        return None

    def successor(self, session_id: str) -> str | None:
        """The id under which a session that is gone goes on."""
        if session_id in self.sessions:
            return None
        return next(
            (key for key, one in self.sessions.items() if session_id in one.former_ids), None
        )

    def standing(self, session_id: str) -> Standing:
        return self._standings.get(session_id) or Standing(session_id)

    def nudges(self, session_id: str) -> int:
        standing = self.standing(session_id)
        return standing.nudges if self._clock.wall() < standing.nudged_at + NUDGES_LAST_S else 0

    def count_nudge(self, session: Session) -> None:
        nudges, now = self.nudges(session.session_id) + 1, self._clock.wall()
        self.put(self._of_this_run(session)._replace(nudges=nudges, nudged_at=now))

    def deregister(self, session: Session) -> None:
        if self.standing(session.session_id).deregistered_after is not None:
            return
        if session.live is False:
            raise IslandError(f"{session.name} has closed, and so is not registered")
        # By the transcript's own times, so that no change of our clock can end or prolong it.
        after = session.typed_at or session.updated_at or 0.0
        self.put(self._of_this_run(session)._replace(deregistered_after=after))
        self._audit.record(AuditAction.DEREGISTER, PERSON.name, session.name, Result.DONE)

    def set_auto_continue(self, session: Session, on: bool) -> None:
        if self.standing(session.session_id).auto_continue != on:
            self.put(self._of_this_run(session)._replace(auto_continue=on))
            status = Result.ON if on else Result.OFF
            self._audit.record(AuditAction.AUTO_CONTINUE, PERSON.name, session.name, status)

    def put(self, standing: Standing) -> None:
        session_id = standing.session_id
        if standing == self.standing(session_id):
            return
        self._standings.pop(session_id, None)
        statements = [tables.drop_standing(session_id)]
        if standing.auto_continue or standing.deregistered_after is not None or standing.nudges:
            self._standings[session_id] = standing
            statements = [tables.save_standing(standing)]
        if len(self._standings) > MAX_STANDINGS:
            oldest = min(self._standings, key=lambda key: key in self._open)
            statements.append(tables.drop_standing(self._standings.pop(oldest).session_id))
        self._database.write_soon(*statements)
        self._count_supervised()
        self._on_change(session_id)

    def _carry_over(self, session: Session) -> None:
        for former_id in session.former_ids:
            if old := self._standings.get(former_id):
                new = self.standing(session.session_id)
                after = old.deregistered_after
                self.put(
                    new._replace(
                        auto_continue=old.auto_continue or new.auto_continue,
                        deregistered_after=new.deregistered_after if after is None else after,
                        run=MOVED,
                        nudges=old.nudges + new.nudges,
                        nudged_at=max(old.nudged_at, new.nudged_at),
                    )
                )
                self.put(Standing(former_id))
            self._on_change(former_id)

    def _of_this_run(self, session: Session) -> Standing:
        standing = self.standing(session.session_id)
        return standing._replace(run=run_of(session) or standing.run)

    def _count_supervised(self) -> None:
        self.supervised = frozenset(
            key
            for key, standing in self._standings.items()
            if standing.auto_continue and standing.deregistered_after is None
        )

    def _agent(self, session: Session, now: float) -> Agent:
        session_id, process = session.session_id, session.process
        started_at = (process.opened_at or process.started_at) if process else None
        # A Codex process holds many threads, and does not say when it opened each.
        opened_at = None if process and process.opened_at else self._open.get(session_id)
        last_seen = max(filter(None, (session.typed_at, started_at, opened_at)), default=None)
        active = last_seen is not None and now < last_seen + ACTIVE_S
        auto_continue = bool(self.standing(session_id).auto_continue)
        return Agent(session, last_seen, active, auto_continue, self.nudges(session_id))


def agent_row(agent: Agent) -> Json:
    return {
        "name": agent.session.name,
        "sessionId": agent.session.session_id,
        "provider": agent.session.client,
        "lastSeen": iso(agent.last_seen),
        "presence": "active" if agent.active else "idle",
        "state": agent.session.state,
        "autoContinue": agent.auto_continue,
        "nudges": agent.nudges,
        "title": agent.session.title,
        **usage_fields(agent.session),
    }


def _is_agent(session: Session) -> bool:
    # An id with a lone surrogate could not be stored.
    return (
        not session.machine
        and session.tier is Tier.INTERACTIVE
        and session.session_id.isprintable()
    )


def run_of(session: Session) -> str | None:
    """Names its process, without the system's start time, which moves when the clock is set."""
    if session.live is False:
        return CLOSED
    return f"{session.process.pid} {session.process.opened_at}" if session.process else None


def _after_seeing(standing: Standing, session: Session) -> Standing:
    run = run_of(session)
    if run == CLOSED or (run and standing.run == MOVED):
        return standing._replace(run=run)
    if run and run != standing.run:
        return Standing(standing.session_id, standing.auto_continue, run=run)
    after = standing.deregistered_after
    if after is not None and session.typed_at and session.typed_at > after:
        return standing._replace(deregistered_after=None)
    return standing


def _closes(old: Session, new: Session | None) -> bool:
    # A session that was never asked anything has no transcript, and goes with its process.
    return new.live is False if new else old.path is None


def _outline(session: Session | None) -> object:
    return session and (
        session.state,
        session.live,
        session.process,
        session.turn_started_at,
        session.typed_at,
        session.has_work,
    )
