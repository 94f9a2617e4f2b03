"""Answering a session from outside its own window: what is offered, and what the person gives."""

from dataclasses import dataclass
from typing import NamedTuple

from agent_island.core.errors import IslandError
from agent_island.core.requests import Question, Questions, Request
from agent_island.core.session import Reason, Session, State, Tier

MAX_REPLY_BYTES = 100_000
MAX_GRANT_CHARS = 600  # A wider grant than can be read at a glance is not offered
UNKNOWN_KIND = "This kind of request can be answered only in the session"


@dataclass(frozen=True, slots=True)
class Offer:
    """One open request that can be answered from here."""

    request: Request
    binding: object  # How its client tells this request from every other
    grant: str | None = None  # All that allowing it for good would grant, in words


@dataclass(frozen=True, slots=True)
class Allow:
    with_grant: bool = False


@dataclass(frozen=True, slots=True)
class Deny:
    reason: str | None = None  # The agent goes on with it. Without one, its turn stops


class Picked(NamedTuple):
    """The person's answer to one question."""

    labels: tuple[str, ...] = ()
    own_words: str = ""


@dataclass(frozen=True, slots=True)
class Choose:
    picks: tuple[Picked, ...]


Answer = Allow | Deny | Choose


class TooLateError(IslandError):
    """The request has changed or gone, or was answered in the session first."""

    def __init__(self, cause: str = "it no longer asks that, so nothing was sent") -> None:
        super().__init__(cause)


ANSWERED_FIRST = "it was answered in the session first"


def fits(answer: Answer, offer: Offer) -> bool:
    if isinstance(answer, Deny):
        return True
    if isinstance(answer, Allow):
        return not isinstance(offer.request, Questions) and bool(
            offer.grant or not answer.with_grant
        )
    asked = offer.request.questions if isinstance(offer.request, Questions) else ()
    return len(asked) == len(answer.picks) > 0 and all(map(settles, answer.picks, asked))


def settles(picked: Picked, question: Question) -> bool:
    if question.bounds is None:
        return any(picked)
    try:
        return question.bounds[0] <= float(picked.own_words) <= question.bounds[1]
    except ValueError:
        return False


def has_request(session: Session) -> bool:
    """Whether its client asks something, as against a supervisor's call for the person."""
    wait = session.wait if session.needs_person else None
    return wait is not None and wait.reason is Reason.NEEDS_INPUT and not wait.from_supervisor


def takes_reply(session: Session) -> bool:
    """Whether its turn is over, so that its next prompt is what it waits for."""
    wait = session.wait
    if not wait or session.live is False or session.tier is not Tier.INTERACTIVE:
        return False
    has_ended = wait.reason is not Reason.NEEDS_INPUT and not session.is_mid_turn
    return (has_ended and session.state is not State.IDLE) or (
        wait.from_supervisor and not session.has_open_turn
    )
