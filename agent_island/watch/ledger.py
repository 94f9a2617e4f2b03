"""The transcripts that are followed in one home, and the one sighting that each session gets."""

import os
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from agent_island.agents.home import Home
from agent_island.core.digest import Digest
from agent_island.core.sighting import Sighting
from agent_island.formats.reader import READERS
from agent_island.watch.decoder import Decoder
from agent_island.watch.finder import Finder
from agent_island.watch.follower import Follower

# A home's clock may lag ours, as under WSL, so a record that is appended may look this old.
CLOCK_SKEW_S = 300.0
MAX_ANCESTORS = 8
EVICT_EVERY_S = 300.0


class Report(NamedTuple):
    home: str
    seen: tuple[Sighting, ...] = ()
    lost: tuple[str, ...] = ()
    skipped: tuple[tuple[str, int], ...] = ()  # The totals so far, if they have grown

    def __bool__(self) -> bool:
        return bool(self.seen or self.lost or self.skipped)


class Ledger:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.finder = Finder(home)
        self.followers: dict[str, Follower] = {}
        self.sightings: dict[str, Sighting] = {}
        self._paths: dict[str, set[str]] = {}
        self._stale: set[str] = set()
        self._skipped: Counter[str] = Counter()
        self._skipped_reported = 0
        self._evicted_since = 0.0

    def survey(
        self, since: float, now: float, is_wanted: Callable[[str], bool] | None = None
    ) -> Report:
        """The first look: what is recent, open or wanted, and its ancestors. It is all history."""
        self.home.refresh(now)
        paths = [path for news in self.finder.scan(since) for path in news]
        paths += self.finder.find(is_wanted) if is_wanted else ()
        sought: set[str] = set()
        for _ in range(MAX_ANCESTORS):
            for path in paths:
                if follower := self.read(path, now, now - CLOCK_SKEW_S):
                    follower.history = follower.history._replace(everything=True)
            self._stale.update(self.home.announced())
            self.report()
            if not (missing := self.missing() - sought):
                break
            sought |= missing
            paths = list(self.finder.find(missing.__contains__))
        return Report(
            self.home.root, tuple(self.sightings.values()), (), tuple(self._skipped.items())
        )

    def read(self, path: str, now: float, news_since: float) -> Follower | None:
        """Read what is new in this file, following it from now on if it is a transcript."""
        if (follower := self.followers.get(path)) is None:
            if not (named_id := self.home.session_id_of(os.path.basename(path))):
                return None
            decoder = Decoder(READERS[self.home.provider], named_id, self._skipped)
            follower = self.followers[path] = Follower(path, decoder, news_since)
        former_id = follower.digest.header.session_id
        if follower.poll(now, news_since):
            self._unlink(former_id, path)
            if follower.stamp is None:
                del self.followers[path]
            elif follower.has_session:
                self._stale.add(follower.digest.header.session_id)
                self._paths.setdefault(follower.digest.header.session_id, set()).add(path)
        return follower

    def refresh_home(self, now: float) -> set[str]:
        """Returns the open sessions with no transcript whose surroundings changed."""
        changed = self.home.refresh(now)
        changed = {*self.sightings, *self.home.announced()} if changed is None else set(changed)
        self._stale |= changed
        return changed - self._paths.keys()

    def missing(self) -> set[str]:
        """Open sessions and parents whose transcript is not followed."""
        return {*self.home.announced(), *self._parents()} - self._paths.keys()

    def evict(self, since: float) -> None:
        """Let go of what has not changed since then, unless it is open or has a child that has."""
        if abs(since - self._evicted_since) < EVICT_EVERY_S:
            return
        self._evicted_since = since
        old = [follower for follower in self.followers.values() if follower.active_at < since]
        if not old:
            return
        kept = {*self.home.announced(), *self._parents()}
        for follower in old:
            if (session_id := follower.digest.header.session_id) not in kept:
                del self.followers[follower.path]
                self._unlink(session_id, follower.path)

    @property
    def has_news(self) -> bool:
        return bool(self._stale)

    def report(self) -> Report:
        seen, lost = [], []
        for session_id in self._stale:
            old, new = self.sightings.pop(session_id, None), self._sighting(session_id)
            if new:
                self.sightings[session_id] = new
                seen += [new] if new != old else []
            elif old:
                lost.append(session_id)
                self.home.forget(session_id)
        self._stale.clear()
        total = self._skipped.total()
        skipped = tuple(self._skipped.items()) if total > self._skipped_reported else ()
        self._skipped_reported = total
        return Report(self.home.root, tuple(seen), tuple(lost), skipped)

    def _unlink(self, session_id: str, path: str) -> None:
        if paths := self._paths.get(session_id):
            self._stale.add(session_id)
            paths.discard(path)
            if not paths:
                del self._paths[session_id]

    def _parents(self) -> set[str]:
        sightings = self.sightings.values()
        named = (one.surroundings.parent_id or one.digest.header.parent_id for one in sightings)
        return set(filter(None, named))

    def _sighting(self, session_id: str) -> Sighting | None:
        """Of a session's files, as after Codex's revert or archiving, the latest one."""
        home = self.home
        found = [
            Sighting(
                home.provider,
                home.root,
                f.path,
                f.digest,
                home.surroundings(f.digest, f.path),
                f.history,
            )
            for f in map(self.followers.__getitem__, self._paths.get(session_id, ()))
        ]
        if not found and (header := home.bare_header(session_id)):
            digest = Digest(header)
            return Sighting(home.provider, home.root, None, digest, home.surroundings(digest, None))
        return max(found, key=_rank, default=None)


def _rank(sighting: Sighting) -> tuple[float, bool, str]:
    digest = sighting.digest
    latest = max(digest.clock or 0, digest.header.started_at or 0)
    return latest, sighting.surroundings.live is not False, sighting.path or ""
