"""Session names, and finding the session that a person means."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Sequence

from agent_island.core.errors import IslandError
from agent_island.core.previews import one_line, shorten
from agent_island.core.session import Session, Tier, by_need

MAX_FOLDER_CHARS = 32
MAX_CANDIDATES = 10
MAX_TYPED_CHARS = 200
MAX_TITLE_CHARS = 40
SHORT_ID_CHARS = 8
SUFFIX_CHARS = (4, 8, 12, 32)


def folder_name(cwd: str | None) -> str | None:
    """The last part of a path from any system, since a home may be on another one."""
    return re.split(r"[\\/]", (cwd or "").rstrip("\\/"))[-1] or None


def new_name(cwd: str | None, session_id: str, taken: Container[str]) -> str:
    """The folder and the end of the id, with as much of the id as it takes to be unique."""
    folder = re.sub(r"[^\w.]+", "-", folder_name(cwd) or "")[:MAX_FOLDER_CHARS].strip("-.")
    letters = re.sub(r"[^A-Za-z0-9]", "", session_id)
    for length in SUFFIX_CHARS:
        name = f"{folder or 'session'}-{letters[-length:]}"
        if name not in taken:
            return name
    while name in taken:
        name += "x"
    return name


def find(sessions: Iterable[Session], wanted: str) -> Session:
    """The session with this name or id, or the only one whose id starts so."""
    known = list(sessions)
    return _only(_named(known, wanted), wanted, known)


def find_among_few(sessions: Sequence[Session], wanted: str) -> Session:
    """As `find`, but its error lists them all, for an agent that has no `ls` at hand."""
    if sessions and not _named(sessions, wanted):
        shown = shorten(one_line(wanted), MAX_TYPED_CHARS)
        raise IslandError(f"no session is called '{shown}'; use one of: {_listed(sessions)}")
    return find(sessions, wanted)


def find_loosely(sessions: Iterable[Session], wanted: str) -> Session:
    """As `find`, or else the only open session that the words fit. For what a person types."""
    known = list(sessions)
    return _only(_named(known, wanted) or fitting(known, wanted), wanted, known)


def fitting(sessions: Collection[Session], wanted: str) -> list[Session]:
    """The open sessions that it fits: by folder, else by the start of the name, else by title.

    It is empty for what is a name or an id as it stands.
    """
    typed = " ".join(wanted[:MAX_TYPED_CHARS].casefold().split())
    if not typed or _named(sessions, wanted):
        return []
    starts = [re.compile(f"(?<![a-z0-9]){re.escape(word)}") for word in typed.split()]
    rules: tuple[Callable[[Session], bool], ...] = (
        lambda one: typed.rstrip("/\\") == (folder_name(one.cwd) or "").casefold(),
        lambda one: one.name.casefold().startswith(typed),
        lambda one: all(start.search((one.title or "").casefold()) for start in starts),
    )
    still_open = [one for one in sessions if one.tier is Tier.INTERACTIVE and one.live is not False]
    return next(filter(None, ([*filter(fits, still_open)] for fits in rules)), [])


def _named(sessions: Collection[Session], wanted: str) -> list[Session]:
    matches = [session for session in sessions if wanted in (session.name, session.session_id)]
    return matches or [one for one in sessions if wanted and one.session_id.startswith(wanted)]


def _only(matches: list[Session], wanted: str, known: list[Session]) -> Session:
    if len(matches) == 1:
        return matches[0]
    shown = shorten(one_line(wanted), MAX_TYPED_CHARS)
    if matches:
        raise IslandError(f"'{shown}' fits several sessions; use one of: {_listed(matches)}")
    from difflib import get_close_matches

    close = get_close_matches(shown, [session.name for session in known], n=1, cutoff=0.75)
    hint = f"did you mean {close[0]}?" if close else "`agent-island ls --all` lists them"
    raise IslandError(f"no session is called '{shown}'; {hint}")


def _listed(sessions: Sequence[Session]) -> str:
    likely = sorted(sessions, key=lambda one: (one.tier is not Tier.INTERACTIVE, by_need(one)))
    names = [
        f"{one.name} ({shorten(one.title, MAX_TITLE_CHARS)})" if one.title else one.name
        for one in likely[:MAX_CANDIDATES]
    ]
    more = len(sessions) - len(names)
    return ", ".join(names) + (f" and {more} more" if more else "")


def may_name(wanted: str, session_id: str) -> bool:
    """Whether a session is worth opening to see if it is the one meant, given only its id."""
    if len(wanted) < SUFFIX_CHARS[0]:
        return False
    suffix = wanted.rpartition("-")[2]
    by_name = len(suffix) >= SUFFIX_CHARS[0] and session_id.replace("-", "").endswith(suffix)
    return by_name or session_id.startswith(wanted)
