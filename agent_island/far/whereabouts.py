"""Where a session shows on a remote, and the part of going there that is done on this side.

Everything here blocks, and raises IslandError.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from agent_island.clients.registry import locate
from agent_island.core.errors import IslandError
from agent_island.core.session import Session
from agent_island.desktop.launching import login_command
from agent_island.desktop.place import Place
from agent_island.desktop.terminals.find import NoTerminalError, terminal_of
from agent_island.desktop.terminals.tmux import Tmux
from agent_island.desktop.terminals.window import Clues, Terminal
from agent_island.link.far_values import EDITORS, Viewer, Whereabouts
from agent_island.machine import processes
from agent_island.machine.processes import LiveProcess

# xterm's sequences, which most terminals know.
KEEP_TITLE, SET_TITLE, RESTORE_TITLE = "\x1b[22;0t", "\x1b]2;{}\x07", "\x1b[23;0t"


def whereabouts(session: Session, others: Sequence[Session]) -> Whereabouts:
    place = locate(session, others)
    shown_in = _shown_in(place)
    if isinstance(shown_in, Tmux):
        viewers = tuple(_viewer(pid, has_it) for pid, has_it in shown_in.viewers())
        return Whereabouts(viewers, None, tuple(shown_in.attach_command), attaches=True)
    if shown_in:
        process = shown_in.seat.process if isinstance(shown_in, Terminal) else shown_in
        # A terminal of any other multiplexer may have something else in view.
        is_plain = type(shown_in) is Terminal or process is shown_in
        has_viewer = is_plain and processes.tty_of(process)
        found = Whereabouts((_viewer(process.pid, True),) if has_viewer else (), _editor(process))
    else:
        found = Whereabouts()
    launch = place.attach or (None if place.may_be_held or shown_in else place.resume)
    if launch is None:
        return found
    command = login_command(launch._replace(unset=place.clients_variables))
    return found._replace(command=tuple(command), attaches=bool(place.attach))


def show_to(viewer_pid: int, session: Session, others: Sequence[Session]) -> None:
    if isinstance(shown_in := _shown_in(locate(session, others)), Tmux):
        shown_in.show_to(viewer_pid)


def set_title(viewer_pid: int, title: str, *, is_first: bool) -> None:
    """The title shows in the very terminal, on the person's own machine, that leads here."""
    _write(viewer_pid, (KEEP_TITLE if is_first else "") + SET_TITLE.format(title))


def restore_title(viewer_pid: int) -> None:
    _write(viewer_pid, RESTORE_TITLE)


def _write(viewer_pid: int, sequence: str) -> None:
    process = processes.with_pid(viewer_pid)
    if tty := process and processes.tty_of(process):
        with suppress(OSError):  # Then no terminal shows the title, and none is chosen
            descriptor = os.open(tty, os.O_WRONLY | vars(os)["O_NOCTTY"] | vars(os)["O_NONBLOCK"])
            with open(descriptor, "wb", buffering=0) as terminal:
                terminal.write(sequence.encode())


def _shown_in(place: Place) -> Terminal | LiveProcess | None:
    """Its terminal, or its bare process if what shows it is outside, as for a container."""
    try:
        return None if place.session.live is False else place.find_terminal()
    except NoTerminalError as error:
        return error.process


def _viewer(pid: int, has_it_in_view: bool) -> Viewer:
    with suppress(IslandError, ValueError):
        process = processes.with_pid(pid)
        # Under anything but the login itself, the variable may be that of an earlier one.
        if process and terminal_of(process, Clues()).name.startswith("sshd"):
            told = processes.variables_of(process, ("SSH_CONNECTION",)).get("SSH_CONNECTION", "")
            client, client_port, server, server_port = told.split()
            return Viewer(pid, has_it_in_view, (client, int(client_port), server, int(server_port)))
    return Viewer(pid, has_it_in_view)


def _editor(process: LiveProcess) -> str | None:
    programs = filter(None, map(processes.program_of, processes.ancestors(process)))
    parts = (part for program in programs for part in PurePosixPath(program).parts)
    return next((part for part in parts if part in EDITORS), None)
