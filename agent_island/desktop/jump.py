"""Going back to a session. Everything here blocks, within a time limit, and raises nothing.

A wrong pane is worse than none: what is neither exact nor unique is refused, with a command.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from agent_island.core.errors import IslandError
from agent_island.core.outcome import Check, Outcome
from agent_island.core.session import Session, Tier
from agent_island.core.wsl import wsl_place
from agent_island.desktop import system
from agent_island.desktop.deadline import GRACE_S, time_limit, within
from agent_island.desktop.native import failing_as
from agent_island.desktop.place import Place
from agent_island.desktop.reopen import in_its_tmux, in_new_terminal
from agent_island.desktop.terminals.editors import Editor
from agent_island.desktop.terminals.find import terminal_of
from agent_island.desktop.terminals.tmux import Tmux
from agent_island.desktop.terminals.window import Clues, DetourError, Terminal
from agent_island.desktop.titles import shows
from agent_island.machine import processes

JUMP_LIMIT_S = 8.0
DIALOG_LIMIT_S = 45.0  # For the person to answer macOS's Automation dialog
OPEN_LIMIT_S = JUMP_LIMIT_S + DIALOG_LIMIT_S + 2 * GRACE_S  # `go_to` returns within this
LOOK_LIMIT_S = 1.0
CHECK_LIMIT_S = 3.0
MAX_CHECKED_SESSIONS = 12


def go_to(place: Place) -> Outcome:
    """Show a live session, or resume a closed one."""
    name = place.session.name
    try:
        return Outcome(True, within(JUMP_LIMIT_S, partial(_go_to, place), DIALOG_LIMIT_S))
    except DetourError as error:
        message = f"Cannot go to {name}: {error}; this command attaches to it"
        return Outcome(False, message, error.command)
    except IslandError as error:
        way_back = place.attach._replace(cwd=None) if place.attach else place.resume
        return Outcome(False, f"Cannot go to {name}: {error}; {_advice(place)}", way_back.line)


@failing_as(None)
def is_in_front(place: Place) -> bool | None:
    """Whether the session's very pane has the keyboard. None if that is not known."""
    if place.session.machine or place.session.live is False:
        return False
    with time_limit(LOOK_LIMIT_S):
        if not (terminal := _terminal(place)):
            return None
        is_focused = terminal.is_focused()
        if is_focused and place.shares_terminal:
            return shows(terminal.title(), place.session.title) or None
        return is_focused


def press_keys(session: Session, *keys: str) -> Outcome:
    """In the tmux pane of the session's own process, and nowhere else. They are tmux's names."""

    def press() -> str:
        process = processes.running(session.process) if _is_local(session) else None
        if process is None or session.live is False:
            raise IslandError("its process is not known to run here")
        terminal = terminal_of(process, Clues()) if session.tier is Tier.INTERACTIVE else None
        if not isinstance(terminal, Tmux):
            raise IslandError("it has no tmux pane of its own")
        terminal.press_keys(*keys)
        return f"Pressed {' '.join(keys)} in the tmux pane of {session.name}"

    try:
        return Outcome(True, within(JUMP_LIMIT_S, press))
    except IslandError as error:
        return Outcome(False, f"Cannot stop {session.name}: {error}; open it and press Esc")


def jump_checks(places: Sequence[Place]) -> list[Check]:
    """Find the terminal of each live session, without going there."""
    if not places:
        return [Check("Open session", None, "no session is live, so no terminal was tried")]
    found: Counter[tuple[bool, str]] = Counter()
    for place in places[:MAX_CHECKED_SESSIONS]:
        try:
            found[True, within(CHECK_LIMIT_S, partial(_describe, place))] += 1
        except IslandError as error:
            found[False, str(error)] += 1
    remedy = "docs/jump-back.md says what each terminal needs"
    return [
        Check("Open session", ok, f"{count} live: {detail}", None if ok else remedy)
        for (ok, detail), count in found.items()
    ]


def _describe(place: Place) -> str:
    if place.app:
        return f"in {place.app.name}"
    if terminal := _terminal(place):
        terminal.check()
        return f"in {terminal.name}"
    if place.may_be_held:
        raise IslandError("its process is not known")
    _refuse_if_in_other_program(place)
    return "in no terminal, so a new one would be opened"


def _go_to(place: Place) -> str:
    session = place.session
    if session.machine:
        raise IslandError(f"it runs on {session.machine.name}")
    if terminal := _terminal(place):
        left = _focus(place, terminal)
        return f"Opened {session.name} in {terminal.name}" + (f"; {left}" if left else "")
    if place.app:
        with suppress(IslandError):
            system.current().open_link(place.app.link, place.clients_variables)
            return f"Opened {session.name} in {place.app.name}"
    if place.attach:
        in_new_terminal(session, place.attach._replace(unset=place.clients_variables))
        return f"Attached to {session.name} in a new terminal"
    if place.may_be_held:
        raise IslandError("it may still be open, and its terminal is not known")
    _refuse_if_in_other_program(place)
    resume = place.resume._replace(unset=place.clients_variables)
    if pid := in_its_tmux(session, resume):
        return f"Resumed {session.name} in a new tmux window{_shown(pid)}"
    in_new_terminal(session, resume)
    return f"Resumed {session.name} in a new terminal"


def _shown(pid: int) -> str:
    """Show the resumed session, and word what is left to do. It runs, so this must not raise."""
    try:
        process = processes.with_pid(pid)
        left = terminal_of(process, Clues()).focus() if process else None
    except IslandError as error:
        left = str(error)
    return f"; {left}" if left else ""


def _focus(place: Place, terminal: Terminal) -> str | None:
    """Returns what is left for the person to do."""
    left = terminal.focus()
    if not (isinstance(terminal, Editor) and terminal.seat.tty is None and place.panel_link):
        return left
    # The link goes to the editor's last used window, which is why that was raised first.
    link = f"{terminal.scheme}://{place.panel_link}{quote(place.session.session_id, safe='')}"
    system.current().open_link(link, place.clients_variables)
    return None


def _refuse_if_in_other_program(place: Place) -> None:
    if place.is_in_other_program and _is_local(place.session):
        raise IslandError("an editor or another program started it, and its window is not known")


def _terminal(place: Place) -> Terminal | None:
    may_show = place.session.live is not False and _is_local(place.session)
    return place.find_terminal() if may_show else None


def _advice(place: Place) -> str:
    if place.may_be_held:
        return "switch to it yourself, or quit it there before you run this command"
    return "run this command there" if place.session.machine else "this command opens it"


def _is_local(session: Session) -> bool:
    return not session.machine and not wsl_place(session.home)
