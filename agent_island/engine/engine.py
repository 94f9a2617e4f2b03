"""The owner of the sessions and the alarm. It lives on one asyncio loop, and never blocks."""

import asyncio
import logging
import math
from collections.abc import Collection, Iterable, Mapping

from agent_island.clients.registry import REMEDIES
from agent_island.core import runaways
from agent_island.core.alarm import Alarm, Signals
from agent_island.core.copies import the_one_that_counts
from agent_island.core.events import RateLimit
from agent_island.core.json_events import warning_event, wire_events
from agent_island.core.memory import Note, Recollection
from agent_island.core.names import find
from agent_island.core.queue import next_to_open
from agent_island.core.ring_rules import Conditions, Decision, style_of
from agent_island.core.roster import Roster
from agent_island.core.session import Rule, Session, Tier
from agent_island.core.settings import Settings
from agent_island.core.sighting import HomeKey, Report
from agent_island.core.snapshot import Snapshot
from agent_island.core.verdict import Status
from agent_island.core.why import explanation
from agent_island.core.wire import Json
from agent_island.engine.presence import Look, Presence, look_at_desktop
from agent_island.engine.warning_watch import Meter, WarningWatch
from agent_island.loop.clock import Clock
from agent_island.loop.listeners import Listeners

log = logging.getLogger(__name__)

HEARTBEAT_S = 2.0
SLEEP_GAP_S = 20.0  # Between two heartbeats
SHORTEST_TIMER_S = 0.002  # Qt wakes a little early
# Anything further off is left to the heartbeat, as qasync keeps cancelled timers until due.
LONGEST_TIMER_S = 5.0

Changes = Mapping[str, Session | None]


