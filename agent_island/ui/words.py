"""The phrases that only windows and menus need. Shared words are in `core/wording.py`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

from agent_island.core import wording
from agent_island.core.previews import one_line, shorten
from agent_island.core.ring_rules import quiet_hours_end
from agent_island.core.session import Session, State, Tier
from agent_island.core.settings import Settings
from agent_island.core.wording import dotted

MAX_PATH_CHARS = 200
MAX_FOLDER_CHARS = 32
MAX_QUOTED_CHARS = 48
SECONDS_SHOW_S = 62  # The first minute, and the tick that follows it
SHELL_RUNS = "A command still runs in the background"


def title(session: Session) -> str:
    return session.title or session.name


def place(session: Session) -> str:
    """The folder's own name, and the machine if it is another: `search@buildbox`."""
    # This kind of path splits at either slash, and a peer may run another system.
    folder = PureWindowsPath((session.cwd or "")[-MAX_PATH_CHARS:]).name
    if not folder:
        return session.name
    if len(folder := one_line(folder)) > MAX_FOLDER_CHARS:  # Worktrees differ at their ends
        folder = f"{folder[: MAX_FOLDER_CHARS // 2]}…{folder[1 - MAX_FOLDER_CHARS // 2 :]}"
    return f"{folder}@{session.machine.name}" if session.machine else folder


def short_path(path: str) -> str:
    return from_home(one_line(shorten(path, MAX_PATH_CHARS)))


def from_home(path: str) -> str:
    home = str(Path.home())
    at_home = path.startswith(home) and path[len(home) :][:1] in "/\\"
    return f"~{path[len(home) :]}" if at_home else path


def relative(path: str, folder: str | None) -> str:
    """From the folder, if it lies in there."""
    start = (folder or "").rstrip("/\\")
    is_inside = start and path.startswith((f"{start}/", f"{start}\\"))
    return path[len(start) + 1 :] if is_inside else from_home(path)


def folder(session: Session) -> str:
    return short_path(session.cwd or "")


def subagent(session: Session, sessions: Mapping[str, Session]) -> str | None:
    """Whose subagent it is, or which of its own subagents asks."""
    if session.tier is Tier.SUBAGENT:
        owner = sessions.get(session.root_id or session.parent_id or "")
        return f"subagent of {_in_quotes(title(owner))}" if owner else "subagent"
    if session.wait and session.wait.asked_by:
        asker = sessions.get(session.wait.asked_by)
        return (
            f"asked by subagent {_in_quotes(asker.title)}"
            if asker and asker.title
            else "asked by a subagent"
        )
    return None


def asides(session: Session, sessions: Mapping[str, Session]) -> str:
    """What a banner or a notification adds to its preview."""
    warning = next((one.text for one in session.warnings), None)
    text = dotted(warning, subagent(session, sessions), *running_on(session))
    return text[:1].upper() + text[1:]


def running_on(session: Session) -> list[str]:
    """What goes on although its own turn is over."""
    found = [SHELL_RUNS] if session.runs_shell else []
    if session.kin_at_work and not session.has_open_turn:
        found.append(f"{wording.counted(session.kin_at_work, 'subagent')} still at work")
    return found


def _in_quotes(text: str) -> str:
    return f"\u201c{shorten(text, MAX_QUOTED_CHARS)}\u201d"


def progress(session: Session) -> str | None:
    return wording.progress_text(session.progress) if session.progress else None


def waited_for(session: Session, now: float) -> str | None:
    """What is asked, what went wrong, or the last reply."""
    return wording.wait_text(session.wait, now) if session.wait else None


def blocker(session: Session, now: float) -> str | None:
    """What is asked or what went wrong, but not a last reply."""
    blocked = session.needs_person and session.state is not State.YOUR_TURN
    return waited_for(session, now) if blocked else None


def since(session: Session) -> float | None:
    """When its wait or its turn began, or else when it last changed."""
    if session.wait and session.needs_person:
        return session.wait.since
    started_at = session.turn_started_at if session.is_working and not session.stalled else None
    return started_at or session.updated_at


def age(session: Session, now: float) -> str:
    return wording.age(since(session), now)


def redraw_ages_s(newest_at: float | None, now: float) -> int:
    """How often ages need drawing again. They count seconds only in their first minute."""
    return 1 if newest_at and now - newest_at < SECONDS_SHOW_S else 10


def state_and_age(session: Session, now: float) -> str:
    state, how_long = wording.state_text(session), age(session, now)
    if how_long == wording.UNKNOWN:
        return state
    return f"{state} for {how_long}" if session.is_working else f"{state}, {how_long} ago"


def warnings(session: Session) -> str:
    return "\n".join(map(wording.warning_text, session.warnings))


def snoozed(until: float, now: float) -> str:
    return f"Snoozed until {wording.moment(until, now)}"


def quiet_hours(settings: Settings, minute_of_day: int) -> str | None:
    """None outside quiet hours."""
    end = quiet_hours_end(settings, minute_of_day)
    return None if end is None else "Quiet hours until {:02}:{:02}".format(*divmod(end, 60))


def quoted(message: str) -> str:
    """With quotation marks around a command, where a terminal's message has backticks."""
    return re.sub("`([^`]+)`", "\u201c\\1\u201d", message)


def sentence(message: str) -> str:
    """Messages are written for a terminal, where they follow the program's name."""
    message = quoted(message)
    first = message.partition(" ")[0]
    text = message[0].upper() + message[1:] if first.isalpha() else message
    return f"{text}." if text.rstrip("\u201d")[-1:].isalpha() else text


def problems(found: Sequence[str]) -> str:
    return "\n".join(sentence(one_line(problem)) for problem in found)
