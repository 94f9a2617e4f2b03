"""What the worker tells the windows."""

from collections.abc import Callable
from typing import NamedTuple, Self

from agent_island.core.page import Hit
from agent_island.core.session import Session, State, Tier, UsageStats
from agent_island.history.amounts import Amounts

WORKER_COMMAND = "look-back"

OnProgress = Callable[[float], None]  # From 0 to 1


class Listed(NamedTuple):
    """As much of a session as it takes to show, read and resume it."""

    session_id: str
    name: str
    client: str
    tier: Tier
    state: State
    title: str | None
    parent_id: str | None
    cwd: str | None
    live: bool | None
    updated_at: float | None
    usage: UsageStats
    branch: str | None
    model: str | None
    home: str | None
    home_is_default: bool
    path: str | None
    front_end: str | None

    @classmethod
    def of(cls, session: Session) -> Self:
        """The engine follows all that is at work, so a turn that was left open is over."""
        return cls(*(getattr(session, name) for name in cls._fields))._replace(state=State.IDLE)

    def session(self) -> Session:
        return Session(**self._asdict())


class Progress(NamedTuple):
    done: float  # From 0 to 1


class Matched(NamedTuple):
    session: Listed
    hit: Hit


class Searched(NamedTuple):
    has_more: bool
    problems: tuple[str, ...]


class Earlier(NamedTuple):
    sessions: tuple[Listed, ...]
    rest: tuple[float, str] | None  # Where the next page begins


class Costs(NamedTuple):
    by_session: tuple[tuple[str, Amounts], ...]


class Overview(NamedTuple):
    total: Amounts
    days: tuple[tuple[str, Amounts], ...]
    sessions: tuple[tuple[str, Listed | None, Amounts], ...]  # The costliest, as are the folders
    folders: tuple[tuple[str | None, Amounts], ...]
    unpriced_models: tuple[str | None, ...]
    problems: tuple[str, ...]


class Failed(NamedTuple):
    cause: str


News = Progress | Matched | Searched | Earlier | Costs | Overview | Failed
