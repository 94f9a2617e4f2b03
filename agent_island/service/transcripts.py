"""Reading a session's transcript for a view, off the loop."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol, TypeVar

from agent_island.clients.client import History
from agent_island.clients.registry import history_of
from agent_island.core.requests import Request
from agent_island.core.session import Session
from agent_island.loop.off_loop import off_loop

READ_LIMIT_S = 30.0

_T = TypeVar("_T")


class ReadHistory(Protocol):
    def __call__(self, session: Session, read: Callable[[History], _T], /) -> Awaitable[_T]: ...


async def read_request(
    session: Session, sessions: Mapping[str, Session], read: ReadHistory | None = None
) -> Request | None:
    """All that it asks, or None unless that is certain. Raises IslandError."""
    wait = session.wait
    asker = sessions.get(wait.asked_by) if wait and wait.asked_by else session
    if session.peer or not (wait and (call_id := wait.call_id) and asker):
        return None
    return await (read or read_history)(asker, lambda history: history.request(call_id))


async def read_history(
    session: Session, read: Callable[[History], _T], history: History | None = None
) -> _T:
    """`read` runs on another thread. A remote's `history` has to be given. Raises IslandError."""
    what = f"the transcript of {session.name}"
    return await off_loop(what, lambda: read(history or history_of(session)), READ_LIMIT_S)
