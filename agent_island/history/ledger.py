"""Every call of the model since some time, each once, with its cost.

A transcript is kept as sums for each quarter of an hour, since every local day begins at one. Its
single calls are read only if another transcript shares some, or the time falls within a quarter.
"""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing
from hashlib import blake2b
from typing import Any, NamedTuple

from agent_island.clients.client import Archive
from agent_island.core.errors import IslandError
from agent_island.core.stored import Bookmark, Call, Owner, Stored
from agent_island.history.prices import MAX_MODEL_CHARS, Prices
from agent_island.history.shelves import Shelves
from agent_island.history.values import OnProgress
from agent_island.store.places import Places
from agent_island.store.usage_cache import UsageCache

QUARTER_S = 900
MAX_ANCESTORS = 8
RATES_KEY = "rates"

# A time, a subagent that shares the transcript, the model, and then the fields of `Amounts`.
# They are plain tuples, because there may be a million.
Line = tuple[float, str | None, str | None, int, int, int, int, float, int]
Calls = dict[int, tuple[Line, bool]]  # By a hash of the id, with whether it is a copy


class _Counted(NamedTuple):
    """What the cache keeps of a transcript, beside its `Calls`."""

    stamp: tuple[float, ...]
    owner: tuple[Any, ...]  # The fields of an `Owner`
    sums: list[Line]
    call_keys: bytes
    bookmark: Bookmark | None


class Account(NamedTuple):
    """One transcript's share."""

    family: tuple[str, ...]  # Its session's id, and then those of its ancestors
    cwd: str | None  # Of its topmost ancestor
    lines: list[Line]


def accounts(places: Places, shelves: Shelves, since: float, tell: OnProgress) -> list[Account]:
    """Blocks. What cannot be read is added to the shelves' problems."""
    prices = Prices(shelves.settings)
    with closing(UsageCache(places, prices.edition)) as cache:
        return _Ledger(shelves, prices, cache).accounts(since, tell)


