"""Taking a session up in a new terminal."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agent_island.core.errors import IslandError
from agent_island.core.launch import Launch
from agent_island.core.session import Session
from agent_island.desktop import programs, system
from agent_island.desktop.launching import login_command

# A client takes a while to show that it is live, and a double click must not start two.
STARTING_S = 15.0

_lock = threading.Lock()
_started: dict[str, float] = {}


def in_new_terminal(session: Session, launch: Launch) -> None:
    """Blocks, and raises IslandError."""
    _require_usable(launch)
    once_in_new_terminal(session, launch)


def once_in_new_terminal(session: Session, launch: Launch) -> None:
    """`in_new_terminal`, for a command that is known to be usable."""
    with _once(session):
        system.current().open_terminal(launch)


def in_its_tmux(session: Session, launch: Launch) -> int | None:
    """In a new window of the tmux that it ran in. The pid there, or None if that tmux has ended."""
    if not session.tmux_socket:
        return None
    _require_usable(launch)
    window = "new-window", "-P", "-F", "#{pane_pid}", "--", *login_command(launch)
    # tmux would take a word that ends with a semicolon for the end of its command.
    words = [f"{word[:-1]}\\;" if word.endswith(";") else word for word in window]
    with suppress(programs.ProgramError), _once(session):
        return int(programs.run(["tmux", "-S", session.tmux_socket, *words]))
    return None


@contextmanager
def _once(session: Session) -> Iterator[None]:
    with _lock:
        now = time.monotonic()
        for session_id in [key for key, at in _started.items() if now - at > STARTING_S]:
            del _started[session_id]
        if session.session_id in _started:
            raise IslandError("it was opened in a new terminal a moment ago")
        yield
        _started[session.session_id] = now


def _require_usable(launch: Launch) -> None:
    # On Windows the clients are batch files, which read their arguments as shell syntax.
    if not all(re.fullmatch(r"[\w.-]+", word, re.ASCII) for word in launch.arguments):
        raise IslandError("its id is not one that the client gives out")
    if not launch.cwd:
        raise IslandError("its folder is not known")
    if not (launch.wsl_distribution or (os.path.isabs(launch.cwd) and os.path.isdir(launch.cwd))):
        raise IslandError("its folder is gone")
