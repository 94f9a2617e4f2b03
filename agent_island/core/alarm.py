"""The alarm: which waits are in it, and when it rings and clears.

Its `now` is a steady clock, which setting the time of day does not move.

- Each wait settles briefly, so that a queued prompt withdraws it and a burst rings once.
- It is announced once, and then rings, is held, or only marks the tray: see `ring_rules.py`.
- A wait that rang is in the queue until the person dismisses, opens, visits or answers it.
- One that blocks its agent stays in the queue until it is answered.
- One that goes out of sight and comes back is the same wait, and is where it was.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from agent_island.core.decisions import Decisions, before_restart, with_note
from agent_island.core.memory import Recollection
from agent_island.core.ring_rules import Conditions, Decision, Ruling, keeps_quiet, never_rings
from agent_island.core.session import Ask, Reason, Session, Wait, by_need
from agent_island.core.tracked import ANNOUNCED, SEEN, UNSEEN, Stage, TrackedWait

SETTLE_S = 0.22  # After the newest wait of a burst
LONGEST_SETTLE_S = 0.42  # After its first
SHORTEST_SETTLE_S = 0.15  # For any one wait
RECHECK_HELD_S = 1.0
SUPERVISOR_HOLD_S = 60.0
CATCH_UP_S = 3.0  # After sleep, for the watchers and the peers
MAX_PAST_KEYS = 2_000

_STAGES = {
    Ruling.HELD: Stage.HELD,
    Ruling.MARKED: Stage.MARKED,
    Ruling.SEEN: Stage.ACKNOWLEDGED,
    Ruling.SILENT: Stage.SILENT,
}


@dataclass(frozen=True, slots=True)
class Signals:
    """What one step of the alarm has to tell."""

    announced: tuple[TrackedWait, ...] = ()
    rang: bool = False
    cleared: bool = False
    acknowledged: tuple[Session, ...] = ()
    decided: tuple[tuple[Session, Decision], ...] = ()


class _Past(NamedTuple):
    """What is kept of a wait, under each of its keys."""

    stage: Stage
    question_id: str | None


class Alarm:
    def __init__(self) -> None:
        self.rings = 0
        self.chimes = 0  # At each ring, and when the first request joins an alarm
        self.snoozed_until: float | None = None
        self.own_snoozes: dict[str, float] = {}  # By the session. Each ends with its wait too
        self.acknowledged: frozenset[str] = frozenset()  # The ids of sessions
        self.decisions = Decisions()
        self.recollection = Recollection()
        self._entries: dict[str, TrackedWait] = {}
        self._active: dict[str, TrackedWait] = {}  # Those that can still change stage
        self._past: dict[tuple[str, str], _Past] = {}
        self._just_acknowledged: list[Session] = []
        self._is_up = False
        self._quiet_until = float("-inf")
        self._attended_at = float("-inf")  # The last ring or acknowledgement

    def ringing(self) -> list[Session]:
        """The sessions in the alarm, the newest first."""
        return [entry.session for entry in reversed(self._in(Stage.RINGING))]

    def queue(self) -> list[Session]:
        """The sessions that count in the tray, by need."""
        blocked = (entry for entry in self._in(Stage.ACKNOWLEDGED) if entry.session.is_blocked)
        return sorted((entry.session for entry in (*self._in(*UNSEEN), *blocked)), key=by_need)

    def undecided(self) -> list[Session]:
        """The sessions whose next step depends on where the person is."""
        return [entry.session for entry in self._in(Stage.SETTLING, Stage.HELD)]

    def announced(self) -> list[Session]:
        """The sessions that the person has been told of, and may go to by hand."""
        return [entry.session for entry in self._in(*ANNOUNCED)]

    def is_attended(self, session_id: str, conditions: Conditions, now: float) -> bool:
        """Whether its wait still settles, or is held for somebody who is seeing to it."""
        entry = self._entries.get(session_id)
        if entry and entry.stage is Stage.HELD:
            return session_id in conditions.looking_at or _awaits_supervisor(entry, conditions, now)
        return entry is not None and entry.stage is Stage.SETTLING

    def update(self, session: Session, conditions: Conditions, now: float) -> None:
        session_id = session.session_id
        if session.wait and self.recollection.is_owed(session, session.wait):
            session = replace(session, wait=replace(session.wait, replayed=False))
        entry, wait = self._entries.get(session_id), session.wait
        same = entry if entry and wait and entry.wait.keys & wait.keys else None
        if same and wait and _is_next_request(_question_id(same.wait), wait):
            same = None
        if same and wait and session.needs_person and not self._was_misjudged(same, session):
            self._remember(same)
            same.session, same.wait = session, wait
            return
        if entry:
            self._drop(entry, session)
        if wait and not session.needs_person and not entry:
            self._note_closed(session, wait)
        if wait and session.needs_person:
            self._add(TrackedWait(session, wait, now), conditions, is_new=same is not None)

    def forget(self, session_id: str) -> None:
        if entry := self._entries.get(session_id):
            self._drop(entry)
        self.decisions.latest.pop(session_id, None)

    def acknowledge(self, session_id: str, now: float) -> None:
        entry = self._entries.get(session_id)
        if entry and entry.stage not in SEEN:
            if entry.stage is Stage.SETTLING:
                self.decisions.record(entry, Decision(Ruling.SEEN, "you attended to it at once"))
            self._move(entry, Stage.GIVEN_UP if entry.stage is Stage.SILENT else Stage.ACKNOWLEDGED)
            self._attended_at = now

    def dismiss(self, session_id: str, now: float) -> None:
        """This one alone. If it is not known to be open, no answer may ever take it out."""
        self.acknowledge(session_id, now)
        entry = self._active.get(session_id)
        if entry and (entry.session.live is None or not entry.session.is_reachable):
            self._move(entry, Stage.GIVEN_UP)

    def lower(self) -> None:
        for entry in self._in(Stage.RINGING):
            entry.stage = Stage.LOWERED

    def release(self, session_id: str) -> None:
        """Stop holding this session's turn for its supervisor."""
        if entry := self._active.get(session_id):
            entry.released = True

    def snooze(self, until: float | None) -> None:
        self.snoozed_until = until
        if until is not None:
            self._hold(Stage.RINGING, Stage.LOWERED)

    def snooze_one(self, session_id: str, until: float) -> None:
        """It rings again afterwards, also if it has been acknowledged."""
        self.own_snoozes[session_id] = until
        if (entry := self._active.get(session_id)) and entry.stage is not Stage.SETTLING:
            self._move(entry, Stage.HELD)

    def woke(self, now: float) -> None:
        self._quiet_until = now + CATCH_UP_S
        self._hold(Stage.RINGING, Stage.LOWERED)

    def step(self, conditions: Conditions, now: float) -> Signals:
        if self.snoozed_until is not None and now >= self.snoozed_until:
            self.snoozed_until = None
        self.own_snoozes = {key: until for key, until in self.own_snoozes.items() if now < until}
        for session_id in conditions.looking_at:
            if (entry := self._active.get(session_id)) and entry.stage in ANNOUNCED:
                self.decisions.record(entry, Decision(Ruling.SEEN, "you went to its pane"))
                self.acknowledge(session_id, now)
        was_up = self._is_up and bool(self._in(Stage.RINGING))
        had_request = self._rings_for_request()
        reminding = (remind_at := self._remind_at(conditions)) is not None and now >= remind_at
        if reminding:
            self._attended_at = now
            for entry in self._to_remind():
                self._move(entry, Stage.HELD)
        settled = self._settled(conditions, now)
        ringing = False
        for entry in [*self._in(Stage.HELD), *settled]:
            ringing |= self._judge(entry, conditions, now)
        for entry in self._in(Stage.RINGING, Stage.LOWERED):
            self._reconsider(entry, conditions, joins=ringing)

        is_up = bool(self._in(Stage.RINGING))
        rang = ringing and (reminding or not was_up)
        cleared = self._is_up and not (was_up and is_up)
        self._is_up = is_up
        if rang:
            self.rings, self._attended_at = self.rings + 1, now
        if rang or (self._rings_for_request() and not had_request):
            self.chimes += 1
        announced = tuple(entry for entry in settled if entry.stage is not Stage.SILENT)
        acknowledged, self._just_acknowledged = tuple(self._just_acknowledged), []
        return Signals(announced, rang, cleared, acknowledged, self.decisions.take_new())

    def next_step(self, conditions: Conditions, now: float) -> float | None:
        held = now + RECHECK_HELD_S if self._in(Stage.HELD) else None
        times = (
            self._settles_at(conditions),
            held,
            self.snoozed_until,
            self._remind_at(conditions),
        )
        return min((at for at in times if at is not None), default=None)

    def _add(self, entry: TrackedWait, conditions: Conditions, *, is_new: bool) -> None:
        session, wait, session_id = entry.session, entry.wait, entry.session.session_id
        self._entries[session_id] = entry
        earlier = filter(None, (self._past.get((session_id, key)) for key in wait.keys))
        stages = (one.stage for one in earlier if not _is_next_request(one.question_id, wait))
        known = None if is_new else next(stages, None)
        note = self.recollection.note_on(session_id, wait)
        if known is Stage.PASSED:  # Only the person's own doing answers it
            self._move(entry, Stage.HELD if wait.is_left else Stage.SILENT)
        elif known:
            # It rang and nobody answered, so it rings again unless something now holds it back.
            is_down = known is Stage.RINGING and not self._is_up
            self._move(entry, Stage.HELD if is_down else known)
        elif note and (note.given_up or (note.acknowledged and self.recollection.carries_on)):
            self._move(entry, Stage.GIVEN_UP if note.given_up else Stage.ACKNOWLEDGED)
            self.decisions.explain(session, wait, before_restart(note))
        elif decision := never_rings(session, wait, conditions.settings):
            self._decide(entry, with_note(decision, note))
        else:
            self._move(entry, Stage.SETTLING)

    def _was_misjudged(self, entry: TrackedWait, session: Session) -> bool:
        """It passed for history before its session was proven live."""
        is_owed = self.recollection.is_owed(session, entry.wait)
        return is_owed and entry.stage not in SEEN

    def _note_closed(self, session: Session, wait: Wait) -> None:
        closed = Decision(Ruling.SILENT, "the session is closed")
        if wait.replayed:
            if session.session_id not in self.decisions.latest:
                note = self.recollection.note_on(session.session_id, wait)
                self.decisions.explain(session, wait, with_note(closed, note))
        elif not any((session.session_id, key) in self._past for key in wait.keys):
            entry = TrackedWait(session, wait, 0.0, Stage.SILENT)
            self.decisions.record(entry, closed)
            self._remember(entry)

    def _rings_for_request(self) -> bool:
        return any(entry.wait.reason is Reason.NEEDS_INPUT for entry in self._in(Stage.RINGING))

    def _in(self, *stages: Stage) -> list[TrackedWait]:
        found = (entry for entry in self._active.values() if entry.stage in stages)
        return sorted(found, key=lambda entry: (entry.wait.since, entry.seen_at))

    def _move(self, entry: TrackedWait, stage: Stage) -> None:
        entry.stage, session_id = stage, entry.session.session_id
        self._set_acknowledged(session_id, stage in SEEN)
        if stage in SEEN:
            self._just_acknowledged.append(entry.session)
            self.decisions.keep_note(entry)
        may_block = stage is Stage.ACKNOWLEDGED and entry.wait.blocks
        if stage in (*SEEN, Stage.SILENT) and not may_block:
            self._active.pop(session_id, None)
        else:
            self._active[session_id] = entry

    def _set_acknowledged(self, session_id: str, is_so: bool) -> None:
        if is_so != (session_id in self.acknowledged):
            self.acknowledged ^= {session_id}

    def _hold(self, *stages: Stage) -> None:
        for entry in self._in(*stages):
            entry.stage = Stage.HELD

    def _decide(self, entry: TrackedWait, decision: Decision) -> None:
        self.decisions.record(entry, decision)
        self._move(entry, _STAGES.get(decision.ruling, Stage.RINGING))

    def _drop(self, entry: TrackedWait, now_as: Session | None = None) -> None:
        """`now_as` is the session as it is now, unless it is out of sight."""
        session_id = entry.session.session_id
        del self._entries[session_id]
        self._active.pop(session_id, None)
        self._set_acknowledged(session_id, False)
        if now_as and now_as.is_reachable:
            self.own_snoozes.pop(session_id, None)
        if entry.stage is Stage.SETTLING:
            self.decisions.record(entry, Decision(Ruling.SILENT, "it went on or closed at once"))
        if now_as and now_as.is_reachable and not entry.wait.blocks:
            if now_as.live is False or now_as.wait:
                entry.stage = Stage.SILENT  # It is closed, or rings for something newer
            elif entry.stage in UNSEEN:
                entry.stage = Stage.PASSED
        self._remember(entry)

    def _remember(self, entry: TrackedWait) -> None:
        """A wait that goes and comes back, as with a rewritten file or a peer, is the same wait."""
        if entry.stage is not Stage.SETTLING:
            past = _Past(entry.stage, _question_id(entry.wait))
            for key in entry.wait.keys:
                self._past[entry.session.session_id, key] = past
        while len(self._past) > MAX_PAST_KEYS:
            del self._past[next(iter(self._past))]

    def _settles_at(self, conditions: Conditions) -> float | None:
        times = [entry.seen_at for entry in self._in(Stage.SETTLING)]
        settle_s = LONGEST_SETTLE_S if conditions.checking else SETTLE_S
        return min(max(times) + settle_s, min(times) + LONGEST_SETTLE_S) if times else None

    def _settled(self, conditions: Conditions, now: float) -> list[TrackedWait]:
        if (at := self._settles_at(conditions)) is None or now < at:
            return []
        return [e for e in self._in(Stage.SETTLING) if now >= e.seen_at + SHORTEST_SETTLE_S]

    def _judge(self, entry: TrackedWait, conditions: Conditions, now: float) -> bool:
        session, wait = entry.session, entry.wait
        decision = (
            never_rings(session, wait, conditions.settings)
            or keeps_quiet(session, wait, conditions)
            or self._delay(entry, conditions, now)
            or Decision(Ruling.RANG, "it waits for you, and no rule holds it back")
        )
        self._decide(entry, decision)
        return decision.ruling is Ruling.RANG

    def _delay(self, entry: TrackedWait, conditions: Conditions, now: float) -> Decision | None:
        if self.snoozed_until is not None:
            return Decision(Ruling.HELD, "the alarm is snoozed")
        if entry.session.session_id in self.own_snoozes:
            return Decision(Ruling.HELD, "this session is snoozed")
        if now < self._quiet_until:
            return Decision(Ruling.HELD, "the machine has just woken")
        if _awaits_supervisor(entry, conditions, now):
            return Decision(Ruling.HELD, f"its supervisor has {SUPERVISOR_HOLD_S:.0f} s to answer")
        return None

    def _reconsider(self, entry: TrackedWait, conditions: Conditions, *, joins: bool) -> None:
        """A change of the settings also applies to what has already rung."""
        settings = conditions.settings
        decision = never_rings(entry.session, entry.wait, settings) or keeps_quiet(
            entry.session, entry.wait, Conditions(settings, conditions.minute_of_day)
        )
        if decision and decision.ruling is not Ruling.HELD and not entry.wait.replayed:
            self._decide(entry, decision)
        elif joins:
            entry.stage = Stage.RINGING

    def _to_remind(self) -> list[TrackedWait]:
        """What is unanswered, and requests that were dismissed but still block their agent."""
        return [
            entry
            for entry in self._entries.values()
            if entry.stage in (Stage.RINGING, Stage.LOWERED)
            or (entry.stage is Stage.ACKNOWLEDGED and entry.wait.reason is Reason.NEEDS_INPUT)
        ]

    def _remind_at(self, conditions: Conditions) -> float | None:
        minutes = conditions.settings.remind_minutes
        return self._attended_at + minutes * 60 if minutes and self._to_remind() else None


def _awaits_supervisor(entry: TrackedWait, conditions: Conditions, now: float) -> bool:
    supervised = entry.session.session_id in conditions.supervised and not entry.released
    finished = entry.wait.reason is Reason.TURN_FINISHED
    return supervised and finished and now < entry.seen_at + SUPERVISOR_HOLD_S


def _question_id(wait: Wait) -> str | None:
    return wait.call_id if wait.ask in (Ask.QUESTION, Ask.PLAN) else None


def _is_next_request(question_id: str | None, new: Wait) -> bool:
    """A status can be read ahead of the transcript, and so share a wait with an answered question.

    That shows once the question has gone and something is still asked.
    """
    asks_another = new.call_id is not None or new.ask is Ask.APPROVAL
    return question_id is not None and new.call_id != question_id and asks_another
