"""What a transcript can say, in words common to every client."""

from dataclasses import dataclass

from agent_island.core.session import Ask, Origin, Tier


@dataclass(frozen=True, slots=True)
class Header:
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


@dataclass(frozen=True, slots=True)
class TurnStarted:
    origin: Origin
    marked: bool = False  # The client will also write this turn's end
    copied: bool = False  # The turn is another session's, down to the next start


@dataclass(frozen=True, slots=True)
class Prompted:
    """A prompt. It starts a turn, unless it steers a marked one."""

    text: str | None
    origin: Origin | None = None


@dataclass(frozen=True, slots=True)
class Output:
    """The model is at work, so whatever looked like the end was not."""

    text: str | None = None


@dataclass(frozen=True, slots=True)
class Replied:
    """A reply that ends the turn if nothing follows within the grace."""

    text: str | None
    key: str | None
    grace_s: float
    final: bool = False  # The model itself said that it was done
    copied: bool = False


@dataclass(frozen=True, slots=True)
class Called:
    """A tool call. One that asks blocks the turn until it returns."""

    call_id: str
    text: str | None
    ask: Ask | None = None


@dataclass(frozen=True, slots=True)
class Returned:
    call_id: str


@dataclass(frozen=True, slots=True)
class Proposed:
    """A question that lets the turn go on, or a plan that waits once the turn has ended."""

    ask: Ask
    key: str | None
    text: str | None


@dataclass(frozen=True, slots=True)
class TurnEnded:
    """With no key, it only confirms the end of a turn that is still open."""

    key: str | None = None
    text: str | None = None
    pending_tasks: int = 0


@dataclass(frozen=True, slots=True)
class TurnFailed:
    key: str | None
    text: str | None
    resets_at: float | None = None
    hit_limit: bool = False


@dataclass(frozen=True, slots=True)
class Interrupted:
    pass


@dataclass(frozen=True, slots=True)
class Chore:
    """The client did something of its own, which may be all that a turn consists of."""


@dataclass(frozen=True, slots=True)
class Dequeued:
    """The client took a queued prompt, so another turn is about to start."""


@dataclass(frozen=True, slots=True)
class TaskLaunched:
    """Background work that will wake the session when it is done."""

    task_id: str
    teammate: bool = False


@dataclass(frozen=True, slots=True)
class TaskSettled:
    task_id: str
    cancelled: bool = False


@dataclass(frozen=True, slots=True)
class Measured:
    """The size of the context, or None where the last size no longer holds."""

    tokens: int | None
    model: str | None = None
    compacted: bool = False


@dataclass(frozen=True, slots=True)
class RateLimit:
    limit_id: str
    window_minutes: int | None
    used_percent: float
    resets_at: float | None


@dataclass(frozen=True, slots=True)
class Spawned:
    spawn_id: str


@dataclass(frozen=True, slots=True)
class Titled:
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


@dataclass(frozen=True, slots=True)
class Reading:
    """The events of one record."""

    label: str  # The record's type in the client's own words, kept as evidence
    at: float | None
    events: tuple[Event, ...]
    branch: str | None = None
