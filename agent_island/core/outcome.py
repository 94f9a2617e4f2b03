"""What an action or a check tells the person."""

from typing import NamedTuple


class Outcome(NamedTuple):
    done: bool
    message: str  # One line. If it was not done: the cause, and the next step
    command: str | None = None  # What the person can run in its place, quoted for their shell


class Obstacle(NamedTuple):
    """Why an action cannot work for a session."""

    cause: str
    next_step: str | None = None

    def __str__(self) -> str:
        return "; ".join(filter(None, self))


class Check(NamedTuple):
    """A line of `doctor`. It holds nothing from a transcript, and no secret."""

    name: str
    ok: bool | None  # None for a fact that is neither good nor bad
    detail: str
    remedy: str | None = None
