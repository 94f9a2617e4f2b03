"""The turn state machine, for every client: events in, the latest turn out.

- A reply may be the end. It stays an `Ending` that later output withdraws, until a marker
  confirms it. `verdict.py` decides when an unconfirmed one counts.
- Background tasks outlive turns, and hold back the end of each turn until they settle.
- A client that marks its turns is believed: output between its markers starts nothing.
"""

from enum import Enum, auto
from typing import NamedTuple

from agent_island.core import events as ev
from agent_island.core.session import Ask, Origin

MAX_OPEN_CALLS = 64
MAX_TASKS = 1_000
# A prompt hook can delay the queued prompt's record well past the alarm's own settle.
QUEUED_PROMPT_GRACE_S = 3.0


class Phase(Enum):
    IDLE = auto()
    OPEN = auto()
    ENDED = auto()
    FAILED = auto()


class Ending(NamedTuple):
    key: str
    at: float
    grace_s: float = 0.0
    certain: bool = True  # If not, a busy client outranks it
    resets_at: float | None = None
    copied: bool = False


class Request(NamedTuple):
    key: str
    at: float
    text: str | None
    ask: Ask | None


class Turn(NamedTuple):
    phase: Phase = Phase.IDLE
    origin: Origin = Origin.OTHER
    marked: bool = False
    started_at: float | None = None
    active_at: float | None = None
    evidence: str = "nothing has been asked yet"
    text: str | None = None  # The last reply, or the error
    ending: Ending | None = None
    calls: tuple[Request, ...] = ()
    proposal: Request | None = None
    model_asked: bool = False
    did_chore: bool = False
    prompt_queued: bool = False
    tasks: frozenset[str] = frozenset()
    held_by: int = 0  # How many tasks hold the ending back
    has_team: bool = False


def step(turn: Turn, event: ev.Event, at: float, label: str) -> Turn:
    """The turn after one event, which came from the record named by `label`."""
    changed = _apply(turn, event, at)
    if changed is None:
        return _note(turn, event, label)
    return changed._replace(active_at=at, evidence=label)


def _apply(turn: Turn, event: ev.Event, at: float) -> Turn | None:
    """Apply an event that counts as activity; None for any other."""
    match event:
        case ev.TurnStarted():
            return _begin(turn, at, event.origin, event.marked)
        case ev.Prompted():
            if not (turn.phase is Phase.OPEN and turn.marked):
                turn = turn if turn.started_at == at else _begin(turn, at)
            origin = event.origin or turn.origin
            return turn._replace(origin=origin, model_asked=True, proposal=None)
        case ev.Output() | ev.Replied() | ev.Called():
            if turn.phase is not Phase.OPEN:
                if turn.marked:
                    return None
                turn = _begin(turn, at)
            return _produce(turn, event, at)
        case ev.Returned() if turn.phase is Phase.OPEN:
            calls = tuple(call for call in turn.calls if call.key != event.call_id)
            return turn._replace(calls=calls, ending=None)
        case ev.Proposed() if turn.phase is Phase.OPEN:
            return turn._replace(proposal=Request(_key(event.key, at), at, event.text, event.ask))
        case ev.TurnEnded() if event.key or turn.phase is Phase.OPEN or turn.held_by:
            return _end(turn, event, at)
        case ev.TurnFailed():
            ending = Ending(_key(event.key, at), at, resets_at=event.resets_at)
            return _stop(turn)._replace(phase=Phase.FAILED, ending=ending, text=event.text)
        case ev.Interrupted():
            return _stop(turn)
    return None


def _note(turn: Turn, event: ev.Event, label: str) -> Turn:
    match event:
        case ev.Chore():
            return turn._replace(did_chore=True)
        case ev.Dequeued() if turn.phase is Phase.OPEN:
            return turn._replace(prompt_queued=True)
        case ev.TaskLaunched() if len(turn.tasks) < MAX_TASKS:
            tasks = turn.tasks | {event.task_id}
            return turn._replace(tasks=tasks, has_team=turn.has_team or event.teammate)
        case ev.TurnEnded(pending_tasks=0):
            return turn._replace(tasks=frozenset(), has_team=False)
        case ev.TaskSettled():
            return _settle(turn, event, label)
    return turn


def _key(key: str | None, at: float) -> str:
    return key or f"at {at}"


def _begin(turn: Turn, at: float, origin: Origin = Origin.OTHER, marked: bool = False) -> Turn:
    if origin is Origin.CONTINUATION:
        origin = Origin.OTHER if turn.origin is Origin.HEADLESS else turn.origin
    return Turn(Phase.OPEN, origin, marked, at, tasks=turn.tasks, has_team=turn.has_team)


def _stop(turn: Turn) -> Turn:
    return turn._replace(phase=Phase.IDLE, ending=None, calls=(), proposal=None, held_by=0)


def _produce(turn: Turn, event: ev.Output | ev.Replied | ev.Called, at: float) -> Turn:
    if isinstance(event, ev.Called):
        calls = (*turn.calls, Request(event.call_id, at, event.text, event.ask))[-MAX_OPEN_CALLS:]
        return turn._replace(calls=calls, ending=None, held_by=0, model_asked=True)
    text = event.text or turn.text
    if isinstance(event, ev.Output) or turn.marked:
        return turn._replace(text=text, ending=None, held_by=0, model_asked=True)
    # A team's lead writes no end marker, and can stay busy for as long as a teammate lives.
    certain = event.final and turn.has_team
    grace_s = 0.0 if certain else event.grace_s
    ending = Ending(_key(event.key, at), at, grace_s, certain, copied=event.copied)
    calls = () if event.final else turn.calls
    return turn._replace(
        text=text, ending=ending, calls=calls, held_by=len(turn.tasks), model_asked=True
    )


def _end(turn: Turn, event: ev.TurnEnded, at: float) -> Turn:
    reply = None if event.key else turn.ending
    key = reply.key if reply else _key(event.key, at)
    grace_s = QUEUED_PROMPT_GRACE_S if turn.prompt_queued else 0.0
    only_chore = turn.did_chore and not turn.model_asked and not event.text
    return turn._replace(
        phase=Phase.ENDED,
        origin=Origin.LOCAL if only_chore else turn.origin,
        text=event.text or turn.text,
        ending=Ending(key, at, grace_s, copied=bool(reply and reply.copied)),
        calls=(),
        proposal=turn.proposal if turn.proposal and turn.proposal.ask is Ask.PLAN else None,
        # The marker's own count outranks our pairing, which cannot see a task die unannounced.
        tasks=turn.tasks if event.pending_tasks else frozenset(),
        held_by=event.pending_tasks,
        has_team=False,
    )


def _settle(turn: Turn, event: ev.TaskSettled, label: str) -> Turn:
    was_holding = event.task_id in turn.tasks or turn.held_by > len(turn.tasks)
    turn = turn._replace(tasks=turn.tasks - {event.task_id})
    if not (event.cancelled and was_holding and turn.held_by):
        return turn
    if turn.held_by > 1:
        return turn._replace(held_by=turn.held_by - 1)
    # The person stopped the last task, and the session will not wake for that.
    return _stop(turn)._replace(evidence=label)
