"""The process that searches and adds up for the windows, so that the alarm never waits for that.

It takes one request as JSON, and prints a line for each piece of news.
"""

import json
import sys
from collections.abc import Callable
from itertools import islice

from agent_island.clients.registry import DEFAULT_SETTINGS
from agent_island.core.errors import IslandError
from agent_island.core.phrase import Phrase
from agent_island.core.session import Tier
from agent_island.history import totals
from agent_island.history.ledger import accounts
from agent_island.history.search import Search
from agent_island.history.shelves import Shelves
from agent_island.history.values import (
    Costs,
    Earlier,
    Failed,
    Listed,
    Matched,
    News,
    Overview,
    Progress,
    Searched,
)
from agent_island.link.values import encode_value
from agent_island.store.places import Places
from agent_island.store.settings_file import SettingsFile

PAGE_SESSIONS = 40
COSTLIEST = 20


def work() -> None:
    request, places = json.loads(sys.stdin.buffer.read()), Places.from_environment()
    settings = SettingsFile(places.config_file, DEFAULT_SETTINGS).read_or_defaults()[0]
    try:
        worker = _Worker(places, Shelves(places, settings, request["hung"]))
        task: Callable[..., News] = getattr(worker, request["task"])
        _tell(task(*request["arguments"]))
    except IslandError as error:
        _tell(Failed(str(error)))


def _tell(news: News) -> None:
    """Once the app has gone, this ends the process."""
    sys.stdout.buffer.write(json.dumps(encode_value(news)).encode() + b"\n")
    sys.stdout.buffer.flush()


class _Worker:
    def __init__(self, places: Places, shelves: Shelves) -> None:
        self._places, self._shelves = places, shelves
        self._percent = 0

    def search(self, typed: str, all_tiers: bool, limit: int) -> Searched:
        search = Search(self._shelves, Phrase(typed), all_tiers=all_tiers)
        for match in search.matches(limit):
            self._tell_progress(search.done)
            if match:
                _tell(Matched(Listed.of(match.session), match.hit))
        return Searched(search.has_more, tuple(self._shelves.problems))

    def earlier(self, start: list[object] | None, known: list[str]) -> Earlier:
        """A page of interactive sessions, from `start` on, without those that are `known`."""
        skipped, found = set(known), list[Listed]()
        unknown = (one for one in self._shelves.newest_first() if one.session_id not in skipped)
        rest = [one for one in unknown if start is None or one[:2] <= tuple(start)]
        rest.sort(key=lambda one: one[:2], reverse=True)  # Many may have the same time
        while rest and len(found) < PAGE_SESSIONS:
            sessions, rest = self._shelves.sessions_of(rest[:PAGE_SESSIONS]), rest[PAGE_SESSIONS:]
            found += (Listed.of(one) for one in sessions if one.tier is Tier.INTERACTIVE)
        return Earlier(tuple(found), rest[0][:2] if rest else None)

    def costs(self, ids: list[str]) -> Costs:
        found = accounts(self._places, self._shelves, 0.0, self._tell_progress)
        return Costs(tuple(totals.of_sessions(found, ids).items()))

    def overview(self, since: float) -> Overview:
        found = accounts(self._places, self._shelves, since, self._tell_progress)
        days, sessions, folders, models = (totals.totals(found, by) for by in totals.KEYS)
        costliest = {str(key): one for key, one in islice(sessions.items(), COSTLIEST)}
        named = {
            key: Listed.of(one) for key, one in self._shelves.sessions_called(costliest).items()
        }
        return Overview(
            totals.total(found),
            tuple((str(day), amounts) for day, amounts in days.items()),
            tuple((key, named.get(key), amounts) for key, amounts in costliest.items()),
            tuple(islice(folders.items(), COSTLIEST)),
            tuple(model for model, amounts in models.items() if amounts.unpriced),
            tuple(self._shelves.problems),
        )

    def _tell_progress(self, done: float) -> None:
        if (percent := int(100 * done)) > self._percent:
            self._percent = percent
            _tell(Progress(done))