class Engine:
    """A change is told to the listeners on the loop's next turn, and a person's action at once."""

    def __init__(
        self, settings: Settings, clock: Clock | None = None, look: Look = look_at_desktop
    ) -> None:
        self.clock = clock or Clock()
        self.snapshot = Snapshot(settings=settings)
        self._events: Listeners[Json] = Listeners()
        self._snapshots: Listeners[Snapshot] = Listeners()
        self._changes: Listeners[Changes] = Listeners()
        self._acknowledgements: Listeners[Session] = Listeners()
        self._new_problems: Listeners[str] = Listeners()
        self._warning_changes: Listeners[runaways.Changes] = Listeners()
        self.on_warnings_changed = self._warning_changes.add
        self.on_event, self.publish = self._events.add, self._events.tell
        self.on_problem = self._new_problems.add
        self.on_snapshot = self._snapshots.add
        self.on_sessions_changed = self._changes.add
        self.on_acknowledged = self._acknowledgements.add

        self._settings, self._ready = settings, False
        self._roster, self._alarm = Roster(settings, REMEDIES), Alarm()
        self._presence = Presence(look, self._step_soon)
        self._elsewhere: dict[str, dict[str, Session]] = {}
        self._changed_elsewhere: set[str] = set()
        self._supervised: frozenset[str] = frozenset()
        self._problems: dict[str, str] = {}
        self._warnings = WarningWatch()
        self._snoozed_until: float | None = None  # By the wall clock, for the views
        self._own_snoozes: dict[str, float] = {}  # The same, by session
        self._opened: dict[str, int] = {}  # For `next_to_open`
        self._timer: asyncio.Handle | None = None
        self._step_is_queued = self._stepping = self._closed = self._has_timer = False
        self._beat_at: float | None = None  # The last heartbeat
        self._roster_due: float | None = None  # By the wall clock
        self._alarm_due: float | None = None  # By the steady clock

    def take(self, report: Report) -> None:
        for sighting in report.seen:
            self._roster.see(sighting)
            for limit, at in sighting.digest.limits:
                self.take_limit(sighting.client, limit, at)
        for session_id in report.lost:
            self._roster.lose(report.home, session_id)
        self._step_soon()

    def take_limit(self, client_id: str, limit: RateLimit, at: float) -> None:
        if self._warnings.take_limit(Meter(client_id, limit, at)):
            self._step_soon()

    def set_limits_of(self, remote: str, meters: Iterable[Meter]) -> None:
        self._warnings.set_limits_of(remote, meters)
        self._step_soon()

    @property
    def meters(self) -> list[Meter]:
        return self._warnings.meters

    def lose_home(self, home: HomeKey) -> None:
        self._roster.lose_home(home)
        self._step_soon()

    def recall(self, recollection: Recollection) -> None:
        """Take up what an earlier run knew. Call it before any session is reported."""
        self._alarm.recollection = recollection

    def recall_episodes(self, episodes: Iterable[runaways.Episode]) -> None:
        self._warnings.runaways.episodes = tuple(episodes)

    @property
    def notes(self) -> Collection[Note]:
        """What has been decided for the latest waits of this run."""
        return self._alarm.decisions.notes.values()

    def mark_ready(self) -> None:
        self._ready = True
        self._step_soon()

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._roster.configure(settings)
        self.step()

    def report_status(self, session_id: str, source: str, status: Status | None) -> None:
        self._roster.report(session_id, source, status)
        self._step_soon()

    def has_status(self, session_id: str, source: str) -> bool:
        return self._roster.has_status(session_id, source)

    def call_person(self, session_id: str, message: str) -> None:
        self._roster.call_person(session_id, message, self.clock.wall())
        self.step()

    def set_progress(self, session_id: str, progress: tuple[int, int] | None) -> None:
        self._roster.set_progress(session_id, progress)
        self._step_soon()

    def set_linked(self, session_id: str, is_linked: bool) -> None:
        self._roster.set_linked(session_id, is_linked)
        self._step_soon()

    def set_elsewhere(self, machine_id: str, sessions: Iterable[Session]) -> None:
        """All the sessions of one peer or remote."""
        old, new = self._elsewhere.pop(machine_id, {}), {one.session_id: one for one in sessions}
        if new:
            self._elsewhere[machine_id] = new
        self._changed_elsewhere.update(key for key in old | new if old.get(key) is not new.get(key))
        self._step_soon()

    def set_problem(self, topic: str, text: str | None) -> None:
        """Tell the person what is wrong and what to do, until it is set to None."""
        if self._problems.pop(topic, None) != text:
            self._step_soon()
        if text:
            self._problems[topic] = text

    def supervise(self, session_ids: Collection[str]) -> None:
        """The sessions whose finished turns are held for a supervisor."""
        self._supervised = frozenset(session_ids)
        self._step_soon()

    def release(self, session_id: str) -> None:
        self._alarm.release(session_id)
        self.step()

    def acknowledge(self, *session_ids: str) -> None:
        for session_id in session_ids:
            self._alarm.acknowledge(session_id, self.clock.steady())
        self.step()

    def open(self, session: Session) -> None:
        """The person is on their way there. A peer's session waits on until they act."""
        self._opened[session.session_id] = max(self._opened.values(), default=0) + 1
        self._alarm.lower()
        self._warnings.runaways.answer((session.session_id, rule) for rule in Rule)
        self.acknowledge(*[] if session.peer else [session.session_id])

    def is_acknowledged(self, session_id: str) -> bool:
        return session_id in self._alarm.acknowledged

    def is_attended(self, session_id: str) -> bool:
        return self._alarm.is_attended(session_id, self._conditions(), self.clock.steady())

    def dismiss(self) -> None:
        self.acknowledge(*(session.session_id for session in self._alarm.queue()))

    def dismiss_one(self, session_id: str) -> None:
        self._alarm.dismiss(session_id, self.clock.steady())
        self.step()

    def answer_notices(self, subjects: Iterable[runaways.Subject]) -> None:
        self._warnings.runaways.answer(subjects)
        self.step()

    def snooze(self, seconds: float | None) -> None:
        self._alarm.snooze(None if seconds is None else self.clock.steady() + seconds)
        self._snoozed_until = None if seconds is None else self.clock.wall() + seconds
        self.step()

    def snooze_one(self, session_id: str, seconds: float) -> None:
        self._alarm.snooze_one(session_id, self.clock.steady() + seconds)
        self._own_snoozes[session_id] = self.clock.wall() + seconds
        self.step()

    def find(self, name: str) -> Session:
        return find(self.snapshot.sessions.values(), name)

    def next_to_open(self) -> Session:
        return next_to_open(self.snapshot, self._opened)

    def why(self, session_id: str) -> Json:
        decision = self._alarm.decisions.latest.get(session_id)
        return explanation(self.find(session_id), decision, self.clock.wall())

    def is_overdue(self) -> bool:
        """Whether to `step`: for a deadline that nears, after sleep, or when the clock is set.

        Ask it every HEARTBEAT_S, from any thread.
        """
        now = self.clock.steady()
        if self._has_slept(now):
            return True
        self._beat_at = now
        delay_s = self._delay_s(now)
        return delay_s <= (0 if self._has_timer else HEARTBEAT_S)

    def close(self) -> None:
        self._closed = True
        self._presence.close()
        if self._timer:
            self._timer.cancel()

    def step(self) -> None:
        """Bring everything up to date, and tell the listeners."""
        if self._stepping or self._closed:
            self._step_soon()
            return
        if self._timer:
            self._timer.cancel()
        self._stepping, self._step_is_queued = True, False
        try:
            self._advance()
        finally:
            self._stepping = False
        if not self._step_is_queued:
            self._set_timer()

    def _step_soon(self) -> None:
        if not (self._step_is_queued or self._closed):
            if self._timer:
                self._timer.cancel()
            self._step_is_queued, self._timer = (
                True,
                asyncio.get_running_loop().call_soon(self.step),
            )

    def _set_timer(self) -> None:
        delay_s = self._delay_s(self.clock.steady())
        self._has_timer = delay_s <= LONGEST_TIMER_S
        if self._has_timer:
            delay_s = max(delay_s, SHORTEST_TIMER_S)
            self._timer = asyncio.get_running_loop().call_later(delay_s, self.step)

    def _delay_s(self, now: float) -> float:
        dues = (
            (self._alarm_due, now),
            (self._presence.due, now),
            (self._roster_due, self.clock.wall()),
        )
        return min((at - current for at, current in dues if at is not None), default=math.inf)

    def _has_slept(self, now: float) -> bool:
        return self._beat_at is not None and now - self._beat_at > SLEEP_GAP_S

    def _conditions(self) -> Conditions:
        presence = self._presence
        return Conditions(
            self._settings,
            self.clock.minute_of_day(),
            presence.system_quiet,
            presence.looking_at,
            presence.reading,
            presence.checking,
            self._supervised,
        )

    def _advance(self) -> None:
        old, now = self.snapshot, self.clock.steady()
        if self._has_slept(now):
            self._alarm.woke(now)
            self._beat_at = now
        changed = self._changed_sessions()
        sessions = old.sessions
        if changed:
            sessions = {key: one for key, one in {**sessions, **changed}.items() if one}
        conditions = self._conditions()
        for session_id, session in changed.items():
            if session:
                self._alarm.update(session, conditions, now)
            else:
                self._alarm.forget(session_id)
                self._opened.pop(session_id, None)
        alarm, watch, wall = self._alarm, self._warnings, self.clock.wall()
        watch.see(changed)
        warned = watch.step(sessions.values(), self._settings, wall) if self._ready else None
        dues = self._roster.next_change(), watch.next_reset(wall)
        self._roster_due = min(filter(None, dues), default=None)
        self._presence.attend(
            alarm.undecided(), alarm.announced(), sessions.values(), now, notices=watch.held
        )
        conditions = self._conditions()
        signals = alarm.step(conditions, now)
        self._alarm_due = alarm.next_step(conditions, now)
        self._own_snoozes = {key: self._own_snoozes[key] for key in alarm.own_snoozes}
        problems = filter(None, (*self._problems.values(), self._presence.problem))
        ringing = tuple(alarm.ringing())
        self.snapshot = Snapshot(
            sessions=sessions,
            queue=tuple(alarm.queue()),
            acknowledged=alarm.acknowledged,
            alarm=ringing,
            style=style_of(ringing, conditions),
            rings=alarm.rings,
            chimes=alarm.chimes,
            own_snoozes=dict(self._own_snoozes),
            snoozed_until=None if self._alarm.snoozed_until is None else self._snoozed_until,
            limits=watch.limits,
            notices=watch.notices(conditions, is_snoozed=alarm.snoozed_until is not None),
            episodes=watch.runaways.episodes,
            settings=self._settings,
            problems=tuple(sorted(problems)),
            ready=self._ready,
        )
        self._tell(old, changed, signals)
        if warned and any(warned):
            for excess in warned.told:
                self.publish(warning_event(excess))
            self._warning_changes.tell(warned)

    def _changed_sessions(self) -> Changes:
        touched = [*self._roster.refresh(self.clock.wall()), *self._changed_elsewhere]
        self._changed_elsewhere = set()
        while self._roster.failures:
            context = {
                "message": "Judging a session failed",
                "exception": self._roster.failures.pop(),
            }
            asyncio.get_running_loop().call_exception_handler(context)
        sources = self._roster.sessions, *self._elsewhere.values()
        latest = {
            key: the_one_that_counts([one[key] for one in sources if key in one]) for key in touched
        }
        return {key: one for key, one in latest.items() if one != self.snapshot.sessions.get(key)}

    def _tell(self, old: Snapshot, changed: Changes, signals: Signals) -> None:
        new = self.snapshot
        for event in wire_events(old, new, changed, signals) if self._events else ():
            self.publish(event)
        if changed:
            self._changes.tell(changed)
        for session, decision in signals.decided:
            _log_decision(session, decision)
        for session in signals.acknowledged:
            self._roster.acknowledge(session)
            self._step_soon()
            self._acknowledgements.tell(session)
        for problem in sorted(set(new.problems) - set(old.problems)):
            self._new_problems.tell(problem)
        if changed or new != old:
            self._snapshots.tell(new)


def _log_decision(session: Session, decision: Decision) -> None:
    """Old waits of subagents and automation are left out: a start can find thousands."""
    wait = session.wait
    if wait and (session.tier is Tier.INTERACTIVE or not wait.replayed):
        log.info("%s, %s: %s (%s)", session.name, wait.reason, decision.ruling, decision.rule)
