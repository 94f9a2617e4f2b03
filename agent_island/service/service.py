"""The one facade for every front end: the windows, the local socket and the peers.

A front end calls the methods of `Service`, and those of its `warden`, `lan`, `pusher`,
`remotes` and `lookups`. The other parts are for this package and for `app.py`, which wire them.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from agent_island.clients.client import Control, History
from agent_island.clients.registry import DEFAULT_SETTINGS
from agent_island.core.errors import IslandError
from agent_island.core.outcome import Check, Outcome
from agent_island.core.requests import Request
from agent_island.core.runaways import Excess
from agent_island.core.session import Rule, Session
from agent_island.core.settings import Settings
from agent_island.core.snapshot import Snapshot
from agent_island.engine.engine import Engine
from agent_island.engine.heartbeat import beat
from agent_island.engine.homes import suggested_homes
from agent_island.engine.presence import Sight, look_at_desktop
from agent_island.engine.sources import Sources
from agent_island.engine.warning_watch import at_work
from agent_island.link.feed import Feed
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.off_loop import off_loop, on_loop
from agent_island.loop.tasks import Tasks
from agent_island.peers.lan import Lan
from agent_island.peers.peer_agents import PeerAgents
from agent_island.push.pusher import Pusher
from agent_island.remotes.remotes import Remotes
from agent_island.service.actions import Actions, RunningApp, cancel_outcome
from agent_island.service.answering import Answering
from agent_island.service.app_facts import AppFacts
from agent_island.service.continuity import Continuity
from agent_island.service.live_settings import LiveSettings
from agent_island.service.routes import Routes
from agent_island.service.transcripts import read_history, read_request
from agent_island.service.visits import Copy, Visit, carry_out
from agent_island.service.warden import Warden
from agent_island.service.warning_record import WarningRecord
from agent_island.store.places import Places
from agent_island.store.secrets import Secrets
from agent_island.store.settings_file import SettingsFile
from agent_island.store.view_state import ViewState
from agent_island.version import __version__
from agent_island.warden.audit import Result
from agent_island.warden.ports import Sent
from agent_island.warden.senders import PERSON
from agent_island.warden.tables import AuditEntry
from agent_island.workflows.tracker import Workflows

if TYPE_CHECKING:
    from agent_island.client_settings.entry import Purpose
    from agent_island.desktop.system import Desktop
    from agent_island.history.lookups import Lookups
    from agent_island.service.installer import Plan

VIEW_STATE, VIEW_STATE_LIMIT_S = "the windows' file", 5.0
CLIENT_FILES, CLIENT_FILES_LIMIT_S = "a client's home", 30.0
CHECKS_LIMIT_S = 120.0
SEARCH_LIMIT_S = 20.0

_T = TypeVar("_T")


class StopCause(Enum):
    QUIT = auto()  # By Quit, SIGINT or SIGTERM
    UNWANTED = auto()  # By an installer or a failure, so the next run carries on with the alarm
    REPLACED = auto()  # Another instance has taken the home, and its files


class Service:
    """Make and use it on the loop: `load`, `start`, and at last `stop`."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.engine = Engine(DEFAULT_SETTINGS, look=self._look_at_desktop)
        self.stopped = asyncio.Event()
        self.ending = StopCause.QUIT
        self.on_show: Callable[[], None] | None = None
        self.on_show_queue: Callable[[], None] | None = None
        self.has_tray: bool | None = None  # None with no windows at all
        self.view_state = ViewState(places)
        self.tasks = Tasks()
        self.sources = Sources(places, self.engine, self.tasks)
        self.remotes = Remotes(places.state_dir, self.engine, self.tasks, self._offer_changed)
        ask_remote = self.remotes.ask_about
        self.workflows = Workflows(self.engine.publish, self.engine.set_progress, ask_remote)
        self.engine.on_sessions_changed(self.workflows.sessions_changed)
        routes = Routes(self._linked_control)
        self.warden = Warden(places, self.engine, routes, PeerAgents(lambda: self.lan.peers))
        app = RunningApp(self.engine, self.warden)
        self.actions = Actions(self.warden.audit, routes, app, app.look)
        self._answering = Answering(places, self.engine, self.warden, self.tasks, self.remotes)
        secrets = Secrets(places.state_dir, on_loop(partial(self.engine.set_problem, "secrets")))
        self.feed = Feed(self.engine, self.warden.registrations, self.warden.on_change)
        keep_running = self.tasks.keep_running
        self.lan: Lan = Lan(places.state_dir, secrets, self.engine, self.feed, keep_running)
        self.pusher = Pusher(secrets, self.engine, self.warden.audit)
        report = partial(self.engine.set_problem, "settings")
        self._settings = LiveSettings(
            SettingsFile(places.config_file, DEFAULT_SETTINGS), self._configure, report
        )
        self._continuity = Continuity(places.state_dir, self.engine)
        self._warning_record = WarningRecord(places.state_dir, self.engine, self.warden.audit)
        self._is_watching = False

        # The parts' methods that a front end calls as they are.
        engine = self.engine
        self.clock, self.why, self.set_problem = engine.clock, engine.why, engine.set_problem
        self.on_snapshot, self.on_event = engine.on_snapshot, engine.on_event
        self.on_problem = engine.on_problem
        self.dismiss, self.snooze = engine.dismiss, engine.snooze
        self.answer_notices = engine.answer_notices
        self.dismiss_one, self.snooze_one = engine.dismiss_one, engine.snooze_one
        self.set_setting, self.reload_settings = self._settings.change, self._settings.reload
        self.remembered, self.remember = self.view_state.get, self.view_state.set
        self.workflow_runs = self.workflows.runs
        answering = self._answering
        self.offer_of, self.on_offer_changed = answering.offer, answering.on_offer_changed
        self.give_answer, self.give_reply = answering.answer, answering.reply
        self.offers_answers, self.reply_obstacle = answering.is_on_for, answering.reply_obstacle
        self.config_file, self.log_dir = places.config_file, places.log_dir

    @cached_property
    def desktop(self) -> "Desktop":
        from agent_island.desktop.system import current

        return current()

    @cached_property
    def lookups(self) -> "Lookups":
        from agent_island.history.lookups import Lookups

        return Lookups(self.sources.hung)

    @cached_property
    def first_start(self) -> bool:
        return self.view_state.is_first_start()

    @property
    def snapshot(self) -> Snapshot:
        return self.engine.snapshot

    @property
    def sessions(self) -> list[Session]:
        return list(self.snapshot.sessions.values())

    async def load(self) -> None:
        """Read what the windows and the first scan go by."""
        await asyncio.gather(
            self._settings.reload(),
            self._on_view_state(self.view_state.load),
            self._continuity.recall(),
            self._warning_record.recall(),
        )

    def start(self) -> None:
        self.warden.start()
        self.tasks.keep_running("The first scan", self._scan)
        self.tasks.keep_running("The heartbeat", partial(beat, self.engine, self.sources))
        self.tasks.keep_running("Following the settings", self._settings.follow)
        self.tasks.keep_running("Saving the alarm's state", self._continuity.run)
        self.tasks.keep_running("Saving the warnings", self._warning_record.run)
        self.tasks.keep_running("Following workflows", self.workflows.run)
        self.tasks.keep_running("Finding the remotes", self.remotes.reload)
        self.tasks.keep_running("Pushing alarms", self.pusher.run)

    def quit(self) -> None:
        self.end(StopCause.QUIT)

    async def until_ended(self) -> None:
        await self.stopped.wait()

    def end(self, ending: StopCause) -> None:
        if not self.stopped.is_set():
            self.ending = ending
            self.stopped.set()

    async def stop(self) -> None:
        self._is_watching = False
        self.sources.stop()
        await self.tasks.stop()
        savings = [self._settings.finish()]
        if self.ending is not StopCause.REPLACED:
            was_quit = self.stopped.is_set() and self.ending is StopCause.QUIT
            savings.append(self._continuity.finish(was_quit=was_quit))
            savings.append(self._warning_record.save())
            savings.append(self._on_view_state(self.view_state.save))
        await asyncio.gather(*savings)
        await self.warden.stop()
        self.engine.close()

    async def ready(self) -> None:
        """Returns once the first scan is done."""
        if self.snapshot.ready:
            return
        done = asyncio.Event()
        stop_observing = self.engine.on_snapshot(lambda now: done.set() if now.ready else None)
        try:
            await done.wait()
        finally:
            stop_observing()

    async def open(self, session_id: str) -> Outcome:
        visit = self.actions.open(PERSON, self.engine.find(session_id))
        return await self.carry_out(visit)

    async def open_earlier(self, session: Session) -> Outcome:
        """Open a session that is too old to be followed, such as one that a search found."""
        return await self.carry_out(Visit(session))

    async def carry_out(self, visit: Visit, copy: Copy | None = None) -> Outcome:
        go_to = self.remotes.go_to if visit.session.remote else None
        return await carry_out(visit, self.sessions, copy, go_to)

    async def read_history(self, session: Session, read: Callable[[History], _T], /) -> _T:
        history = self.remotes.history(session) if session.remote else None
        return await read_history(session, read, history)

    async def request_of(self, session: Session) -> Request | None:
        return await read_request(session, self.snapshot.sessions, self.read_history)

    async def stop_turns(self, sessions: Sequence[Session]) -> list[AuditEntry]:
        return await self.actions.cancel(PERSON, sessions)

    async def stop_runaway(self, notice: Excess) -> list[Outcome]:
        """Stop the session that the notice names, or for a quota all that spend it."""
        named = notice.session and self.engine.find(notice.session.session_id)
        sessions = [named] if named else at_work(self.sessions, notice)
        entries = await self.stop_turns(sessions)
        return [cancel_outcome(entry) for entry in entries if entry.status != Result.SUPERSEDED]

    async def send(self, session_id: str, message: str) -> Sent:
        """From the person, in a window."""
        return await self.actions.send(PERSON, session_id, message, paced=False)

    async def answer_warning(
        self, session_id: str, rule: Rule, copy: Copy | None = None
    ) -> Outcome:
        session = self.engine.find(session_id)
        if rule is Rule.CONTEXT_TOKENS:
            done = await self.actions.compact(PERSON, session)
            return await self.carry_out(done, copy) if isinstance(done, Visit) else done
        if rule.is_hourly:
            return cancel_outcome(*await self.actions.cancel(PERSON, [session]))
        warning = next((warning for warning in session.warnings if warning.rule is rule), None)
        if warning is None:
            raise IslandError("that warning has cleared; nothing is left to do")
        return Outcome(False, f"{warning.text} {warning.label}", warning.command)

    def facts(self) -> AppFacts:
        skipped = {home.root: dict(kinds) for home, kinds in self.sources.skipped.items()}
        problems = list(self.snapshot.problems)
        hung, outdated = self.sources.hung(), self.lan.outdated()
        return AppFacts(__version__, self.has_tray, problems, skipped, hung, outdated)

    def installed_clients(self) -> set[str]:
        return self.sources.clients()

    async def suggested_homes(self) -> dict[str, list[str]]:
        return await off_loop("the search for homes", suggested_homes, SEARCH_LIMIT_S)

    async def checks(self) -> list[Check]:
        from agent_island.service.doctor import checks

        check = partial(checks, self.places, self.facts())
        return await off_loop("a check of the set-up", check, CHECKS_LIMIT_S)

    async def plan_setup(self, purpose: "Purpose", *, remove: bool = False) -> "Plan":
        from agent_island.service import installer

        plan = partial(
            installer.plan, self.places, self.snapshot.settings, [purpose], remove=remove
        )
        return await off_loop(CLIENT_FILES, plan, CLIENT_FILES_LIMIT_S)

    async def lacks_warden_setup(self) -> bool:
        from agent_island.client_settings.entry import Purpose

        return (await self.plan_setup(Purpose.WARDEN)).has_changes

    async def apply_setup(self, plan: "Plan") -> list[Outcome]:
        from agent_island.service import installer

        apply = partial(installer.apply, self.places, plan)
        outcomes = await off_loop(CLIENT_FILES, apply, CLIENT_FILES_LIMIT_S)
        await self.reload_settings()
        return outcomes

    def _linked_control(self, session: Session) -> Control | None:
        return (self.remotes if session.remote else self._answering).control(session)

    def _offer_changed(self, session_id: str) -> None:
        self._answering.offer_changed(session_id)

    def _look_at_desktop(self, asked: Sequence[Session], everyone: Sequence[Session]) -> Sight:
        return look_at_desktop(asked, everyone, self.remotes.is_in_front)

    async def _on_view_state(self, call: Callable[[], None]) -> None:
        with suppress(NoAnswerError):  # The windows can do without what they remember
            await off_loop(VIEW_STATE, call, VIEW_STATE_LIMIT_S)

    def _configure(self, settings: Settings) -> None:
        if settings != self.snapshot.settings:
            self._answering.switch(on=settings.answers and self._is_watching)
            self.engine.configure(settings)
            if self._is_watching:
                self.sources.configure(settings)

    async def _scan(self) -> None:
        self._is_watching = True
        self._answering.switch(on=self.snapshot.settings.answers)
        await self.sources.start(self.snapshot.settings)
        self.engine.mark_ready()
