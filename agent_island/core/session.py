"""A session as every view sees it. Times are seconds since the epoch."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from agent_island.core.outcome import Obstacle


class Tier(StrEnum):
    INTERACTIVE = "interactive"
    SUBAGENT = "subagent"
    AUTOMATION = "automation"


class State(StrEnum):
    """In order of need."""

    NEEDS_INPUT = "needs_input"
    ERROR = "error"
    YOUR_TURN = "your_turn"
    WORKING = "working"
    IDLE = "idle"


class Autocompact(StrEnum):
    CAPPED = "capped"
    DEFAULT = "default"
    NONE = "none"
    UNKNOWN = "unknown"


class Reason(StrEnum):
    TURN_FINISHED = "turn_finished"
    NEEDS_INPUT = "needs_input"
    ERROR = "error"


class Ask(StrEnum):
    APPROVAL = "approval"
    QUESTION = "question"
    PLAN = "plan"


class Origin(Enum):
    """Who began a turn."""

    PERSON = auto()
    OTHER = auto()  # A peer, a queue, or a client that does not say
    SCHEDULE = auto()
    HEADLESS = auto()  # `claude -p` or `codex exec`
    LOCAL = auto()  # Compaction or a shell escape: the model was asked nothing
    CONTINUATION = auto()  # The client carries on earlier work, which decides whose turn it is
    MONITOR = auto()  # One event of a watch that goes on

    @property
    def is_routine(self) -> bool:
        """Whether such turns come again and again, with nobody waiting for any one of them."""
        return self in (Origin.SCHEDULE, Origin.MONITOR)


@dataclass(frozen=True, slots=True)
class Wait:
    """A finished turn, a request or an error that is left for the person."""

    reason: Reason
    # The transcript and the live status may each name one request, so any shared key is a match.
    keys: frozenset[str]
    since: float
    text: str | None = None  # A preview: one line, with secrets masked
    ask: Ask | None = None
    resets_at: float | None = None
    origin: Origin = Origin.OTHER
    replayed: bool = False  # It was there before we looked, or is a copy
    copied: bool = False  # From another session, by a fork or an import
    ends_when_seen: bool = False  # A request whose refusal the client would not record
    is_left: bool = False  # Left from an earlier turn, since no person began the latest one
    resumes: bool = False  # The client goes on by itself at `resets_at`
    crashed: bool = False  # The client died mid-turn, so it waits although it is closed
    maybe_quit: bool = False  # That death cannot be told from the closing of its terminal
    from_supervisor: bool = False  # The client asks nothing: the Warden calls for the person
    took_s: float | None = None  # For a turn that has ended, from the prompt that led to it
    # These two are as they were written, so mask them before they are shown.
    prompt: str | None = None  # The start of what the turn answers
    reply: str | None = None  # The end of a finished turn's reply, or the error
    call_id: str | None = None  # Names the request in the transcript. Set only if that is certain
    asked_by: str | None = None  # The id of the subagent whose request it is

    @property
    def is_message(self) -> bool:
        """Whether it is the agent's own message to the person."""
        return self.from_supervisor and self.ends_when_seen

    @property
    def blocks(self) -> bool:
        """Whether the agent is held up until the person answers."""
        return self.reason is Reason.NEEDS_INPUT and not self.ends_when_seen


@dataclass(frozen=True, slots=True)
class UsageStats:
    """What the warnings are judged by. The last hour's figures are those of its whole family."""

    context_tokens: int | None = None
    subagents_1h: int | None = None
    autocompact: Autocompact = Autocompact.UNKNOWN
    subagents_at_least: int = 0  # Holds even where the count was cut short
    autocompact_switch: str | None = None  # What turned compaction off
    compacted: bool = False  # The context is unknown because it has just shrunk
    tokens_1h: int | None = None
    tokens_at_least: int = 0
    workflow_agents_1h: int = 0


class Rule(StrEnum):
    NO_AUTOCOMPACT_CAP = "noAutocompactCap"
    CONTEXT_TOKENS = "contextTokens"
    SUBAGENTS_PER_HOUR = "subagentsPerHour"
    TOKENS_PER_HOUR = "tokensPerHour"
    QUOTA = "quota"  # An account's, and so no session's

    @property
    def is_hourly(self) -> bool:
        return self in (Rule.SUBAGENTS_PER_HOUR, Rule.TOKENS_PER_HOUR)


class UsageWarning(NamedTuple):
    """A rule that a session breaks, and what to do about it."""

    rule: Rule
    value: int | None
    limit: int | None
    text: str
    label: str  # Names the action that answers it
    command: str
    obstacle: Obstacle | None = None  # Why that action cannot work for this session
    subagent_id: str | None = None  # Set where a root has it for one of its subagents


@dataclass(frozen=True, slots=True)
class Process:
    """A pid means nothing without its start time, because pids are reused."""

    pid: int
    started_at: float | None
    opened_at: float | None = None  # When it began, by its own account


class Machine(NamedTuple):
    """Another machine, on which a session runs."""

    name: str
    is_reachable: bool = True  # False while the link to it is down
    is_remote: bool = False  # Our own engine runs there, at our bidding. Otherwise it is a peer


