"""What starting at login has in common on all systems."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from agent_island.core.errors import IslandError
from agent_island.core.outcome import Check
from agent_island.store.atomic import write_atomically
from agent_island.store.places import folder_named_by, is_in_demo

NAME = "Start at login"
UNREADABLE = Check(NAME, None, "unknown, since its entry cannot be read")
_WRITE_AGAIN = f"Switch {NAME} off and on again in Settings."


@dataclass(frozen=True, slots=True)
class LoginEntry:
    """What the system is told to start."""

    program: str | None  # None if the entry cannot be understood
    variables: Mapping[str, str] = field(default_factory=dict)


def check(entry: LoginEntry | None) -> Check:
    if entry is None:
        return Check(NAME, None, "off")
    if not entry.program:
        return failure("its entry names no program", _WRITE_AGAIN)
    if not shutil.which(entry.program):
        return failure(f"its entry starts {entry.program}, which is gone", _WRITE_AGAIN)
    if any(map(is_in_demo, entry.variables.values())):
        return failure("its entry watches the demo's homes, and none of yours", _WRITE_AGAIN)
    return Check(NAME, None, "on")


def failure(cause: str, remedy: str) -> Check:
    return Check(NAME, False, f"on, but {cause}", remedy)


@contextmanager
def changing(place: object) -> Iterator[None]:
    """Around a change to the login entry: refuses it in the demo, and words its failure."""
    if is_in_demo(os.environ.get("AGENT_ISLAND_HOME", "")):
        raise IslandError("the demo changes nothing outside itself; set this in the app proper")
    try:
        yield
    except OSError as error:
        cause = f"cannot change the login entry {place}: {error.strerror}"
        raise IslandError(f"{cause}; check that you may write there") from error


def variables(home_variables: Sequence[str]) -> dict[str, str]:
    """The homes that this run was told of, since no shell profile is read at login."""
    names = ("AGENT_ISLAND_HOME", *home_variables)
    return {name: str(folder) for name in names if (folder := folder_named_by(name))}


def set_file(path: Path, content: bytes | None) -> None:
    """Write the login entry, or delete it if there is no content."""
    with changing(path):
        if content is None:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, content)
