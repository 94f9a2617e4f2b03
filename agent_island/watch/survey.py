"""One look at every home, for a command that runs with no app."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from agent_island.agents.homes import HOMES, watched_homes
from agent_island.core.roster import Roster
from agent_island.core.session import Session
from agent_island.core.settings import Settings
from agent_island.store.places import Places
from agent_island.watch.ledger import Ledger, Report


@dataclass(frozen=True, slots=True)
class Survey:
    sessions: list[Session]
    reports: list[Report]


def survey(
    places: Places, settings: Settings, since: float, is_wanted: Callable[[str], bool] | None = None
) -> Survey:
    """The sessions that are open or were written since then, and those whose id is wanted."""
    roster, now = Roster(settings), time.time()
    reports = [
        Ledger(HOMES[provider](root)).survey(since, now, is_wanted)
        for provider, root in watched_homes(places, settings)
    ]
    for report in reports:
        for sighting in report.seen:
            roster.see(sighting)
    roster.refresh(time.time())
    return Survey(list(roster.sessions.values()), reports)
