"""Watching a home after the first look: file events wake the poller early."""

import threading
import time
from collections.abc import Collection
from functools import cached_property

from agent_island.core.session import Tier
from agent_island.core.sighting import Report, SourceOptions
from agent_island.loop.clock import next_beat
from agent_island.transcripts.file_events import FileEvents
from agent_island.transcripts.home_files import HomeFiles
from agent_island.transcripts.poller import SLOW_S, Poller

GATHER_S = 0.01  # A client writes several lines at once, and one read should take them all
LONGEST_GATHER_S = 0.1  # When many files are written, fewer and larger reports cost far less
BREATH_S = 0.002  # Between slices of a flood, for the other threads
RENEW_S = 5.0  # Between checks that the watched folder is still the same one
MAX_WRITTEN_PATHS = 10_000


class Watch:
    def __init__(self, files: HomeFiles, options: SourceOptions) -> None:
        self._files, self._options = files, options
        self._events = FileEvents(files.home, self._on_file_event, self._on_status_event)
        self._written: set[str] = set()  # Under the lock, since events come on another thread
        self._lock, self._woken = threading.Lock(), threading.Event()
        self._may_ring = threading.Event()  # What was written is not only subagents'
        self._has_new_status = False
        self._last_written = 0
        self._renew_at = 0.0
        files.reads.on_late_result = self._woken.set

    def renew_file_events(self) -> bool:
        """Returns whether they now come from another folder, or no longer come."""
        return self._events.renew(wanted=self._options.wants_file_events())

    def poll(self) -> Report:
        if (now := time.monotonic()) >= self._renew_at:
            self._renew_at = next_beat(SLOW_S if self._events.is_awaited else RENEW_S, now)
            if self.renew_file_events():
                self._poller.sweep_soon()
        written: Collection[str] = ()
        if self._woken.is_set():
            self._woken.clear()
            self._may_ring.clear()
            with self._lock:
                written, self._written = self._written, set()
                has_new_status, self._has_new_status = self._has_new_status, False
            if has_new_status:
                self._poller.note_use()
        elif self._events.active and self._poller.is_at_rest():
            return Report(self._files.key)
        self._last_written = len(written)
        return self._poller.step(written, has_events=self._events.active)

    def wait(self) -> None:
        if self._woken.wait(self._poller.pause_s() or BREATH_S):
            time.sleep(GATHER_S)
            self._may_ring.wait(min(GATHER_S * self._last_written, LONGEST_GATHER_S) - GATHER_S)

    def problems(self) -> list[str]:
        if not (cause := self._events.problem):
            return []
        return [
            f"{self._files.home.root} gives no file events ({cause}), so it is only"
            " polled; raise the system's limit, or set watch.file_events to false"
        ]

    def close(self) -> None:
        self._events.stop()

    @cached_property
    def _poller(self) -> Poller:
        """Made after the first look, since it starts from what that has found."""
        return Poller(self._files, self._options.watching_since or time.time())

    def _on_file_event(self, path: str) -> None:
        with self._lock:
            if len(self._written) < MAX_WRITTEN_PATHS:
                self._written.add(path)
        follower = self._files.followers.get(path)
        if follower and follower.digest.header.tier is Tier.INTERACTIVE:
            self._may_ring.set()
        self._woken.set()

    def _on_status_event(self) -> None:
        with self._lock:
            self._has_new_status = True
        self._woken.set()