class _Ledger:
    def __init__(self, shelves: Shelves, prices: Prices, cache: UsageCache) -> None:
        self._problems, self._prices, self._cache = shelves.problems, prices, cache
        self._files: dict[str, tuple[Archive, Stored]] = {
            f"{one.path} {one.session_id}": (archive, one)
            for archive, listing in shelves.listings
            for one in listing
        }
        self._by_session = {one.session_id: key for key, (_, one) in self._files.items()}
        self._kept = cache.summaries()
        prices.known = dict(self._kept.get(RATES_KEY) or {})
        if not self._problems:
            cache.drop(self._kept.keys() - self._files.keys() - {RATES_KEY})
        self._owners: dict[str, Owner | None] = {}

    def accounts(self, since: float, tell: OnProgress) -> list[Account]:
        keys = sorted(key for key, (_, one) in self._files.items() if one.written_at >= since)
        sizes = {key: self._files[key][1].size_bytes for key in keys if not self._is_current(key)}
        total, done = sum(sizes.values()) or 1, 0
        for key, size in sizes.items():
            self._count(key)
            tell((done := done + size) / total)
        counted = {key: _Counted(*self._kept[key]) for key in keys if self._is_current(key)}
        found = [
            Account(*self._family(key, counted[key]), lines)
            for key, lines in self._lines(counted, since).items()
            if lines
        ]
        if self._prices.known != self._kept.get(RATES_KEY, {}):
            self._cache.put(RATES_KEY, self._prices.known)
        return found

    def _lines(self, counted: dict[str, _Counted], since: float) -> dict[str, list[Line]]:
        shared, found = _shared(one.call_keys for one in counted.values()), {}
        claims: dict[int, tuple[str, Line, bool]] = {}
        for key, one in counted.items():
            is_cut = any(line[0] < since < line[0] + QUARTER_S for line in one.sums)
            if not is_cut and (not shared or shared.isdisjoint(array("q", one.call_keys))):
                found[key] = [line for line in one.sums if line[0] >= since]
                continue
            own = []
            for call_key, (line, is_copy) in self._calls(key).items():
                if call_key in shared:
                    claims[call_key] = _better(claims.get(call_key), (key, line, is_copy))
                elif line[0] >= since:
                    own.append(line)
            found[key] = _summed(own)
        for key, line, _ in claims.values():
            if line[0] >= since:
                found[key].append(line)
        return found

    def _is_current(self, key: str) -> bool:
        kept = self._kept.get(key)
        return kept is not None and kept[0] == self._files[key][1].stamp

    def _calls(self, key: str) -> Calls:
        calls = self._kept_calls(key)
        return self._count(key) if calls is None else calls

    def _kept_calls(self, key: str) -> Calls | None:
        """None also if another process has counted it further since."""
        kept = self._kept.get(key)
        stamp, calls = (kept and self._cache.details_of(key)) or (None, None)
        return calls if kept and stamp == kept[0] else None

    def _count(self, key: str) -> Calls:
        (archive, stored), kept = self._files[key], self._kept.get(key)
        earlier = self._kept_calls(key) if kept and kept[-1] else None
        try:
            tally = archive.tally(stored, kept[-1] if kept and earlier is not None else None)
        except IslandError as error:
            self._problems.append(str(error))
            self._kept[key] = None
            return {}
        calls = earlier if earlier and tally.goes_on else {}
        self._add(calls, tally.calls, key)
        sums, call_keys = _summed(line for line, _ in calls.values()), array("q", calls).tobytes()
        self._kept[key] = stored.stamp, tuple(tally.owner), sums, call_keys, tally.bookmark
        self._cache.put(key, self._kept[key], (stored.stamp, calls))
        return calls

    def _add(self, calls: Calls, more: Iterable[Call], key: str) -> None:
        """Of a call's lines, the one with the most tokens counts, at the first one's time."""
        price = self._prices.of
        for at, spent, is_copy, agent_id in more:
            name = (spent.call_id or f"{key} {at}").encode("utf-8", "surrogatepass")
            call_key = int.from_bytes(blake2b(name, digest_size=8).digest(), signed=True)
            tokens, model = spent.tokens[:4], spent.model and spent.model[:MAX_MODEL_CHARS]
            known = calls.get(call_key)
            if not known or sum(known[0][3:7]) < sum(tokens):
                began_at = known[0][0] if known else at
                calls[call_key] = (began_at, agent_id, model, *tokens, *price(spent, at)), is_copy

    def _family(self, key: str, counted: _Counted) -> tuple[tuple[str, ...], str | None]:
        archive, stored = self._files[key]
        owner = archive.placed(Owner(*counted.owner), stored)
        ids, cwd, parent_id = [owner.session_id], owner.cwd, owner.parent_id
        while parent_id and parent_id not in ids and len(ids) <= MAX_ANCESTORS:
            ids.append(parent_id)
            parent = self._owner_of(parent_id)
            cwd, parent_id = (parent.cwd or cwd, parent.parent_id) if parent else (cwd, None)
        return tuple(ids), cwd

    def _owner_of(self, session_id: str) -> Owner | None:
        """Its transcript may be older than those that were asked for."""
        if session_id not in self._owners and (key := self._by_session.get(session_id)):
            if not self._is_current(key):
                self._count(key)
            (archive, stored), kept = self._files[key], self._kept[key]
            self._owners[session_id] = kept and archive.placed(Owner(*kept[1]), stored)
        return self._owners.get(session_id)


def _shared(key_lists: Iterable[bytes]) -> set[int]:
    seen, shared = set[int](), set[int]()
    for keys in (array("q", packed) for packed in key_lists):
        if not seen.isdisjoint(keys):
            shared |= seen.intersection(keys)
        seen.update(keys)
    return shared


def _better(
    old: tuple[str, Line, bool] | None, new: tuple[str, Line, bool]
) -> tuple[str, Line, bool]:
    """A call belongs to the transcript that it was made in, and has the most that any records."""
    if old is None:
        return new
    key, place, is_copy = min(old, new, key=lambda claim: (claim[2], claim[1][0]))
    largest = max(old[1], new[1], key=lambda line: sum(line[3:7]))
    return key, (*place[:2], *largest[2:]), is_copy


def _summed(lines: Iterable[Line]) -> list[Line]:
    groups: dict[tuple[float, str | None, str | None], list[Line]] = {}
    for line in lines:
        groups.setdefault((line[0] // QUARTER_S * QUARTER_S, line[1], line[2]), []).append(line)
    return [(*key, *columns_summed(group)) for key, group in groups.items()]


def columns_summed(lines: Iterable[Line]) -> tuple[int, int, int, int, float, int]:
    columns: Iterator[Any] = zip(*lines, strict=True)
    given, read, written, output, cost, unpriced = map(sum, list(columns)[3:] or [()] * 6)
    return given, read, written, output, cost, unpriced
