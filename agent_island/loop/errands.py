"""Many small reads in a row, of which any one may hang without holding up the rest."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, TypeVar

from agent_island.loop.jobs import Job

T = TypeVar("T")


class Errands(Generic[T]):
    """For use from one thread. The calls run on another, which is left behind if one hangs."""

    def __init__(self, patience_s: float) -> None:
        self.on_late_result: Callable[[], object] = lambda: None  # Called on the other thread
        self._patience_s = patience_s
        self._lock = threading.Lock()
        self._running: dict[str, float] = {}  # When each began
        self._results: dict[str, T | Exception] = {}
        self.progress_at = time.monotonic()  # When the latest call began

    def __contains__(self, key: str) -> bool:
        """Whether its call is running, or its result has not been taken."""
        with self._lock:
            return key in self._running or key in self._results

    @property
    def is_busy(self) -> bool:
        """Whether any call is running, or has a result to take."""
        return bool(self._running or self._results)

    def run(self, calls: Mapping[str, Callable[[], T]]) -> list[str]:
        """Make the calls in order, until one is slow. Returns the keys of those not begun."""
        waiting = deque((key, call) for key, call in calls.items() if key not in self)
        if not waiting:
            return []
        late = threading.Event()
        self.progress_at = time.monotonic()
        job = Job("reading", partial(self._work, waiting, late))
        while not job.wait(self._patience_s):
            with self._lock:
                if self._running and time.monotonic() - self.progress_at >= self._patience_s:
                    rest = [key for key, _ in waiting]
                    waiting.clear()
                    late.set()
                    return rest
        return []

    def take(self) -> dict[str, T | Exception]:
        """What each call that has ended returned or raised."""
        with self._lock:
            results, self._results = self._results, {}
        return results

    def running_for(self, seconds: float) -> list[str]:
        with self._lock:
            return [key for key, at in self._running.items() if time.monotonic() - at >= seconds]

    def _work(self, waiting: deque[tuple[str, Callable[[], T]]], late: threading.Event) -> None:
        while True:
            with self._lock:
                if not waiting:
                    break
                key, call = waiting.popleft()
                self.progress_at = self._running[key] = time.monotonic()
            result: T | Exception
            try:
                result = call()
            except Exception as error:
                result = error
            with self._lock:
                del self._running[key]
                self._results[key] = result
        if late.is_set():
            self.on_late_result()
