"""The transcripts that are followed in one home, and the one sighting that each session gets."""

import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial

from agent_island.core.digest import Digest
from agent_island.core.events import Header
from agent_island.core.session import Tier
from agent_island.core.sighting import HomeKey, Report, Sighting
from agent_island.core.waits import OldWaits
from agent_island.disk.stamps import why_away
from agent_island.disk.troubles import NO_ANSWER, Troubles, slow_project
from agent_island.loop.errands import Errands
from agent_island.transcripts.closures import Closures
from agent_island.transcripts.decoder import Decoder, log_failure
from agent_island.transcripts.finder import Finder
from agent_island.transcripts.follower import Follower
from agent_island.transcripts.home import Home

MAX_ANCESTORS = 8
EVICT_EVERY_S = 300.0
READ_PATIENCE_S = 0.05  # Then the read goes on by itself, and the other files have their turn
SLOW_READ_S = 3.0  # Then the first look does without that file, and it is named
MAX_SLOW_READS = 64  # Past this, only the files of open sessions are begun
LOOK_AGAIN_S = 0.005
# A sync tool adds to the name of its conflict copy.
_OWN_NAME = re.compile(r"[0-9a-f]{12}\.jsonl(\.zst)?$")


class HomeFiles:
    def __init__(self, home: Home, watching_since: float | None = None) -> None:
        """What ended before `watching_since` is old. With None, it is a single look."""
        self.home = home
        self.finder = Finder(home)
        self.key = HomeKey(home.client, home.root)
        self.reads: Errands[None] = Errands(READ_PATIENCE_S)
        self.followers: dict[str, Follower] = {}
        self.sightings: dict[str, Sighting] = {}
        self.away: str | None = None  # Why the whole home is out of reach
        self._watching_since = watching_since
        self._closures = Closures(notes_shells=watching_since is not None)
        self._troubles = Troubles()
        self._paths: dict[str, set[str]] = {}  # By session
        self._filed: dict[str, tuple[str, Digest]] = {}  # By path: its session and last digest
        self._stale: set[str] = set()
        self._touched: set[str] = set()
        self._troubled: dict[str, Follower] = {}  # Those that have had a read fail, by path
        self._announced: frozenset[str] = frozenset()  # As of the latest read
        self._skipped: Counter[str] = Counter()
        self._skipped_reported = 0
        self._evicted_since = 0.0

    @property
    def progress_at(self) -> float:
        """For any thread: when a file or a folder last answered, by the monotonic clock."""
        return max(self.reads.progress_at, self.finder.progress_at)

    def survey(
        self, since: float, now: float, is_wanted: Callable[[str], bool] | None = None
    ) -> Report:
        """The first look: what is recent, open or wanted, and its ancestors."""
        self.home.refresh(now)
        paths = [path for news in self.finder.scan(since) for path in news]
        paths += self.finder.find(is_wanted) if is_wanted else ()
        sought: set[str] = set()
        for _ in range(MAX_ANCESTORS):
            self._read_all(paths, now)
            self._stale.update(self.home.announced())
            self.report()
            if not (missing := self.missing() - sought):
                break
            sought |= missing
            paths = list(self.finder.find(missing.__contains__))
        self.finder.progress_at = time.monotonic()
        self.home.wait_for_lookups(SLOW_READ_S)
        self.refresh_home(time.time())
        self.report()
        sightings, skipped = tuple(self.sightings.values()), tuple(self._skipped.items())
        return Report(self.key, sightings, (), skipped)

    def look_at(self, paths: Collection[str], now: float) -> list[Sighting]:
        """Only the sessions in these files."""
        self._read_all(paths, now)
        self.report()
        self.home.wait_for_lookups(SLOW_READ_S)
        self.refresh_home(time.time())
        self.report()
        return [one for one in self.sightings.values() if one.path in paths]

    def look_for_home(self) -> bool:
        """Whether it is within reach. While it is not, each session keeps its last state."""
        root, folder = self.home.root, self.home.transcript_folders[0]
        self.away = why_away(root, folder) if self.sightings else None
        return self.away is None

    def read(
        self, paths: Iterable[str], now: float, news_since: float, *, is_first_look: bool = False
    ) -> set[str]:
        """Read what is new in these files, and follow them. Returns those with more to read."""
        wanted = [path for path in paths if self._needs_reading(path, now, news_since)]
        unread = self._begin_reads(wanted, now, news_since, is_first_look) if wanted else set()
        for path, outcome in self.reads.take().items():
            if outcome:
                self._fail(outcome)
            if self._file(path):
                unread.add(path)
        return unread

    def take_touched(self) -> set[str]:
        """The files that have been read, begun or let go since the last call."""
        touched, self._touched = self._touched, set()
        return touched

    def refresh_home(self, now: float) -> set[str]:
        """Returns the open sessions with no transcript whose surroundings changed."""
        changed = self.home.refresh(now)
        self._stale.update(self._closures.new_deaths(now))
        if changed is None:
            changed = {*self.sightings, *self.home.announced()}
        elif not changed:
            return set()
        self._stale.update(changed)
        return {session_id for session_id in changed if session_id not in self._paths}

    def missing(self) -> set[str]:
        """Open sessions and parents whose transcript is not followed."""
        return {*self.home.announced(), *self._parents()} - self._paths.keys()

    def evict(self, since: float) -> None:
        """Let go of what has not changed since then, unless it is open or another needs it."""
        if abs(since - self._evicted_since) < EVICT_EVERY_S:
            return
        self._evicted_since = since
        old = [
            follower
            for path, follower in self.followers.items()
            if follower.stamp and follower.active_at < since and path not in self.reads
        ]
        if not old:
            return
        kept = {*self.home.announced(), *self._parents()}
        for follower in old:
            digest = follower.digest
            if digest.header.session_id not in kept and digest.continued_in not in self.sightings:
                self._let_go(follower.path)

    @property
    def has_news(self) -> bool:
        return bool(self._stale) or self.home.has_lookups

    def problems(self, lasting_s: float) -> list[str]:
        """What has kept part of the home from being read, for at least that long."""
        causes = self.finder.troubles() | self.home.troubles()
        causes |= {path: one.trouble for path, one in self._troubled.items() if one.trouble}
        causes |= dict.fromkeys(self.reads.running_for(SLOW_READ_S), NO_ANSWER)
        if self.away:
            causes = {self.home.root: self.away}
        slow = map(slow_project, self.home.hung_projects())
        return [*self._troubles.lasting(causes, lasting_s), *slow]

    def report(self) -> Report:
        if not self._stale:
            return Report(self.key, skipped=self._newly_skipped())
        seen, lost, now = [], [], time.time()
        for session_id in self._stale:
            old = self.sightings.get(session_id)
            try:
                new = self._sighting(session_id, now)
            except Exception as error:
                self._fail(error)
                continue
            if new:
                self.sightings[session_id] = new
                if new != old:
                    seen.append(new)
            elif self.sightings.pop(session_id, None):
                lost.append(session_id)
            if not new and session_id not in self._paths:
                self.home.forget(session_id)
                self._closures.forget(session_id)
        self._stale.clear()
        return Report(self.key, tuple(seen), tuple(lost), self._newly_skipped())

    def _newly_skipped(self) -> tuple[tuple[str, int], ...]:
        before, self._skipped_reported = self._skipped_reported, self._skipped.total()
        return tuple(self._skipped.items()) if self._skipped_reported > before else ()

    def _read_all(self, paths: Iterable[str], now: float) -> None:
        news_since = self._watching_since or now
        unread = self.read(paths, now, news_since, is_first_look=True)
        while unread or self.reads.running_for(0) != self.reads.running_for(SLOW_READ_S):
            time.sleep(0 if unread else LOOK_AGAIN_S)
            unread = self.read(unread, now, news_since, is_first_look=True)
        self.read((), now, news_since)

    def _begin_reads(
        self, wanted: list[str], now: float, news_since: float, is_first_look: bool
    ) -> set[str]:
        """Returns those that a slow read has kept from their turn."""
        self._touched.update(wanted)
        self._announced = frozenset(self.home.announced())
        urgent = [path for path in wanted if not self._can_wait(path)]
        is_crowded = len(self.reads.running_for(0)) >= MAX_SLOW_READS
        calls = {
            path: partial(self._poll, self.followers[path], now, news_since, is_first_look)
            for path in (urgent if is_crowded else (*urgent, *wanted))
        }
        return set(self.reads.run(calls))

    def _needs_reading(self, path: str, now: float, news_since: float) -> bool:
        if path in self.reads:
            return False
        if follower := self.followers.get(path):
            # Behind a link, even asking for its size may hang.
            return self.finder.is_linked(path) or not follower.is_current(now)
        if named_id := self.home.session_id_of(path):
            decoder = Decoder(self.home.reader, named_id, self._skipped, self._may_be_open)
            self.followers[path] = Follower(path, decoder, news_since)
        return bool(named_id)

    def _may_be_open(self, header: Header) -> bool:
        """On the errands' thread. A subagent's root may not have been read yet."""
        is_unsure = header.tier is Tier.SUBAGENT or not header.announces_process
        return is_unsure or header.session_id in self._announced or not self._announced

    def _can_wait(self, path: str) -> bool:
        session_id = self.followers[path].digest.header.session_id
        return path not in self._filed and session_id not in self._announced

    def _poll(self, follower: Follower, now: float, news_since: float, is_first_look: bool) -> None:
        """On the errands' thread."""
        is_new = follower.stamp is None
        if follower.poll(now, news_since) and follower.stamp:
            self.home.read_side_files(follower.digest.header, follower.path)
        if is_new and is_first_look:
            follower.mark_as_old(self._watching_since)

    def _file(self, path: str) -> bool:
        """Note what a read has changed. Returns whether there is more to read."""
        follower = self.followers[path]
        self._touched.add(path)
        if follower.trouble:
            self._troubled[path] = follower
        if follower.is_gone:
            if self.look_for_home():
                self._let_go(path)
            return False
        session_id = follower.digest.header.session_id
        if follower.has_session and self._filed.get(path, ("", None))[1] is not follower.digest:
            self._unfile(path)
            self._filed[path] = session_id, follower.digest
            self._paths.setdefault(session_id, set()).add(path)
            self._stale.add(session_id)
        elif not follower.has_session:
            self._unfile(path)
        return follower.behind

    def _let_go(self, path: str) -> None:
        del self.followers[path]
        self._troubled.pop(path, None)
        self._touched.add(path)
        self._unfile(path)

    def _unfile(self, path: str) -> None:
        if filed := self._filed.pop(path, None):
            session_id = filed[0]
            self._stale.add(session_id)
            self._paths[session_id].discard(path)
            if not self._paths[session_id]:
                del self._paths[session_id]

    def _fail(self, error: Exception) -> None:
        log_failure(self._skipped, "a session that could not be read", error)

    def _parents(self) -> set[str]:
        sightings = self.sightings.values()
        named = (one.surroundings.parent_id or one.digest.header.parent_id for one in sightings)
        return set(filter(None, named))

    def _sighting(self, session_id: str, now: float) -> Sighting | None:
        """Of a session's files, as after a revert or archiving, the latest one."""
        files = [
            (path, self._filed[path][1], self.followers[path].old_waits)
            for path in self._paths.get(session_id, ())
        ]
        found = [self._sighted(*file) for file in files]
        if not found and (header := self.home.bare_header(session_id)):
            found = [self._sighted(None, Digest(header), OldWaits())]
        if len(found) > 1:
            found = [one for one in found if not self.home.is_leftover(one)]
        if not found:
            return None
        sighting = self._closures.weigh(max(found, key=_rank), now)
        return None if self.home.is_leftover(sighting) else sighting

    def _sighted(self, path: str | None, digest: Digest, old_waits: OldWaits) -> Sighting:
        if path and (header := self.home.whole_header(digest.header, path)) is not digest.header:
            digest = digest._replace(header=header)
        around = self.home.surroundings(digest, path)
        status, since = around.status, self._watching_since
        if status and status.replayed and since and status.since >= since:
            around = around._replace(status=replace(status, replayed=False))
        return Sighting(self.home.client, self.home.root, path, digest, around, old_waits)


def _rank(sighting: Sighting) -> tuple[float, bool, bool, str]:
    digest, path = sighting.digest, sighting.path or ""
    latest = max(digest.clock or 0, digest.header.started_at or 0)
    return latest, sighting.surroundings.live is not False, bool(_OWN_NAME.search(path)), path
