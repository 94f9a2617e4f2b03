"""One look at every home, for a command that runs with no app."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent_island.agents.homes import HOMES, stopped_homes, watched_homes
from agent_island.agents.hook_spool import spooled
from agent_island.core.roster import DAEMON, HOOK, Roster
from agent_island.core.session import Provider, Session, State
from agent_island.core.settings import Settings
from agent_island.store.places import Places
from agent_island.watch.ledger import Ledger, Report


class Survey(NamedTuple):
    sessions: list[Session]
    reports: dict[tuple[Provider, str], Report]


def survey(
    places: Places, settings: Settings, since: float, is_wanted: Callable[[str], bool] | None = None
) -> Survey:
    """The sessions that are open or were written since then, and those whose id is wanted."""
    roster, now = Roster(settings), time.time()
    homes = watched_homes(places, settings)
    stopped = stopped_homes(homes)
    reports = {
        (provider, root): Ledger(HOMES[provider](root)).survey(since, now, is_wanted)
        for provider, root in homes
        if (provider, root) not in stopped
    }
    for report in reports.values():
        for sighting in report.seen:
            roster.see(sighting)
    roster.refresh(time.time())
    _add_codex_requests(roster, places)
    roster.refresh(time.time())
    return Survey(list(roster.sessions.values()), reports)


def _add_codex_requests(roster: Roster, places: Places) -> None:
    """An approval prompt is in no rollout. Most listings need neither source, nor its imports."""
    working = [
        session
        for session in roster.sessions.values()
        if session.provider is Provider.CODEX and session.state is State.WORKING
    ]
    if working and spooled(places.state_dir):
        from agent_island.agents.hook_requests import read_hooks

        for thread_id, status in read_hooks(places).items():
            roster.report(thread_id, HOOK, status)
    for home in {session.home for session in working if session.on_daemon and session.home}:
        import asyncio

        from agent_island.agents.codex_daemon import DaemonError
        from agent_island.agents.codex_requests import read_requests

        with suppress(DaemonError):
            for thread_id, status in asyncio.run(read_requests(Path(home))).items():
                roster.report(thread_id, DAEMON, status)
