"""How a command reaches the running app, or looks for itself when there is none."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from agent_island.cli.output import warn
from agent_island.clients.registry import DEFAULT_SETTINGS, calling_session_id
from agent_island.core.durations import DAY_S
from agent_island.core.errors import IslandError
from agent_island.core.names import find, find_loosely, may_name
from agent_island.core.session import Session
from agent_island.core.settings import Settings
from agent_island.core.wire import Json
from agent_island.ipc.client import NotRunningError, call
from agent_island.store.places import Places
from agent_island.store.settings_file import SettingsFile

if TYPE_CHECKING:
    from agent_island.history.shelves import Shelves

FACTS_WAIT_S = 1.0
MAX_NAMED_PROBLEMS = 5
# For a sender whose request the app took and never answered.
MAY_HAVE_ARRIVED = (
    "the app stopped or hung before it answered, so the message may have arrived;"
    " do not send it again until `agent-island audit` or its transcript shows otherwise"
)

_warn_once = cache(warn)  # A command may look more than once


def ask(operation: str, **params: object) -> Json:
    return call(Places.from_environment(), operation, params)


def ask_if_running(operation: str, **params: object) -> Json | None:
    try:
        return ask(operation, **params)
    except NotRunningError:
        return None


def ask_if_answering(operation: str, without: str, **params: object) -> Json | None:
    """For a command that can do without the app. `without` says what it does instead."""
    try:
        return ask_if_running(operation, **params)
    except IslandError as error:
        warn(f"{error} ({without})")
        return None


def usable_settings(places: Places) -> Settings:
    """A fault in the file is named, and keeps nobody from reading their sessions."""
    settings, problem = SettingsFile(places.config_file, DEFAULT_SETTINGS).read_or_defaults()
    if problem:
        _warn_once(problem)
    return settings


def look(since_s: float = DAY_S, is_wanted: Callable[[str], bool] | None = None) -> list[Session]:
    from agent_island.engine.survey import survey

    places = Places.from_environment()
    since, hung = time.time() - since_s, _hung_for_the_app(places)
    found = survey(places, usable_settings(places), since, is_wanted, hung)
    for problem in found.problems:
        _warn_once(problem)
    return found.sessions


@contextmanager
def all_transcripts(places: Places) -> Iterator["Shelves"]:
    """Every home's transcripts. What could not be read is named when the block ends."""
    from agent_island.history.shelves import Shelves

    yield (shelves := Shelves(places, usable_settings(places), _hung_for_the_app(places)))
    for problem in shelves.problems[:MAX_NAMED_PROBLEMS]:
        _warn_once(problem)
    if (more := len(shelves.problems) - MAX_NAMED_PROBLEMS) > 0:
        warn(f"{more} more could not be read")


def _hung_for_the_app(places: Places) -> list[str]:
    try:
        return list(call(places, "facts", {}, wait_s=FACTS_WAIT_S).get("hung", ()))
    except IslandError:
        return []


def caller() -> Json:
    """Who runs this command, for an operation that treats agents and the person differently."""
    return {"sessionId": calling_session_id()}


def known_to_app(name: str) -> Json | None:
    """What the app knows of a session. None if no app answers, or it follows no such session."""
    try:
        return ask("resolve", name=name)
    except IslandError:
        return None


def full_name(name: str) -> str:
    """The name of the app's session that a folder, a start or a title's words stand for."""
    try:
        is_loose = ask("fits_loosely", name=name)["fits"]
    except IslandError:
        return name
    if not is_loose or _names_an_older_session(name):
        return name
    return str(ask("resolve", name=name, loosely=True)["name"])


def _names_an_older_session(name: str) -> bool:
    try:
        find(look(0, partial(may_name, name)), name)
    except IslandError:
        return False
    return True


def on_remote(name: str) -> str | None:
    """The id of the session, if it is a remote's. Only the app can read that."""
    known = known_to_app(name)
    return known["sessionId"] if known and known.get("remote") else None


def find_session(name: str) -> Session:
    return find_among(full_name(name))[0]


def find_among(name: str) -> tuple[Session, list[Session]]:
    """A local session of any age, and all the recent ones."""
    known = known_to_app(name)
    if known and known["peer"]:
        raise IslandError(f"{known['name']} runs on {known['peer']}; run this command there")
    wanted = known["sessionId"] if known else name
    sessions = look()
    try:
        session = find(sessions, wanted)
    except IslandError:
        sessions = look(is_wanted=partial(may_name, wanted))
        session = find_loosely(sessions, wanted)
    return replace(session, name=known["name"]) if known else session, sessions
