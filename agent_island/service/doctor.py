"""The checks of the set-up. They name no session, and are safe to paste into a bug report."""

import os
import platform
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from agent_island.clients.client import Client
from agent_island.clients.registry import CLIENTS, DEFAULT_SETTINGS, HOME_VARIABLES, locate
from agent_island.core.durations import DAY_S
from agent_island.core.outcome import Check
from agent_island.core.previews import mask, one_line
from agent_island.core.session import Session, Tier
from agent_island.core.sighting import HomeKey
from agent_island.desktop.jump import jump_checks
from agent_island.desktop.system import current
from agent_island.engine.homes import is_expected
from agent_island.engine.survey import survey
from agent_island.loop.jobs import Job, NoAnswerError
from agent_island.peers import checks as peer_checks
from agent_island.peers.naming import OUTDATED
from agent_island.service import setup_checks
from agent_island.service.app_facts import AppFacts
from agent_island.store.places import Places
from agent_island.store.settings_file import SettingsFile
from agent_island.transcripts.decoder import UNKNOWN_TYPE
from agent_island.version import __version__

CHECKS_LIMIT_S = 15.0  # For one group of them


def checks(places: Places, app: AppFacts | None) -> list[Check]:
    """Blocks."""
    system = f"{platform.system()} {platform.release()}, Python {platform.python_version()}"
    found = [Check("Agent Island", None, f"{__version__} on {system}")]
    settings, problem = SettingsFile(places.config_file, DEFAULT_SETTINGS).read_or_defaults()
    if problem:
        found.append(Check("Settings", False, problem, "Fix the file. It is never overwritten."))
    else:
        state = "read" if places.config_file.exists() else "not written, so the defaults apply"
        found.append(Check("Settings", True, f"{places.config_file}: {state}"))
    found += [Check("Log", None, str(places.log_dir)), *_app(app)]

    seen = survey(places, settings, time.time() - DAY_S, hung=app.hung if app else ())
    told = app.problems if app else []
    found += [Check("Problem", False, problem) for problem in seen.problems if problem not in told]
    groups: list[tuple[str, Callable[[], Iterable[Check]]]] = []
    for (client_id, root), report in seen.reports.items():
        client = CLIENTS[client_id]
        sessions = [one for one in seen.sessions if (one.client, one.home) == (client_id, root)]
        skipped = dict(report.skipped) | (app.skipped.get(root, {}) if app else {})
        groups.append(
            (
                f"{client.name} home",
                partial(_home, client, root, sessions, skipped, app is not None),
            )
        )
    found += [_absent(home) for home in seen.absent if is_expected(home) or not seen.reports]
    groups += [(client.name, partial(client.checks, settings)) for client in CLIENTS.values()]
    live = [one for one in seen.sessions if one.live and one.tier is Tier.INTERACTIVE]
    how = "file events and polling" if settings.file_events else "polling only (watch.file_events)"
    groups += [
        ("Noticing writes", lambda: [Check("Noticing writes", None, how)]),
        ("Desktop", current().checks),
        ("Start at login", lambda: [current().login_check(HOME_VARIABLES)]),
        ("Going back", partial(jump_checks, [locate(one, seen.sessions) for one in live])),
        ("Set-up", partial(setup_checks.checks, places, settings, seen.unanswered)),
        ("Peers", partial(peer_checks.checks, places, settings)),
    ]
    found += [check for name, group in groups for check in _in_time(name, group)]
    return [_shareable(check) for check in dict.fromkeys(found)]


def _in_time(name: str, group: Callable[[], Iterable[Check]]) -> list[Check]:
    try:
        return Job(name, lambda: list(group())).result(CHECKS_LIMIT_S)
    except NoAnswerError:
        return [
            Check(name, False, "its checks did not end in time", "Look for a drive that hangs.")
        ]


def _shareable(check: Check) -> Check:
    """Without the person's home folder, which holds their name, or the name of a project."""

    def clean(text: str) -> str:
        home = str(Path.home())
        text = re.sub(r"(?<=[/\\]projects[/\\])[\w-]+", "\u2026", text)
        return mask(one_line(text.replace(home, "~") if len(home) > 1 else text))

    return check._replace(detail=clean(check.detail), remedy=check.remedy and clean(check.remedy))


def _app(app: AppFacts | None) -> Iterator[Check]:
    if app is None:
        remedy = "Start `agent-island`, or `agent-island serve` where there is no display."
        yield Check("App", False, "not running, so nothing rings", remedy)
        yield Check("Tray", None, "unknown until the app runs")
        return
    if app.version == __version__:
        yield Check("App", True, "running")
    else:
        yield Check("App", False, f"version {app.version} is running", "Restart it.")
    if app.has_tray is None:
        yield Check("Tray", None, "not used by `serve`")
    elif app.has_tray:
        yield Check("Tray", True, "available")
    else:
        remedy = "Use the window, or add a tray: on GNOME, the AppIndicator extension."
        yield Check("Tray", False, "this desktop has none", remedy)
    yield from (Check("Problem", False, problem) for problem in app.problems)
    for peer in app.outdated_peers:
        yield Check("Peer", False, f"{peer} {OUTDATED}", "Upgrade Agent Island there.")


def _absent(home: HomeKey) -> Check:
    client = CLIENTS[home.client]
    remedy = f"If you use {client.name}, start it once, or set {client.home_variable}."
    return Check(f"{client.name} home", None, f"{home.root} does not exist yet", remedy)


def _home(
    client: Client, root: str, sessions: list[Session], skipped: Mapping[str, int], has_app: bool
) -> Iterator[Check]:
    name = client.name
    if not os.access(root, os.R_OK | os.X_OK):
        yield Check(f"{name} home", False, f"{root} cannot be read", "Fix its permissions.")
        return
    people = sum(session.tier is Tier.INTERACTIVE for session in sessions)
    counts = f"{people} interactive and {len(sessions) - people} other sessions in the last day"
    yield Check(f"{name} home", True, f"{root}: {counts}")
    versions = {
        one.version for one in sessions if re.fullmatch(r"[\w.+-]{1,32}", one.version or "")
    }
    yield Check(f"{name} versions", None, ", ".join(sorted(filter(None, versions))) or "none seen")
    if skipped:
        listing = "; ".join(f"{count} x {kind}" for kind, count in sorted(skipped.items()))
        remedy = "They are skipped. If an alarm is wrong, upgrade Agent Island or report this."
        # Clients add types of record all the time, and most tell nothing of the state.
        only_new = all(kind.startswith(UNKNOWN_TYPE) for kind in skipped)
        ok = None if only_new else False
        yield Check(f"{name} records", ok, f"not understood: {listing}", remedy)
    elif has_app:
        yield Check(f"{name} records", True, "all that this run of the app has read are understood")
    else:
        detail = (
            "each transcript's start and end are understood; the log names others that were not"
        )
        yield Check(f"{name} records", None, detail)
    yield from client.home_checks(root, sessions)
