"""A phrase in all the transcripts, the newest first. There is no index.

Transcripts are taken in the order in which they were last written, since nothing in one is newer
than that. A hit is given once no transcript that is still unread could have a newer one.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from agent_island.clients.registry import history_of
from agent_island.core.errors import IslandError
from agent_island.core.page import Hit
from agent_island.core.phrase import Phrase
from agent_island.core.session import Session, Tier
from agent_island.history.shelves import Shelved, Shelves

FIRST_BATCH, GROWTH, LARGEST_BATCH = 8, 8, 8_192  # Sessions. The first hits are soon given
# Past the limit, this much more is read to see whether anything is left.
LOOK_ON_BYTES = 8 * 2**20


class Match(NamedTuple):
    session: Session
    hit: Hit


class Search:
    def __init__(
        self, shelves: Shelves, phrase: Phrase, since: float = 0.0, *, all_tiers: bool = False
    ) -> None:
        self.done = 0.0  # From 0 to 1
        self.has_more = False  # Also true if the search stopped before it could tell
        self._shelves, self._phrase = shelves, phrase
        self._since, self._all_tiers = since, all_tiers
        self._read_bytes = 0
        self._order = count()
        # Each session's next match, or None while it is being sought, by how new that can be.
        self._pending: list[tuple[float, int, Match | None, Iterator[Match | None]]] = []

    def matches(self, limit: int) -> Iterator[Match | None]:
        """It also yields None as it reads on, so that the caller can show progress."""
        seen, stop_at = set[str](), float("inf")
        for match in self._all():
            is_new = match is not None and match.hit.identity not in seen
            if len(seen) == limit and (is_new or self._read_bytes > stop_at):
                self.has_more = True
                return
            if match and is_new:
                seen.add(match.hit.identity)
                stop_at = self._read_bytes + LOOK_ON_BYTES
            yield match if is_new else None

    def _all(self) -> Iterator[Match | None]:
        """`_read_bytes` grows ahead of each batch, so that `matches` can stop before it is read."""
        wanted = [one for one in self._shelves.newest_first() if one.written_at >= self._since]
        total, sifted, start, size = _bytes(wanted) or 1, 0, 0, FIRST_BATCH
        while batch := wanted[start : start + size]:
            yield from self._newer_than(batch[0].written_at)
            self._read_bytes += (batch_bytes := _bytes(batch))
            yield None
            for shelved in self._holding(batch):
                yield from self._newer_than(shelved.written_at)
                for session in self._shelves.sessions_of([shelved]):
                    if self._all_tiers or session.tier is Tier.INTERACTIVE:
                        self._add(shelved.written_at, None, self._in_session(session))
            start, size = start + size, min(size * GROWTH, LARGEST_BATCH)
            self.done = (sifted := sifted + batch_bytes) / total
        yield from self._newer_than(float("-inf"))

    def _holding(self, batch: Sequence[Shelved]) -> list[Shelved]:
        ids = set[str]()
        for archive, _ in self._shelves.listings:
            if files := [file for one in batch if one.archive is archive for file in one.files]:
                ids.update(file.session_id for file in archive.holding(files, self._phrase))
        return [one for one in batch if one.session_id in ids]

    def _add(self, at: float, match: Match | None, rest: Iterator[Match | None]) -> None:
        heapq.heappush(self._pending, (-at, next(self._order), match, rest))

    def _newer_than(self, bound: float) -> Iterator[Match | None]:
        while self._pending and -self._pending[0][0] >= bound:
            at, _, match, rest = heapq.heappop(self._pending)
            yield match
            for following in rest:
                self._add((following and following.hit.time) or -at, following, rest)
                break

    def _in_session(self, session: Session) -> Iterator[Match | None]:
        before = None
        try:
            history = history_of(session)
            while True:
                hits, before, read_bytes = history.find(self._phrase.typed, before)
                self._read_bytes += read_bytes
                recent = [hit for hit in hits if hit.time is None or hit.time >= self._since]
                yield from (Match(session, hit) for hit in recent)
                if before is None or (hits and not recent):
                    return
                yield None
        except IslandError as error:
            self._shelves.problems.append(str(error))


def _bytes(shelved: Sequence[Shelved]) -> int:
    return sum(file.size_bytes for one in shelved for file in one.files)