class Obstacles(NamedTuple):
    """What a remote says stands in the way of each thing that can be done to its session."""

    cancel: Obstacle | None = None
    compact: Obstacle | None = None
    send: Obstacle | None = None
    reply: Obstacle | None = None


@dataclass(frozen=True, slots=True)
class Session:
    """One row, however many files it has."""

    session_id: str
    name: str
    client: str  # Its id. A peer may name one that this version does not know
    tier: Tier
    state: State
    title: str | None = None
    parent_id: str | None = None
    cwd: str | None = None
    stalled: bool = False  # It is at work, and has written nothing for minutes
    live: bool | None = None  # Whether a process has it open
    updated_at: float | None = None
    usage: UsageStats = UsageStats()
    warnings: tuple[UsageWarning, ...] = ()
    branch: str | None = None
    model: str | None = None
    activity: str | None = None  # A preview of what it does now, while it works
    to_dos: tuple[int, int] | None = None  # Steps done and listed, while it works on them
    runs_shell: bool = False  # Its turn is over, and a command goes on in the background
    kin_at_work: int = 0  # Its descendants, at any depth, whose turns are open
    workflow_agents_at_work: int = 0  # How many of those are a workflow's agents
    only_kin_work: bool = False  # It counts as working, but its own turn has stopped
    task_ids: frozenset[str] = frozenset()  # Its background work that will wake it
    in_workflow: bool = False  # It is a workflow's own agent
    wait: Wait | None = None
    turn_started_at: float | None = None
    root_id: str | None = None  # The topmost known ancestor of a subagent
    root_tier: Tier | None = None
    former_ids: tuple[str, ...] = ()  # It has gone on under a new id; the latest of them first
    home: str | None = None
    home_is_default: bool = False  # Its client finds that home with no variable set
    path: str | None = None
    front_end: str | None = None  # The program that it is used through, in its client's words
    silent_front_end: bool = False  # Naming its front end in the settings would make it ring
    version: str | None = None
    typed_at: float | None = None  # When a person last began a turn, as far as was read
    progress: tuple[int, int] | None = None  # Agents done and known, in a running workflow
    machine: Machine | None = None  # None if it runs here
    obstacles: Obstacles = Obstacles()
    process: Process | None = None
    was_killed: bool = False  # Its process has ended without quitting
    tmux_socket: str | None = None  # For a closed session, the socket of the tmux that it ran in
    details: object = None  # A value that only its client's own code reads
    is_linked: bool = False  # Our part inside its client is in touch with the app
    hides_prompts: bool = False  # It may be open, and nothing would tell of a permission prompt
    tier_evidence: str = ""  # This and the next are what `why` shows
    state_evidence: str = ""

    @property
    def peer(self) -> str | None:
        """The name of the peer that it runs on."""
        return self.machine.name if self.machine and not self.machine.is_remote else None

    @property
    def remote(self) -> str | None:
        """The name of the remote that it runs on."""
        return self.machine.name if self.machine and self.machine.is_remote else None

    @property
    def is_reachable(self) -> bool:
        return self.machine is None or self.machine.is_reachable

    @property
    def is_working(self) -> bool:
        return self.state is State.WORKING and self.live is not False and self.is_reachable

    @property
    def is_mid_turn(self) -> bool:
        return self.state in (State.WORKING, State.NEEDS_INPUT)

    @property
    def has_open_turn(self) -> bool:
        """Whether its own turn runs, or is held up by a request of its client's."""
        asks = self.state is State.NEEDS_INPUT and not (self.wait and self.wait.from_supervisor)
        works = self.state is State.WORKING and not self.only_kin_work
        return self.live is not False and (asks or works)

    @property
    def has_work(self) -> bool:
        """Whether a cancel would have anything to stop."""
        return self.has_open_turn or self.is_working or self.kin_at_work > 0

    @property
    def needs_person(self) -> bool:
        return self.wait is not None and (self.live is not False or self.wait.crashed)

    @property
    def is_blocked(self) -> bool:
        """Whether it can do nothing more until the person answers it in the client."""
        wait = self.wait if self.needs_person and self.state is State.NEEDS_INPUT else None
        return wait is not None and wait.blocks and not wait.from_supervisor


_NEED = {state: rank for rank, state in enumerate(State)}
_STATES = {
    Reason.NEEDS_INPUT: State.NEEDS_INPUT,
    Reason.ERROR: State.ERROR,
    Reason.TURN_FINISHED: State.YOUR_TURN,
}


def by_need(session: Session) -> tuple[bool, int, float]:
    """The order of the queue and of every list.

    The blocked come first, with the longest wait on top. Then come the failed, the finished, the
    working, the idle and the closed, each with the newest on top.
    """
    wait = session.wait if session.needs_person else None
    state = _STATES[wait.reason] if wait else session.state
    if state is State.YOUR_TURN and session.tier is Tier.SUBAGENT:
        state = State.IDLE  # Its reply went to another agent
    since = wait.since if wait else session.updated_at or 0
    is_closed = session.live is False and not wait
    return is_closed, _NEED[state], since if state is State.NEEDS_INPUT else -since
