"""One thread for each home, so that a home that hangs delays no other."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import closing

from agent_island.clients.client import Source
from agent_island.clients.registry import CLIENTS
from agent_island.core.durations import DAY_S
from agent_island.core.sighting import HomeKey, Report, SourceOptions
from agent_island.disk.troubles import NO_ANSWER, unreadable
from agent_island.loop.clock import next_beat

log = logging.getLogger(__name__)

HUNG_S = 10.0  # After this long with no progress, the person is told
STUCK_S = 4.0  # After this long with no progress, commands keep away from the home
LASTING_S = 3.0  # A shorter trouble is not worth telling
ASK_FOR_PROBLEMS_S = 3.0
RESTART_S = 2.0
LONGEST_RESTART_S = 60.0


class Watcher:
    def __init__(
        self, home: HomeKey, since: float, file_events: bool, deliver: Callable[[Report], None]
    ) -> None:
        """What ended before `since` is old, and does not ring.

        `deliver` is called on the watcher's thread, first with all that is already there.
        """
        self.home = home
        self.file_events = file_events
        self._options = SourceOptions(since, lambda: self.file_events)
        self._deliver = deliver
        self._source: Source | None = None
        self._delivered: set[str] = set()  # So that a new source can tell which have gone
        self._problems: list[str] = []
        self._hung_projects: list[str] = []
        self._is_first_scan, self._has_failed = True, False
        self._stopped = threading.Event()
        self._busy_since: float | None = None
        threading.Thread(target=self._run, name=f"watch {home.client}", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def problems(self) -> list[str]:
        """Why some of its sessions cannot ring, or ring late. For any thread."""
        root, busy_since = self.home.root, self._busy_since
        if self._has_failed:
            return [f"watching {root} failed, so its sessions cannot ring; please report the log"]
        if self._stalled_for_s() > HUNG_S:
            return [unreadable(root, NO_ANSWER)]
        if self._is_first_scan and busy_since and time.monotonic() - busy_since > HUNG_S:
            return [f"{root} is large and still being read, so its alarms will come late"]
        return self._problems

    def hung(self) -> list[str]:
        """The home, or the project folders, that a thread of ours is waiting for."""
        return [self.home.root] if self._stalled_for_s() > STUCK_S else self._hung_projects

    def _stalled_for_s(self) -> float:
        source, busy_since = self._source, self._busy_since
        progress_at = source.progress_at() if source else None
        return time.monotonic() - max(busy_since or math.inf, progress_at or 0.0)

    def _run(self) -> None:
        restart_s = RESTART_S
        while not self._stopped.is_set():
            try:
                self._busy_since, self._is_first_scan = time.monotonic(), True
                self._source = CLIENTS[self.home.client].source(self.home.root, self._options)
                with closing(self._source):
                    self._watch(self._source)
            except Exception:
                log.exception("Watching %s failed, and starts again", self.home.root)
                self._busy_since, self._has_failed = None, True
                self._stopped.wait(restart_s)
                restart_s = min(restart_s * 2, LONGEST_RESTART_S)

    def _watch(self, source: Source) -> None:
        first = source.survey(time.time() - DAY_S)
        gone = self._delivered - {sighting.session_id for sighting in first.seen}
        self._pass_on(first._replace(lost=tuple(gone)))
        self._is_first_scan, ask_at = False, 0.0
        while not self._stopped.is_set():
            now = self._busy_since = time.monotonic()
            if now >= ask_at:
                ask_at = next_beat(ASK_FOR_PROBLEMS_S, now)
                self._problems = source.problems(LASTING_S)
                self._hung_projects = source.hung_projects()
            if report := source.poll():
                self._pass_on(report)
            self._busy_since, self._has_failed = None, False
            source.wait()

    def _pass_on(self, report: Report) -> None:
        self._delivered.difference_update(report.lost)
        self._delivered.update(sighting.session_id for sighting in report.seen)
        self._deliver(report)
