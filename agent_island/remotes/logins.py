"""The terminals on this machine that lead to a remote. Everything here blocks."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agent_island.core.errors import IslandError
from agent_island.desktop.listings import sharing_listings
from agent_island.desktop.terminals.find import terminal_of
from agent_island.desktop.terminals.window import Clues, Terminal
from agent_island.link.far_values import Viewer
from agent_island.machine import processes
from agent_island.machine.processes import LiveProcess
from agent_island.remotes.saved import Kind, Target

PROGRAMS = {
    Kind.SSH: ("ssh", "mosh", "et"),
    Kind.DOCKER: ("docker", "podman", "devcontainer"),
    Kind.WSL: ("wsl",),
}


def logins(target: Target) -> list[LiveProcess]:
    """The processes here that may show the remote, such as ssh: the outermost in each terminal."""
    own = Path(target.words[0]).stem.lower().split("-")[0]
    found = processes.in_terminals(*PROGRAMS.get(target.kind, (own,)))
    taken = {os.getpid(), *(each.pid for each in found)}
    return [each for each in found if processes.parent_pid_of(each) not in taken]


def by_connection(among: Sequence[LiveProcess], viewer: Viewer) -> Terminal | None:
    """The terminal of the ssh that made the viewer's own connection."""
    if viewer.connection is None:
        return None
    client, client_port, server, server_port = viewer.connection
    found = [
        process
        for process in among
        for own, own_port, other, other_port in processes.connections_of(process)
        if (own_port, other_port) == (client_port, server_port)
        # A router may rewrite one address. A ControlMaster listens, and serves other panes too.
        if (own == client or other == server) and not processes.sockets_of(process)
    ]
    with suppress(IslandError):
        return terminal_of(found[0], Clues()) if len(found) == 1 else None
    return None


def by_title(among: Sequence[LiveProcess], title: str) -> Terminal | None:
    """The only one that has this title now."""
    found = []
    with sharing_listings():
        for process in among:
            with suppress(IslandError):
                if title in ((terminal := terminal_of(process, Clues(title))).title() or ""):
                    found.append(terminal)
    return found[0] if len(found) == 1 else None


def with_keyboard(among: Sequence[LiveProcess]) -> list[LiveProcess]:
    found = []
    for process in among:
        with suppress(IslandError):
            if terminal_of(process, Clues()).is_focused():
                found.append(process)
    return found
