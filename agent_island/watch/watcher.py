"""One thread for each home, so that a home that hangs delays no other."""

import logging
import threading
import time
from collections.abc import Callable

from agent_island.agents.home import Home
from agent_island.core.wording import DAY_S
from agent_island.watch.hints import Hints
from agent_island.watch.ledger import Ledger, Report
from agent_island.watch.poller import SLOW_S, Poller

log = logging.getLogger(__name__)

GATHER_S = 0.02  # A client writes several lines at once, and one read should take them all
LONGEST_GATHER_S = 0.1  # When many files are written, fewer and larger reports cost far less
BREATH_S = 0.002  # Between slices of a flood, for the other threads
HUNG_S = 10.0
MAX_HINTS = 10_000


class Watcher:
    def __init__(self, home: Home, file_events: bool, deliver: Callable[[Report], None]) -> None:
        """`deliver` is called on the watcher's thread, first with all that is already there."""
        self.home = home
        self.file_events = file_events
        self._deliver = deliver
        self._hints = Hints(home, self._hint)
        self._hinted: set[str] = set()
        self._lock = threading.Lock()
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._busy_since: float | None = None
        threading.Thread(target=self._run, name=f"watch {home.provider}", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()

    def problem(self) -> str | None:
        busy_since = self._busy_since
        if busy_since is not None and time.monotonic() - busy_since > HUNG_S:
            return f"{self.home.root} does not answer, so its sessions cannot ring; check its drive"
        if self._hints.problem:
            return (
                f"{self.home.root} gives no file events ({self._hints.problem}), so it is only"
                " polled; raise the system's limit, or set watch.file_events to false"
            )
        return None

    def _hint(self, path: str) -> None:
        with self._lock:
            if len(self._hinted) < MAX_HINTS:
                self._hinted.add(path)
        self._woken.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._watch()
            except Exception:
                log.exception("Watching %s failed, and starts again", self.home.root)
                self._busy_since = None
                self._stopped.wait(HUNG_S)
        self._hints.stop()

    def _watch(self) -> None:
        ledger, started_at = Ledger(self.home), time.time()
        self._busy_since = time.monotonic()
        self._hints.renew(wanted=self.file_events)
        self._deliver(ledger.survey(started_at - DAY_S, started_at))
        poller, renew_at = Poller(ledger, started_at), 0.0
        while not self._stopped.is_set():
            tick = self._busy_since = time.monotonic()
            if tick >= renew_at:
                renew_at = tick + SLOW_S
                if self._hints.renew(wanted=self.file_events):
                    poller.rescan_soon()
            self._woken.clear()
            with self._lock:
                hinted, self._hinted = self._hinted, set()
            if report := poller.step(hinted, has_events=self._hints.active):
                self._deliver(report)
            self._busy_since = None
            if self._woken.wait(poller.pause_s(has_events=self._hints.active) or BREATH_S):
                time.sleep(min(GATHER_S * max(len(hinted), 1), LONGEST_GATHER_S))
