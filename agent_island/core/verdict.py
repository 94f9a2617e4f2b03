"""A session's state: its latest turn, weighed against the live client and the clock.

- `waiting` beats the transcript, and so does a dialog that holds up an open turn.
- `idle`, written during an open turn, ends it. It has finished if the model produced anything.
- `busy` holds back an unconfirmed end. It reopens a confirmed one only if it began after that.
- A turn whose process is gone is over.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from agent_island.core.previews import preview
from agent_island.core.session import Ask, Origin, Reason, State, Wait
from agent_island.core.turn import Ending, Pending, Phase, Turn
from agent_island.core.waits import OldWaits, ending_wait, request_wait

# The client flushes its transcript after it writes its status.
TRANSCRIPT_LAG_S = 0.5
# How far apart a record and the status that goes with it can be stamped, in either order.
STAMP_SLACK_S = 1.0
# For a transcript to appear, before the status alone is believed.
UNRECORDED_WAIT_S = 1.5
DIALOG_WAIT_S = 3.0
CRASH_TEXT = "Stopped unexpectedly"


class Activity(Enum):
    BUSY = auto()
    WAITING = auto()
    IDLE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Status:
    """What the running client says of itself."""

    activity: Activity
    since: float
    evidence: str
    ask: Ask | None = None
    text: str | None = None  # What is asked
    replayed: bool = False  # It was there before we looked
    lapses: bool = False  # Nothing will withdraw it, so later activity in the transcript does
    is_fallback: bool = False  # It counts only while no other source is in touch with the client
    from_supervisor: bool = False  # As in `Wait`
    key: str | None = None  # Names the request, where the client does; else `since` does
    began: float | None = None  # The start of the work that it is at, or has just ended
    prompted_at: float | None = None  # When the model was last given a prompt
    after: "Status | None" = None  # The idle status that came just before this busy one
    dialog_since: float | None = None  # A menu or a dialog is open on top of the activity
    code: str | None = None  # The client's own word for it, which tells a repeat from a change
    about_a_call: bool = True  # The request is for one of the open tool calls
    for_family: bool = False  # It speaks for its subagents too
    runs_shell: bool = False  # As in `Session`


class Death(NamedTuple):
    """A client that we saw running ended without tidying up."""

    at: float
    status: Status | None  # The last that it gave
    maybe_quit: bool  # Closing its terminal would have looked the same


class Verdict(NamedTuple):
    state: State
    evidence: str
    wait: Wait | None = None
    expires_at: float | None = None  # When time alone would change it


class Facts(NamedTuple):
    """All that a turn is judged by, besides itself."""

    now: float
    live: bool | None = None
    status: Status | None = None
    old_waits: OldWaits = OldWaits()
    reopened_at: float | None = None  # When its process began, if an earlier one may have died
    recorded_at: float | None = None  # The time of the transcript's latest record, of any kind
    family_rests_since: float | None = None  # For a subagent: nothing in its session ran then
    death: Death | None = None
    acknowledged: frozenset[str] = frozenset()  # The keys of the last wait that the person saw


def strongest(
    turn: Turn, begun_at: float | None, statuses: Iterable[Status | None]
) -> Status | None:
    """The status that counts: one that waits, or else the first of those that still hold.

    `begun_at` is when the transcript was begun.
    """
    active_at = turn.active_at or begun_at or 0.0  # A rewind begins a new one
    given = list(filter(None, statuses))
    is_in_touch = any(not status.lapses for status in given)
    current = [
        status
        for status in given
        if not (status.is_fallback and is_in_touch)
        if not (status.lapses and _has_gone_on(turn, active_at, status.since))
    ]
    return max(current, key=lambda s: s.activity is Activity.WAITING, default=None)


def _has_gone_on(turn: Turn, active_at: float, asked_at: float) -> bool:
    """The result of another call, which ran beside the one that asks, answers nothing."""
    return active_at > asked_at and all(call.at > asked_at for call in turn.calls)


def judge(turn: Turn, facts: Facts) -> Verdict:
    if facts.live is False:
        crash = _crash(turn, facts.death, facts) if facts.death else None
        return crash or _judge_turn(turn, facts._replace(status=None))
    if (status := facts.status) and status.activity is Activity.WAITING:
        return Verdict(State.NEEDS_INPUT, status.evidence, _status_wait(turn, status))
    if status and status.dialog_since and _is_under_way(turn, status):
        return _judge_dialog(turn, status.dialog_since, facts)
    verdict = _with_left(_judge_turn(turn, facts), turn, facts)
    after = (turn.active_at or 0.0) + STAMP_SLACK_S
    if status and status.began and status.began > after and not turn.held_by:
        return _judge_unrecorded(turn, status, status.began, verdict, facts)
    return verdict


def _judge_turn(turn: Turn, facts: Facts) -> Verdict:
    if turn.phase is Phase.IDLE:
        return Verdict(State.IDLE, turn.evidence)
    if turn.phase is Phase.FAILED and turn.ending:
        return Verdict(State.ERROR, turn.evidence, ending_wait(turn, turn.ending, facts.old_waits))

    active_at, rest = turn.active_at or 0.0, _rest(turn, facts.status)
    gone = facts.live is False or (facts.reopened_at or 0.0) > active_at
    if turn.ending and not turn.held_by:
        return _judge_ending(turn, turn.ending, facts, over=gone or bool(rest))
    if gone:
        return Verdict(State.IDLE, f"its process ended after {turn.evidence}")
    if (facts.family_rests_since or 0.0) > active_at:
        return Verdict(State.IDLE, f"its session came to rest after {turn.evidence}")
    if not rest:
        return _judge_open(turn, facts.old_waits)
    if facts.now < (flushed_at := max(rest.since, active_at) + TRANSCRIPT_LAG_S):
        return Verdict(State.WORKING, turn.evidence, expires_at=flushed_at)
    # A resume closes the calls that a crash left open, which is no work of the model's.
    has_worked = turn.output_at and turn.output_at >= (facts.reopened_at or 0.0)
    if turn.ending or (has_worked and not turn.marked):
        ending = turn.ending or Ending(f"output {turn.output_at}", active_at, certain=False)
        return _finished(
            turn._replace(evidence=f"{rest.evidence} after {turn.evidence}"), ending, facts
        )
    return Verdict(State.IDLE, f"{rest.evidence}, with no reply in the transcript")


def _rest(turn: Turn, status: Status | None) -> Status | None:
    """The status, if it says that this turn is over."""
    if status and status.after and not turn.prompt_queued:
        # The next turn's first line has yet to be written.
        return status.after if status.after.since >= (turn.active_at or 0.0) else None
    if not status or status.activity is not Activity.IDLE:
        return None
    earliest = max(turn.started_at or 0.0, (turn.active_at or 0.0) - STAMP_SLACK_S)
    return status if status.since >= earliest else None


def _judge_ending(turn: Turn, ending: Ending, facts: Facts, *, over: bool) -> Verdict:
    if not over:
        if facts.status and facts.status.activity is Activity.BUSY and not ending.certain:
            return Verdict(State.WORKING, f"{turn.evidence}, but the client is still busy")
        if ending.grace_s and facts.now < ending.at + ending.grace_s:
            evidence = f"{turn.evidence}, which more may follow"
            return Verdict(State.WORKING, evidence, expires_at=ending.at + ending.grace_s)
    return _finished(turn, ending, facts)


def _finished(turn: Turn, ending: Ending, facts: Facts) -> Verdict:
    plan = turn.proposal if turn.proposal and turn.proposal.ask is Ask.PLAN else None
    if plan and plan.key in facts.acknowledged:  # Declining it in the menu writes nothing
        return Verdict(State.YOUR_TURN, f"{turn.evidence} after a plan, which you have seen")
    if plan:
        wait = replace(request_wait(turn, plan, facts.old_waits), ends_when_seen=True)
        return Verdict(State.NEEDS_INPUT, f"{turn.evidence} after a plan", wait)
    state = State.ERROR if turn.failed_task else State.YOUR_TURN
    rest = _rest(turn, facts.status)
    if not (rest and _ends_this_turn(rest, turn)):
        return Verdict(state, turn.evidence, ending_wait(turn, ending, facts.old_waits))
    if not ending.certain and rest.began and rest.began <= ending.at + STAMP_SLACK_S:
        ending = ending._replace(at=max(ending.at, rest.since))  # We saw the work go on till then
    wait = ending_wait(turn, ending, facts.old_waits, _status_key(rest))
    return Verdict(state, turn.evidence, wait)


def _ends_this_turn(rest: Status, turn: Turn) -> bool:
    """It may end a later one, which the transcript has yet to show, and must not pass for this."""
    active_at = turn.active_at or 0.0
    if rest.began:
        return rest.began <= active_at
    return not turn.ending or rest.since <= active_at + STAMP_SLACK_S


def _judge_open(turn: Turn, old_waits: OldWaits) -> Verdict:
    if turn.held_by:
        return Verdict(State.WORKING, f"{turn.evidence}, with background work pending")
    if question := _open_question(turn):
        wait = request_wait(turn, question, old_waits)
        return Verdict(State.NEEDS_INPUT, f"an unanswered {question.ask}", wait)
    if turn.proposal and turn.proposal.ask is Ask.QUESTION:
        return Verdict(State.WORKING, turn.evidence, request_wait(turn, turn.proposal, old_waits))
    return Verdict(State.WORKING, turn.evidence)


def _with_left(own: Verdict, turn: Turn, facts: Facts) -> Verdict:
    """A turn that no person began does not take down the alarm for the one before it."""
    left = turn.left
    has_news = own.wait and not (own.state is State.YOUR_TURN and turn.origin.is_routine)
    if not (left and left.ending and (left.failure or turn.origin.is_routine)) or has_news:
        return own
    if left.origin in (Origin.HEADLESS, Origin.LOCAL):
        return own
    wait = ending_wait(left, left.ending, facts.old_waits)
    if wait.replayed or wait.keys & facts.acknowledged:
        return own
    # With this turn's key too, one acknowledgement covers both.
    keys = wait.keys | {turn.ending.key} if own.wait and turn.ending else wait.keys
    return own._replace(wait=replace(wait, keys=keys, is_left=True))


def _is_under_way(turn: Turn, status: Status) -> bool:
    has_ended = turn.held_by or (turn.ending and turn.ending.certain) or _rest(turn, status)
    return turn.phase is Phase.OPEN and not has_ended


def _judge_dialog(turn: Turn, since: float, facts: Facts) -> Verdict:
    """The client has opened this dialog itself: a menu of the person's leaves the status busy."""
    if (facts.reopened_at or 0.0) > (turn.active_at or 0.0):
        return _judge_turn(turn, facts)
    if facts.now < since + DIALOG_WAIT_S:
        return Verdict(State.WORKING, turn.evidence, expires_at=since + DIALOG_WAIT_S)
    request = Pending(f"dialog {since}", since, "A dialog has paused its turn", None)
    wait = request_wait(turn._replace(copied=False), request, facts.old_waits)
    return Verdict(State.NEEDS_INPUT, "its status file says that a dialog is open", wait)


