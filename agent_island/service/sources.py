"""What feeds the engine: a watcher for each home, Codex's daemons, and the hook."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from agent_island.agents.codex_requests import follow_requests
from agent_island.agents.homes import HOMES, stopped_homes, watched_homes
from agent_island.agents.hook_requests import follow_hooks
from agent_island.core.resume import wsl_place
from agent_island.core.roster import DAEMON, HOOK
from agent_island.core.session import Provider
from agent_island.core.settings import Settings
from agent_island.core.verdict import Status
from agent_island.engine.engine import Engine
from agent_island.service.tasks import Tasks
from agent_island.store.places import Places
from agent_island.watch.ledger import Report
from agent_island.watch.watcher import Watcher

log = logging.getLogger(__name__)

FIRST_SCAN_WAIT_S = 10.0  # Then a home that hangs no longer holds back `ready`
ASK_WSL_S = 5.0
LOG_GROWTH = 10  # A kind of skipped record is logged again each time that it grows tenfold

HomeKey = tuple[Provider, str]


class Sources:
    def __init__(self, places: Places, engine: Engine, tasks: Tasks) -> None:
        self.skipped: dict[HomeKey, dict[str, int]] = {}
        self._places, self._engine, self._tasks = places, engine, tasks
        self._loop = asyncio.get_running_loop()
        self._watchers: dict[HomeKey, Watcher] = {}
        self._daemons: dict[HomeKey, asyncio.Task[None]] = {}
        self._settings = Settings()
        self._awake: set[HomeKey] = set()  # Homes in WSL are watched only while they are
        self._wsl_task: asyncio.Task[None] | None = None
        self._scanned = asyncio.Event()
        self._logged: Counter[tuple[HomeKey, str]] = Counter()

    async def start(self, settings: Settings) -> None:
        """Returns once the first scan is done."""
        hooks = partial(self._report, HOOK)
        self._tasks.keep("hooks", lambda: follow_hooks(self._places, hooks))
        self.configure(settings)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._scanned.wait(), FIRST_SCAN_WAIT_S)

    def configure(self, settings: Settings) -> None:
        self._settings, homes = settings, watched_homes(self._places, settings)
        in_wsl = [key for key in homes if wsl_place(key[1])]
        if in_wsl and self._wsl_task is None:
            self._wsl_task = self._tasks.keep("Looking for WSL", self._follow_wsl)
        wanted = [key for key in homes if key not in in_wsl or key in self._awake]
        for key in self._watchers.keys() - wanted:
            self._remove(key)
        for key in wanted:
            if key not in self._watchers:
                self._add(key, settings.file_events)
            self._watchers[key].file_events = settings.file_events

    def problems(self) -> list[str]:
        """For any thread."""
        return [text for watcher in list(self._watchers.values()) if (text := watcher.problem())]

    def stop(self) -> None:
        for watcher in self._watchers.values():
            watcher.stop()
        self._watchers = {}

    async def _follow_wsl(self) -> None:
        while True:
            homes = watched_homes(self._places, self._settings)
            self._awake = set(homes) - await asyncio.to_thread(stopped_homes, homes)
            self.configure(self._settings)
            await asyncio.sleep(ASK_WSL_S)

    def _add(self, key: HomeKey, file_events: bool) -> None:
        provider, root = key

        def deliver(report: Report) -> None:
            with suppress(RuntimeError):  # The loop has closed
                self._loop.call_soon_threadsafe(self._take, key, report)

        self._watchers[key] = Watcher(HOMES[provider](root), file_events, deliver)
        if provider is Provider.CODEX:
            follow = partial(follow_requests, Path(root), partial(self._report, DAEMON))
            self._daemons[key] = self._tasks.keep("Codex's daemon", follow)

    def _remove(self, key: HomeKey) -> None:
        self._watchers.pop(key).stop()
        self.skipped.pop(key, None)
        if daemon := self._daemons.pop(key, None):
            daemon.cancel()
        self._engine.lose_home(key[1])

    def _take(self, key: HomeKey, report: Report) -> None:
        if key not in self._watchers:
            return
        self._engine.take(report)
        self.skipped.setdefault(key, {}).update(report.skipped)
        for kind, count in report.skipped:
            if count >= LOG_GROWTH * self._logged[key, kind]:
                self._logged[key, kind] = count
                log.warning("Skipped in %s: %s (%d so far)", report.home, kind, count)
        if self._watchers.keys() <= self.skipped.keys():
            self._scanned.set()

    def _report(self, source: str, session_id: str, status: Status | None) -> None:
        self._engine.report_status(session_id, source, status)
