"""The one path for opening, cancelling, compacting and messaging a session.

The windows, the commands and the MCP server all come here with their caller. This checks the
caller, writes the audit, and passes the action on. A command does so in its own process when no app
runs. Then no window could ask the person, so an agent's cancel has no countdown.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from agent_island.clients.registry import DEFAULT_SETTINGS
from agent_island.core.actions import (
    NO_TURN,
    Action,
    LookAgain,
    TurnEndedError,
    common_obstacle,
    still_running,
)
from agent_island.core.durations import DAY_S
from agent_island.core.errors import IslandError
from agent_island.core.outcome import Outcome
from agent_island.core.session import Rule, Session, Tier
from agent_island.engine.engine import Engine
from agent_island.engine.survey import survey
from agent_island.loop.clock import Clock
from agent_island.loop.off_loop import off_loop
from agent_island.service.routes import Routes
from agent_island.service.visits import Visit
from agent_island.service.warden import Warden
from agent_island.store.database import Database, SetProblem
from agent_island.store.places import Places
from agent_island.store.settings_file import SettingsFile
from agent_island.warden import tables
from agent_island.warden.audit import Audit, AuditAction, Result
from agent_island.warden.ports import Sent
from agent_island.warden.senders import PERSON, Sender
from agent_island.warden.tables import AuditEntry

_T = TypeVar("_T")
_Stop = tuple[Result, str | None]  # How a cancel ended, and why
# A session as it is now, by its id.
Look = Callable[[str], Awaitable[Session | None]]

REST_LIMIT_S = 8.0
RESTS_FOR_S = 1.0  # A subagent that had just been started would show by then
LOOK_EVERY_S = 0.1
SURVEY_LIMIT_S = 60.0


class RunningApp(NamedTuple):
    engine: Engine
    warden: Warden

    async def look(self, session_id: str) -> Session | None:
        return self.engine.snapshot.sessions.get(session_id)


class Actions:
    def __init__(self, audit: Audit, routes: Routes, app: RunningApp | None, look: Look) -> None:
        self._audit, self._routes, self._app, self._look = audit, routes, app, look

    def open(self, caller: Sender, session: Session) -> Visit:
        """To open a session takes its alarm down, so an agent that does it is recorded."""
        if caller != PERSON:
            self._audit.record(AuditAction.OPEN, caller.name, session.name, Result.REQUESTED)
        if self._app:
            self._app.engine.open(session)
        return Visit(session)

    async def cancel(
        self, caller: Sender, sessions: Sequence[Session], reason: str = ""
    ) -> list[AuditEntry]:
        """The result for each, in order. An agent's request first waits for its countdown.

        To cancel this call ends that countdown. A stop that has begun is seen to its end.
        """
        await self._admit(caller)
        withdrawn = asyncio.Event()
        try:
            return await self._shielded(self._cancel_all(caller, sessions, reason, withdrawn))
        except asyncio.CancelledError:
            withdrawn.set()
            if self._app:
                self._app.warden.fleet.review()
            raise

    async def compact(self, caller: Sender, session: Session) -> Outcome | Visit:
        """A `Visit` if the client leaves it to the person."""
        await self._admit(caller)
        return await self._shielded(self._compact(caller, session))

    async def send(self, caller: Sender, to: str, message: str, *, paced: bool = True) -> Sent:
        if self._app is None:
            raise IslandError("messages need the running app; start `agent-island`")
        warden = self._app.warden
        await warden.ready()
        return await warden.shielded(warden.post.send(caller, to, message, paced=paced))

    async def _admit(self, caller: Sender) -> None:
        """An agent waits until the Warden has read what the person forbids agents to do."""
        if self._app and caller != PERSON:
            await self._app.warden.ready()

    def _why_forbidden(self, caller: Sender, session: Session) -> str | None:
        is_agent_here = session.tier is Tier.INTERACTIVE and not session.machine
        if self._app and caller != PERSON and is_agent_here:
            return self._app.warden.registry.obstacle(session.session_id)
        return None

    async def _shielded(self, work: Coroutine[Any, Any, _T]) -> _T:
        return await (self._app.warden.shielded(work) if self._app else work)

    async def _cancel_all(
        self, caller: Sender, sessions: Sequence[Session], reason: str, withdrawn: asyncio.Event
    ) -> list[AuditEntry]:
        def record(session: Session, result: Result, why: str | None) -> AuditEntry:
            return self._audit.record(
                AuditAction.STOP, caller.name, session.name, result, reason=why
            )

        fleet = self._app.warden.fleet if self._app and caller != PERSON else None
        if fleet:
            fleet.require_room()
        for session in sessions:
            record(session, Result.REQUESTED, reason)
        early = {one.session_id: self._why_not_stopped(caller, one) for one in sessions}
        running = [session for session in sessions if not early[session.session_id]]
        kept = None
        if fleet and running:
            try:
                kept = await fleet.count_down(caller, running, reason, withdrawn)
            except asyncio.CancelledError:
                for session in running:
                    record(session, Result.FAILED, "the app quit during the countdown")
                raise

        async def finish(asked: Session) -> AuditEntry:
            session = fleet.same_turn(asked) if fleet else asked
            stop = early[asked.session_id] or await self._stop(caller, session, kept)
            return record(asked, *stop)

        return await asyncio.gather(*map(finish, sessions))

    def _why_not_stopped(self, caller: Sender, session: Session) -> _Stop | None:
        obstacle = common_obstacle(session, Action.CANCEL)
        if session.peer or not session.is_reachable or session.tier is Tier.SUBAGENT:
            return Result.FAILED, str(obstacle)
        if cause := self._why_forbidden(caller, session):
            return Result.FAILED, cause
        return None if session.has_work else (Result.SUPERSEDED, str(obstacle or NO_TURN))

    async def _stop(self, caller: Sender, session: Session | None, kept: str | None) -> _Stop:
        """`session` is as it is now, or None if its turn has ended during the countdown."""
        try:
            if session is None:
                raise TurnEndedError
            if stop := (Result.KEPT, kept) if kept else self._why_not_stopped(caller, session):
                return stop
            again = partial(self._look, session.session_id)
            await self._routes.cancel(session, again)
            await _until_at_rest(session, again)
        except TurnEndedError as error:
            return Result.SUPERSEDED, str(error)
        except IslandError as error:
            return Result.FAILED, await self._with_what_runs(session, error)
        if self._app:
            self._app.engine.answer_notices((session.session_id, rule) for rule in Rule)
        return Result.STOPPED, None

    async def _with_what_runs(self, session: Session | None, error: IslandError) -> str:
        with suppress(IslandError):
            now = session and await self._look(session.session_id)
            if now and now.has_work and (now.kin_at_work or not now.has_open_turn):
                return f"{still_running(now)}: {error}"
        return str(error)

    async def _compact(self, caller: Sender, session: Session) -> Outcome | Visit:
        def record(result: Result, why: str | None = None) -> None:
            self._audit.record(AuditAction.COMPACT, caller.name, session.name, result, reason=why)

        try:
            if cause := self._why_forbidden(caller, session):
                raise IslandError(cause)
            by_hand = await self._routes.compact(session)
        except IslandError as error:
            record(Result.FAILED, str(error))
            return Outcome(False, f"{session.name} was not compacted: {error}")
        if by_hand:
            record(Result.REQUESTED, f"left to the person, who has to type {by_hand.command}")
            return Visit(session, by_hand.command)
        record(Result.DONE)
        return Outcome(True, f"Compacted {session.name}")


async def _until_at_rest(session: Session, again: LookAgain) -> None:
    """Raises IslandError unless the family's transcripts show that nothing of it runs."""
    deadline, rests_since = time.monotonic() + REST_LIMIT_S, None
    has_family = session.kin_at_work or session.task_ids or session.usage.subagents_at_least
    lasting_s = RESTS_FOR_S if has_family else 0.0
    while True:
        now, found = time.monotonic(), await again()
        if found and found.has_work:
            rests_since, lasting_s = None, RESTS_FOR_S if found.kin_at_work else lasting_s
            if now > deadline:
                raise IslandError(f"it has not stopped within {REST_LIMIT_S:g} s; open it and look")
        elif now >= (rests_since := rests_since or now) + lasting_s:
            return
        await asyncio.sleep(LOOK_EVERY_S)


def cancel_outcome(entry: AuditEntry) -> Outcome:
    if entry.status == Result.STOPPED:
        return Outcome(
            True, f"Cancelled the turn of {entry.recipient}, and all that it had started"
        )
    return Outcome(False, f"{entry.recipient} was not cancelled: {entry.reason}")


@asynccontextmanager
async def without_app(places: Places, set_problem: SetProblem) -> AsyncIterator[Actions]:
    """For a command, which writes to the audit itself."""

    def find(session_id: str) -> Session | None:
        settings = SettingsFile(places.config_file, DEFAULT_SETTINGS).read_or_defaults()[0]
        found = survey(places, settings, time.time() - DAY_S, session_id.__eq__).sessions
        return next((one for one in found if one.session_id == session_id), None)

    async def look(session_id: str) -> Session | None:
        return await off_loop("the transcripts", partial(find, session_id), SURVEY_LIMIT_S)

    path = places.state_dir / tables.FILE_NAME
    database = Database(path, tables.SCHEMA, set_problem, on_lost=lambda: None)
    try:
        yield Actions(Audit(database, Clock(), on_added=lambda: None), Routes(), None, look)
    finally:
        await database.close()
