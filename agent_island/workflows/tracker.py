"""Follows the workflows of every session, for the events, the sidebar and the window.

A session is looked at when it writes, opens or closes, or one of its workflows' agents changes, and
on a timer only while it has a run under way. Each home's sessions take turns, and no home waits for
another.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field

from agent_island.core.errors import IslandError
from agent_island.core.session import Session
from agent_island.core.wire import Json
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.off_loop import off_loop
from agent_island.workflows.feed import RunEvents
from agent_island.workflows.follower import RunFollower
from agent_island.workflows.remote_runs import AskRemote, RemoteRuns
from agent_island.workflows.run import Run, progress
from agent_island.workflows.sessions import can_have_runs

LOOK_INTERVAL_S = 0.5
# A run with no news for this long is looked at less often. An agent that writes ends that at once.
QUIET_AFTER_S, QUIET_INTERVAL_S = 5.0, 3.0
LOOK_LIMIT_S = 10.0

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Followed:
    session: Session
    news_since: float  # A run that was already over at this time gives no events
    follower: RunFollower = field(default_factory=RunFollower)
    remote_runs: RemoteRuns = field(default_factory=RemoteRuns)
    feed: RunEvents = field(default_factory=RunEvents)
    runs: list[Run] = field(default_factory=list)  # At the latest look
    changed_at: float = 0.0  # When they last changed, by the loop's clock
    quiet_timer: asyncio.TimerHandle | None = None  # Set between the looks at a quiet run
    progress: tuple[int, int] | None = None
    has_running: bool = False
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)  # One look at a time, in order
    in_use: threading.Lock = field(default_factory=threading.Lock)  # Held until a late read ends
    hung: bool = False  # The latest read passed its limit


class Workflows:
    def __init__(
        self,
        publish: Callable[[Json], None],
        set_progress: Callable[[str, tuple[int, int] | None], None],
        ask_remote: AskRemote | None = None,
    ) -> None:
        self._publish, self._ask_remote = publish, ask_remote
        self._set_progress = set_progress
        self._started_at = time.time()
        self._followed: dict[str, _Followed] = {}
        self._closed_at: dict[str, float] = {}  # When each closed session was last looked at
        self._browsed: _Followed | None = None  # The closed session that the window shows
        self._due: set[str] = set()
        self._wake = asyncio.Event()

    def sessions_changed(self, changed: Mapping[str, Session | None]) -> None:
        for session_id, session in changed.items():
            if session is None:
                self._forget(session_id)
            elif can_have_runs(session) or self._is_busy_remote(session):
                self._track(session)
            elif session.in_workflow and session.parent_id in self._followed:
                self._due.add(session.parent_id)
        if self._due:
            self._wake.set()

    async def run(self) -> None:
        looks: dict[str | None, asyncio.Task[None]] = {}  # By home
        async with asyncio.TaskGroup() as group:
            while True:
                await self._wake.wait()
                for home, due in self._take_due(but=looks.keys()).items():
                    looks[home] = group.create_task(self._follow_each(due))
                await asyncio.sleep(LOOK_INTERVAL_S)
                looks = {home: task for home, task in looks.items() if not task.done()}
                if not (self._due or looks):
                    self._wake.clear()

    async def runs(self, session: Session) -> list[Run]:
        """The session's runs, oldest first. For a quiet run, the latest look will do."""
        if followed := self._followed.get(session.session_id):
            if followed.quiet_timer:
                return [followed.feed.shown(run) for run in followed.runs]
            return await self._look(followed)
        if not self._browsed or self._browsed.session.session_id != session.session_id:
            self._browsed = _Followed(session, time.time())
        self._browsed.session = session
        return await self._read(self._browsed)

    def _is_busy_remote(self, session: Session) -> bool:
        """A remote says which of its sessions have a run under way."""
        return bool(session.remote and (session.progress or session.session_id in self._followed))

    def _track(self, session: Session) -> None:
        session_id = session.session_id
        if followed := self._followed.get(session_id):
            before, followed.session = followed.session, session
            if not session.remote and session.live and _activity(session) == _activity(before):
                return
        else:
            since = self._closed_at.get(session_id, self._started_at)
            if session.live is False and (session.updated_at or 0.0) <= since:
                return
            self._followed[session_id] = _Followed(session, since)
        self._due.add(session_id)

    def _forget(self, session_id: str) -> None:
        self._closed_at.pop(session_id, None)
        if followed := self._followed.pop(session_id, None):
            self._send(followed.feed.abandon(time.time()))

    def _take_due(self, but: Container[str | None]) -> dict[str | None, list[str]]:
        self._due &= self._followed.keys()
        taken: dict[str | None, list[str]] = {}
        for session_id in list(self._due):
            if (home := self._followed[session_id].session.home) not in but:
                taken.setdefault(home, []).append(session_id)
                self._due.remove(session_id)
        return taken

    async def _follow_each(self, session_ids: list[str]) -> None:
        for session_id in session_ids:
            await self._follow(session_id)

    async def _follow(self, session_id: str) -> None:
        if not (followed := self._followed.get(session_id)):
            return
        session = followed.session
        try:
            await self._look(followed)
        except IslandError:
            self._due.add(session_id)
            return
        except Exception:
            log.exception("Could not follow the workflows of %s", session_id)
            return
        is_current = self._followed.get(session_id) is followed and followed.session is session
        if is_current and (session.live is False or session.remote) and not followed.has_running:
            del self._followed[session_id]
            self._closed_at[session_id] = time.time()

    async def _read(self, followed: _Followed) -> list[Run]:
        session = followed.session
        if session.remote and self._ask_remote:
            return await followed.remote_runs.read(session, self._ask_remote)
        what = f"the folder of {session.name}'s workflows"

        def read() -> list[Run]:
            with followed.in_use:
                return followed.follower.runs(session, time.time())

        async with followed.turn:
            if followed.hung and followed.in_use.locked():
                raise NoAnswerError(what)
            followed.hung = False
            try:
                return await off_loop(what, read, LOOK_LIMIT_S)
            except NoAnswerError:
                followed.hung = True
                raise

    async def _look(self, followed: _Followed) -> list[Run]:
        if followed.quiet_timer:
            followed.quiet_timer.cancel()
            followed.quiet_timer = None
        runs = await self._read(followed)
        session_id, feed, now = followed.session.session_id, followed.feed, time.time()
        if self._followed.get(session_id) is not followed:
            return runs
        for run in runs:
            is_news = not run.ending or (run.active_at or 0.0) > followed.news_since
            if run.task_id and (is_news or run in feed):
                self._send(feed.offer(run, now))
        self._send(feed.abandon(now, but=runs))
        loop = asyncio.get_running_loop()
        if runs != followed.runs:
            followed.changed_at = loop.time()
            if (latest := progress(runs)) != followed.progress and not followed.session.remote:
                followed.progress = latest
                self._set_progress(session_id, latest)
        followed.runs, followed.has_running = runs, any(not run.ending for run in runs)
        is_quiet = loop.time() > followed.changed_at + QUIET_AFTER_S and not followed.session.remote
        if followed.has_running and is_quiet:
            followed.quiet_timer = loop.call_later(QUIET_INTERVAL_S, self._look_soon, session_id)
        elif followed.has_running:
            self._look_soon(session_id)
        return [feed.shown(run) for run in runs]

    def _look_soon(self, session_id: str) -> None:
        self._due.add(session_id)
        self._wake.set()

    def _send(self, events: list[Json]) -> None:
        for event in events:
            self._publish(event)


def _activity(session: Session) -> object:
    """Unlike its usage, this does not change with each line that a subagent writes."""
    return session.path, session.updated_at, session.live, session.process
