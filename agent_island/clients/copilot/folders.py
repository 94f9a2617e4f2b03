"""What the folder of one Copilot CLI session tells: who has it open, and its name."""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from agent_island.core.session import Process
from agent_island.disk.files import open_shared
from agent_island.disk.long_paths import reachable
from agent_island.disk.stamps import stamp
from agent_island.machine.liveness import is_running

MAX_WORKSPACE_BYTES = 2**16
_LOCK = re.compile(r"inuse\.([0-9]{1,9})\.lock")
# A remote has no library for YAML. A name of several lines is only the first prompt.
_NAME = re.compile(r"^name: +([^|>\s].*?)\s*\n(?![ \t])", re.MULTILINE)


class Lock(NamedTuple):
    process: Process
    is_held: bool | None


def lock_in(folder: str) -> Lock | None:
    """A lock outlives a kill. Raises OSError."""
    found = []
    for name in os.listdir(reachable(folder)):
        if (match := _LOCK.fullmatch(name)) and (made := stamp(os.path.join(folder, name))):
            lock = checked(Process(int(match[1]), None, made.modified_ns / 1e9))
            # One that was removed since the listing was not left behind.
            if lock.is_held is not False or stamp(os.path.join(folder, name)):
                found.append(lock)
    return max(
        found, key=lambda lock: (lock.is_held is not False, lock.process.opened_at), default=None
    )


def checked(process: Process) -> Lock:
    return Lock(process, is_running(process.pid, None, process.opened_at))


def name_in(workspace: str) -> str | None:
    with suppress(OSError, ValueError), open_shared(workspace) as file:
        if found := _NAME.search(file.read(MAX_WORKSPACE_BYTES).decode("utf-8-sig")):
            name = found[1]
            if name.startswith('"'):
                return str(json.loads(name))
            return name[1:-1].replace("''", "'") if name.startswith("'") else name
    return None
