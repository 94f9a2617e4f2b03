"""Sweeping a home for the transcripts that no event, lock or status has told of.

To ask every file's size costs what the history costs. So while file events come, that is rare, and
the sweeps in between list only the folders that have changed. Once a transcript is seen to change
with no event, every sweep is of all files again.
"""

import random
import time
from collections.abc import Collection, Iterable, Iterator

from agent_island.core.durations import DAY_S
from agent_island.transcripts.home_files import HomeFiles

SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 1.0, 28.0  # Between two sweeps of either kind
SWEEP_SHARE = 1 / 2_000  # Of a core, so a small home is swept more often
# Between two sweeps of all files, while events come.
PAUSE_FOR_EACH_FILE_S, RAREST_SWEEP_S = 0.5, 600.0
SLICE_S = 0.02
EVENT_DELAY_S = 5.0  # A change and its event are seen no further apart, in either order
START_SLACK_S = 1.0
LATE_WRITE_S = 30.0  # How long after its time a record may reach the disk


class Sweeps:
    def __init__(self, files: HomeFiles, started_at: float) -> None:
        self.news_since = started_at - START_SLACK_S  # In a new file, anything older does not ring
        self._files, self._started_at = files, started_at
        self._sweep: Iterator[list[str]] | None = None
        self._is_of_all = True  # The sweep under way, or else the last one
        self._tick = self._all_tick = time.monotonic()  # When the last ended, and the last of all
        self._began_at, self._all_began_at = started_at, 0.0
        self._cost_s, self._pause_s = 0.0, SHORTEST_PAUSE_S
        self._rare_pause_s = self._pause_for_size_s()
        self._saw_all = self._is_hurried = False
        self._heard_at: dict[str, float] = {}  # The time of day of each file's latest event
        self._unheard: dict[str, float] = {}  # Those that have changed without one, and the tick

    @property
    def is_under_way(self) -> bool:
        return self._sweep is not None

    @property
    def rare_due(self) -> float:
        """When `step` next has work, for as long as events suffice."""
        if self._sweep or self._unheard:
            return 0.0
        return min(self._all_due(may_be_rare=True), self._tick + LONGEST_PAUSE_S)

    def note(self, written: Collection[str], read: Iterable[str], tick: float, now: float) -> None:
        """The files that events have named, and those that have been read."""
        for path in written:
            self._heard_at[path] = now
            self._unheard.pop(path, None)
        watched = self._files.home.transcript_folders[0]
        for path in read:
            follower = self._files.followers.get(path)
            heard_until = max(self._heard_at.get(path, 0.0) + EVENT_DELAY_S, self._started_at)
            if follower and follower.changed_at > heard_until and path.startswith(watched):
                self._unheard.setdefault(path, tick)

    def events_suffice(self, tick: float) -> bool:
        """False if they have missed a change, or cannot come from a part of the home."""
        missed_at = next(iter(self._unheard.values()), tick)
        return tick - missed_at < EVENT_DELAY_S and self._files.finder.is_plain

    def start_over(self) -> None:
        """What a sweep found while the home was going proves nothing."""
        self._sweep, self._all_began_at = None, 0.0
        self.hurry()

    def hurry(self) -> None:
        self._is_hurried = True

    def step(self, tick: float, now: float, *, may_be_rare: bool) -> list[str]:
        """The paths that the next slice of a sweep has found, if one is due."""
        self.news_since = min(self.news_since, now)
        if self._sweep is None:
            self._is_of_all = tick >= self._all_due(may_be_rare=may_be_rare)
            if not (self._is_of_all or tick >= self._tick + LONGEST_PAUSE_S):
                return []
            self._sweep = self._begin(now)
        found, began = [], time.monotonic()
        for news in self._sweep:
            found += news
            if time.monotonic() - began > SLICE_S:
                self._cost_s += time.monotonic() - began
                return found
        self._end(tick, self._cost_s + time.monotonic() - began)
        return found

    def _all_due(self, *, may_be_rare: bool) -> float:
        pause_s = max(self._pause_s, self._rare_pause_s) if may_be_rare else self._pause_s
        return 0.0 if self._is_hurried else self._all_tick + pause_s

    def _begin(self, now: float) -> Iterator[list[str]]:
        last_began_at, self._began_at, self._cost_s = self._began_at, now, 0.0
        if not self._is_of_all:
            changed_since = min(last_began_at, now) - LATE_WRITE_S
            return self._files.finder.scan_changed(now - DAY_S, changed_since)
        # Whatever this one finds was not there when the last one began, if that saw all.
        if self._saw_all:
            self.news_since = max(self.news_since, self._all_began_at - LATE_WRITE_S)
        self._all_began_at, self._is_hurried = now, False
        return self._files.finder.scan(now - DAY_S)

    def _end(self, tick: float, cost_s: float) -> None:
        self._sweep, self._tick = None, tick
        followed = self._files.followers
        self._heard_at = {path: at for path, at in self._heard_at.items() if path in followed}
        self._unheard = {path: at for path, at in self._unheard.items() if path in followed}
        if self._is_of_all:
            self._saw_all, self._all_tick = not self._files.finder.troubles(), tick
            self._pause_s = min(max(cost_s / SWEEP_SHARE, SHORTEST_PAUSE_S), LONGEST_PAUSE_S)
            self._rare_pause_s = self._pause_for_size_s()

    def _pause_for_size_s(self) -> float:
        pause_s = min(self._files.finder.count() * PAUSE_FOR_EACH_FILE_S, RAREST_SWEEP_S)
        # Two homes that are swept at once would hand Python's lock back and forth at each file.
        return pause_s * random.uniform(0.95, 1.0)
