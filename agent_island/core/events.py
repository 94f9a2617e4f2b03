"""What a transcript can say, in words common to every client.

These and the other values on the path of `ls` are named tuples, which are several times quicker to
define and to copy than dataclasses. Two kinds of event can be equal as tuples: match on the class.
"""

from typing import NamedTuple

from agent_island.core.session import Ask, Origin, Tier


class Header(NamedTuple):
    """What the start of a transcript fixes for good."""

    session_id: str
    tier: Tier
    evidence: str
    started_at: float | None = None
    cwd: str | None = None
    parent_id: str | None = None
    team: str | None = None  # Names its parent, through the team's own file
    branch: str | None = None
    front_end: str | None = None
    version: str | None = None
    announces_process: bool = False  # This release leaves a sign in its home while it runs
    guessed: bool = False  # From the file's name alone
    inherits_history: bool = False
    first_own_ordinal: int | None = None


class TurnStarted(NamedTuple):
    origin: Origin
    marked: bool = False  # The client will also write this turn's end
    copied: bool = False  # The turn is another session's, down to the next start


class Prompted(NamedTuple):
    """A prompt. It starts a turn, unless it steers a marked one."""

    text: str | None
    origin: Origin | None = None


class Output(NamedTuple):
    """The model is at work, so whatever looked like the end was not."""

    text: str | None = None


class Replied(NamedTuple):
    """A reply that ends the turn if nothing follows within the grace."""

    text: str | None
    key: str | None
    grace_s: float
    final: bool = False  # The model itself said that it was done
    copied: bool = False


class Called(NamedTuple):
    """A tool call. One that asks blocks the turn until it returns."""

    call_id: str
    text: str | None
    ask: Ask | None = None


class Returned(NamedTuple):
    call_id: str


class Proposed(NamedTuple):
    """A question that lets the turn go on, or a plan that waits once the turn has ended."""

    ask: Ask
    key: str | None
    text: str | None


class TurnEnded(NamedTuple):
    """With no key, it only confirms the end of a turn that is still open."""

    key: str | None = None
    text: str | None = None
    pending_tasks: int = 0


class TurnFailed(NamedTuple):
    key: str | None
    text: str | None
    resets_at: float | None = None
    hit_limit: bool = False


class Interrupted:
    """The person stopped the turn."""


class Chore:
    """The client did something of its own, which may be all that a turn consists of."""


class Dequeued:
    """The client took a queued prompt, so another turn is about to start."""


class TaskLaunched(NamedTuple):
    """Background work that will wake the session when it is done."""

    task_id: str
    teammate: bool = False


class TaskSettled(NamedTuple):
    task_id: str
    cancelled: bool = False


class Measured(NamedTuple):
    """The size of the context, or None where the last size no longer holds."""

    tokens: int | None
    model: str | None = None
    compacted: bool = False


class RateLimit(NamedTuple):
    limit_id: str
    window_minutes: int | None
    used_percent: float
    resets_at: float | None


class Spawned(NamedTuple):
    spawn_id: str


class Titled(NamedTuple):
    text: str
    by_person: bool


Event = (
    TurnStarted
    | Prompted
    | Output
    | Replied
    | Called
    | Returned
    | Proposed
    | TurnEnded
    | TurnFailed
    | Interrupted
    | Chore
    | Dequeued
    | TaskLaunched
    | TaskSettled
    | Measured
    | RateLimit
    | Spawned
    | Titled
)


class Reading(NamedTuple):
    """The events of one record."""

    label: str  # The record's type in the client's own words, kept as evidence
    at: float | None
    events: tuple[Event, ...]
    branch: str | None = None