def _judge_unrecorded(
    turn: Turn, status: Status, began: float, recorded: Verdict, facts: Facts
) -> Verdict:
    """The client went to work after the last activity in its transcript, if it keeps one."""
    is_busy = status.activity is Activity.BUSY
    if is_busy and facts.now < began + UNRECORDED_WAIT_S and turn.active_at:
        return recorded._replace(expires_at=recorded.expires_at or began + UNRECORDED_WAIT_S)
    if is_busy:
        return Verdict(State.WORKING, status.evidence)
    if (facts.recorded_at or 0.0) >= began - STAMP_SLACK_S:
        if recorded.wait and (turn.chore_at or 0.0) >= began - STAMP_SLACK_S:
            return recorded._replace(wait=replace(recorded.wait, origin=Origin.LOCAL))
        return recorded
    # A session that keeps a transcript has only run a command, unless a prompt is known of.
    if turn.active_at and (status.prompted_at or 0.0) < began - STAMP_SLACK_S:
        return recorded
    if facts.now < status.since + UNRECORDED_WAIT_S:
        was_brief = turn.active_at and status.since < began + UNRECORDED_WAIT_S
        meanwhile = recorded if was_brief else Verdict(State.WORKING, status.evidence)
        return meanwhile._replace(expires_at=status.since + UNRECORDED_WAIT_S)
    wait = Wait(
        Reason.TURN_FINISHED, frozenset({_status_key(status), f"work {began}"}), status.since
    )
    return Verdict(State.YOUR_TURN, f"{status.evidence}, after work that it did not record", wait)


