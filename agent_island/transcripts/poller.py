"""When a home and its files are looked at. File events only bring a look forward."""

import time
from collections.abc import Collection, Iterable

from agent_island.core.durations import DAY_S
from agent_island.core.sighting import Report
from agent_island.loop.clock import next_beat
from agent_island.transcripts.follower import Follower, all_stand_still
from agent_island.transcripts.home_files import HomeFiles
from agent_island.transcripts.paces import Pace, Paces
from agent_island.transcripts.sweeps import LATE_WRITE_S, LONGEST_PAUSE_S, Sweeps

FAST_S = 0.2  # Less than a wait settles for, so that a queued prompt is seen in time
SLOW_S = 1.0
HOT_WITH_EVENTS_S = 3.0  # Between looks at the folders that changed last
IN_USE_S = 60.0  # After the latest change in any of its sessions
SEARCH_SHARE = 1 / 50  # Of a core, for finding the transcript of an open session or a parent
SEARCH_DELAY_S = 0.2  # A client announces a session just before it makes the transcript
LOOKUP_S = 0.02  # Between polls, while a title or a setting is being looked up


class Poller:
    def __init__(self, files: HomeFiles, started_at: float) -> None:
        self._files = files
        self._paces, self._sweeps = Paces(files), Sweeps(files, started_at)
        self._behind: set[str] = set()
        self._fast_at = self._slow_at = self._hot_at = self._review_at = 0.0
        self._in_use_until = 0.0
        self._has_events = self._is_in_use = False
        self._stepped_at = started_at
        self._resting: list[Follower] = []
        self._rest_until = 0.0
        self._announced: set[str] = set()  # Sessions with news, whose transcript is not followed
        self._sought = files.missing()
        self._search_at: float | None = None
        self._search_cost_s = 0.0

    def sweep_soon(self) -> None:
        self._sweeps.hurry()
        self._rest_until = 0.0

    def note_use(self) -> None:
        """A status file has changed, so a session may ask with no word in its transcript."""
        self._in_use_until = time.monotonic() + IN_USE_S

    def is_at_rest(self) -> bool:
        """The least look that shows that `step` would find nothing. False if it cannot tell."""
        tick = time.monotonic()
        if tick >= self._rest_until or not all_stand_still(self._resting):
            return False
        now = time.time()
        self._behind.update(self._in_hot_folders(tick, now))
        self._announced |= self._files.refresh_home(now)
        if self._behind or self._files.has_news:
            return False
        self._slow_at, self._stepped_at = next_beat(SLOW_S, tick), now
        return True

    def step(self, written: Collection[str], *, has_events: bool) -> Report:
        files, tick, now = self._files, time.monotonic(), time.time()
        self._rest_until = 0.0
        if not files.look_for_home():
            self._sweeps.start_over()
            self._behind.update(written)
            self._slow_at = 0.0
            return files.report()
        if has_events != self._has_events:
            self._has_events, self._review_at = has_events, 0.0
        trusts_events = has_events and self._sweeps.events_suffice(tick)
        self._is_in_use = tick < self._in_use_until or not trusts_events
        is_poll = tick >= self._fast_at or tick >= self._slow_at
        paths = {*self._behind, *self._due(tick, now)} if is_poll else self._behind
        paths.update(self._sweeps.step(tick, now, may_be_rare=trusts_events), self._search(tick))
        self._read(written, paths, now, trusts_events=trusts_events)
        # After the transcripts, so that a status is never older than the records beside it.
        if (is_poll or files.has_news) and not files.away:
            self._announced |= files.refresh_home(now)
        report, touched = files.report(), files.take_touched()
        if written or touched:
            self._sweeps.note(written, touched, tick, now)
        if report or touched or self._announced:
            self._follow_up(report, touched, tick, now)
        elif not (self._is_in_use or self._needs_fast_polls()):
            self._come_to_rest()
        return report

    def pause_s(self) -> float:
        if self._rest_until:
            return max(self._slow_at - time.monotonic(), 0.0)
        if self._files.away:
            return SLOW_S
        if self._behind or self._sweeps.is_under_way:
            return 0.0
        if self._files.home.has_lookups:
            return LOOKUP_S
        due = self._fast_at if self._needs_fast_polls() else self._slow_at
        return max(min(due, self._search_at or due) - time.monotonic(), 0.0)

    def _needs_fast_polls(self) -> bool:
        paths = self._paces.paths
        if paths[Pace.AT_WORK] or not self._has_events:
            return True
        return self._is_in_use and bool(paths[Pace.AT_PROMPT] or self._files.home.announced())

    def _come_to_rest(self) -> None:
        """Until the next sweep, a second's poll is only `is_at_rest`, unless something is left."""
        files, paths = self._files, self._paces.paths
        is_pending = self._behind or self._search_at or files.reads.is_busy or files.has_news
        if not (is_pending or files.away or paths[Pace.IN_TURNS]):
            polled = (*paths[Pace.AT_PROMPT], *paths[Pace.SLOW])
            self._resting = [files.followers[path] for path in polled]
            self._rest_until = min(self._sweeps.rare_due, self._review_at)

    def _in_hot_folders(self, tick: float, now: float) -> Iterable[str]:
        if self._has_events and tick < self._hot_at:
            return ()
        self._hot_at = next_beat(HOT_WITH_EVENTS_S, tick)
        return self._files.finder.scan_hot(now - DAY_S, now)

    def _due(self, tick: float, now: float) -> list[str]:
        """The files to look at in this poll."""
        files, paces = self._files, self._paces
        is_slow = tick >= self._slow_at
        self._fast_at, self._slow_at = next_beat(FAST_S, tick), next_beat(SLOW_S, tick)
        due: list[str] = []
        if is_slow:
            files.evict(now - DAY_S)
            paces.choose_for(files.take_touched(), now, has_events=self._has_events)
        if tick >= self._review_at:  # Time alone changes a pace, when a session comes to rest
            self._review_at = tick + LONGEST_PAUSE_S
            paces.choose_for(files.followers, now, has_events=self._has_events)
            due += paces.paths[Pace.SWEPT]
        due += paces.paths[Pace.AT_WORK]
        if paces.paths[Pace.IN_TURNS]:
            due += paces.next_agents()
        if is_slow or self._is_in_use:
            due += paces.paths[Pace.AT_PROMPT]
        if is_slow:
            due += paces.paths[Pace.SLOW]
        return [*due, *self._in_hot_folders(tick, now)]

    def _read(
        self, written: Collection[str], paths: set[str], now: float, *, trusts_events: bool
    ) -> None:
        files, news_since = self._files, self._sweeps.news_since
        last_step_at, self._stepped_at = min(self._stepped_at, now), now
        behind = set[str]()
        if trusts_events and (new := [path for path in written if path not in files.followers]):
            # An event dates a new file better than a rare sweep can, so a copy stays history.
            came_after = last_step_at - LONGEST_PAUSE_S - LATE_WRITE_S
            behind = files.read(new, now, max(news_since, came_after))
        self._behind = behind | files.read({*written, *paths}, now, news_since)

    def _follow_up(self, report: Report, touched: set[str], tick: float, now: float) -> None:
        announced, self._announced = self._announced, set()
        touched.update(sighting.path for sighting in report.seen if sighting.path)
        self._paces.choose_for(touched, now, has_events=self._has_events)
        if not (report or announced):
            return
        self._in_use_until, self._is_in_use = tick + IN_USE_S, True
        self._sought -= announced
        if self._search_at is None and self._files.missing() - self._sought:
            self._search_at = tick + max(SEARCH_DELAY_S, self._search_cost_s / SEARCH_SHARE)

    def _search(self, tick: float) -> list[str]:
        if self._search_at is None or tick < self._search_at:
            return []
        missing = self._files.missing()
        wanted, self._sought, self._search_at = missing - self._sought, missing, None
        found = list(self._files.finder.find(wanted.__contains__)) if wanted else []
        self._search_cost_s = time.monotonic() - tick
        return found
