"""Where the person is. The desktop is asked off the loop, and only while a wait depends on it."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence

from agent_island.core.session import Session

log = logging.getLogger(__name__)

PRESENT_S = 30.0  # Since their last key or click
LOOK_AGAIN_S = 1.9

# Why the system wants quiet, and the sessions looked at: None if the desktop does not tell.
Sight = tuple[str | None, frozenset[str] | None]
Look = Callable[[Sequence[Session], Sequence[Session]], Sight]


def look_at_desktop(undecided: Sequence[Session], everyone: Sequence[Session]) -> Sight:
    """Blocks."""
    from agent_island.desktop.system import current

    desktop = current()
    quiet, idle_s = desktop.quiet_reason(), desktop.idle_seconds()
    if idle_s is None or idle_s > PRESENT_S:
        return quiet, None if idle_s is None else frozenset()
    from agent_island.desktop.jump import is_in_front

    local = (session for session in undecided if not session.peer)
    return quiet, frozenset(one.session_id for one in local if is_in_front(one, everyone))


class Presence:
    def __init__(self, look: Look, on_change: Callable[[], None]) -> None:
        self.system_quiet: str | None = None
        self.looking_at: frozenset[str] = frozenset()
        self._look, self._on_change = look, on_change
        self._task: asyncio.Task[None] | None = None
        self._covered: set[tuple[str, frozenset[str]]] = set()
        self._looked_at, self._blind = float("-inf"), False

    @property
    def checking(self) -> bool:
        return self._task is not None

    def attend(self, undecided: list[Session], everyone: Collection[Session], now: float) -> None:
        waits = {(one.session_id, one.wait.keys) for one in undecided if one.wait}
        is_fresh = now < self._looked_at + LOOK_AGAIN_S
        if self._task or (is_fresh and (self._blind or waits <= self._covered)):
            return
        self.looking_at &= {session_id for session_id, _ in waits & self._covered}
        self._covered = waits
        if waits:
            self._looked_at = now
            self._task = asyncio.create_task(self._ask(undecided, list(everyone)))

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _ask(self, undecided: list[Session], everyone: list[Session]) -> None:
        try:
            found = await asyncio.to_thread(self._look, undecided, everyone)
        except Exception:
            log.exception("Asking the desktop failed, so the alarm will ring")
            found = None, None
        self.system_quiet, self.looking_at = found[0], found[1] or frozenset()
        self._blind = found[1] is None
        self._task = None
        self._on_change()
