"""One time limit for all the steps of an action."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from queue import Empty, SimpleQueue

from agent_island.core.errors import IslandError

# A step that runs out of time gets this long to say so in its own words.
GRACE_S = 0.5

log = logging.getLogger(__name__)

_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """One limit for all the programs that this thread runs inside the block."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def time_left(limit_s: float) -> float:
    return max(min(limit_s, _deadline.get() - time.monotonic()), 0)


def within(seconds: float, action: Callable[[], str]) -> str:
    """Raises IslandError and nothing else, even if the action hangs in a native call."""
    results: SimpleQueue[str | IslandError] = SimpleQueue()

    def attempt() -> None:
        try:
            with time_limit(seconds):
                results.put(action())
        except IslandError as error:
            results.put(error)
        except Exception:
            log.exception("A terminal could not be reached")
            results.put(IslandError("its terminal gave an answer that is not understood"))

    threading.Thread(target=attempt, name="jump", daemon=True).start()
    try:
        result = results.get(timeout=seconds + GRACE_S)
    except Empty:
        raise IslandError("the desktop did not answer in time") from None
    if isinstance(result, IslandError):
        raise result
    return result
