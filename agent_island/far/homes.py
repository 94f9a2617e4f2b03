"""The homes of a remote's running clients.

A variable that a start-up file sets for interactive shells does not reach us, so we look at theirs.
"""

import os
from typing import NamedTuple

from agent_island.clients.registry import CLIENTS
from agent_island.core.owners import SCRIPT_ENGINES
from agent_island.core.sighting import HomeKey
from agent_island.machine import processes


class Running(NamedTuple):
    home: HomeKey | None  # None if it names none
    search_path: str
    started_at: float | None


def running_clients() -> list[Running]:
    """Only those of this account. Blocks."""
    found = []
    programs = (client.program for client in CLIENTS.values())
    for process in processes.of_programs(*programs, *SCRIPT_ENGINES):
        for client in CLIENTS.values():
            if processes.arguments_for(process, client.program) is None:
                continue
            variables = processes.variables_of(process, ("HOME", "PATH", client.home_variable))
            if variables.get("HOME") == os.path.expanduser("~"):
                root = client.home_named_in(variables)
                home = HomeKey(client.id, root) if root and os.path.isabs(root) else None
                found.append(Running(home, variables.get("PATH", ""), processes.start_of(process)))
    return found