def _crash(turn: Turn, death: Death, facts: Facts) -> Verdict | None:
    before = judge(turn, facts._replace(live=True, status=death.status, death=None))
    was_asking = before.state is State.NEEDS_INPUT and (turn.phase is Phase.OPEN or death.status)
    if not (before.state is State.WORKING or was_asking):
        return None
    keys = frozenset({f"death {death.at}"})
    origin = Origin.HEADLESS if turn.origin is Origin.HEADLESS else Origin.OTHER
    wait = Wait(
        Reason.ERROR,
        keys,
        death.at,
        CRASH_TEXT,
        origin=origin,
        crashed=True,
        maybe_quit=death.maybe_quit,
    )
    evidence = f"its process died after {turn.evidence}"
    return Verdict(State.IDLE, evidence, None if keys & facts.acknowledged else wait)


def _open_question(turn: Turn) -> Pending | None:
    return next((call for call in turn.calls if call.ask), None)


def _status_key(status: Status) -> str:
    return status.key or f"status {status.since}"


def _status_wait(turn: Turn, status: Status) -> Wait:
    keys, ask, text, call_id = {_status_key(status)}, status.ask, status.text, None
    question = _open_question(turn)
    if question and (len(turn.calls) == 1 or ask in (None, question.ask)):
        keys.add(question.key)
        ask, text, call_id = question.ask, question.text, question.key
    return Wait(
        Reason.NEEDS_INPUT,
        frozenset(keys),
        status.since,
        preview(text),
        ask,
        replayed=status.replayed,
        from_supervisor=status.from_supervisor,
        prompt=turn.prompt,
        call_id=call_id,
    )
