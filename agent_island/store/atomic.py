"""Replacing a file so that a crash leaves either the old content or the new."""

import os
import sys
import tempfile
import time
from pathlib import Path

BUSY_TRIES, BUSY_PAUSE_S = 50, 0.02


def write_atomically(path: Path, data: bytes, *, copy_of: Path | None = None) -> None:
    """A new file is owner-only. An old one keeps who can read it, and any symbolic link to it.

    On Windows a new file has its folder's ACL, or that of the file which it is a `copy_of`.
    Raises OSError.
    """
    target = path.resolve()
    model = copy_of if copy_of and sys.platform == "win32" else target
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    draft = Path(name)
    try:
        if sys.platform == "win32":  # There the draft has its folder's readers, so this is first
            os.close(descriptor)
            _keep_access(model, draft)
            descriptor = os.open(draft, os.O_WRONLY | os.O_BINARY)
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            file.truncate()
            os.fsync(descriptor)
        if sys.platform != "win32":
            _keep_access(model, draft)
        _replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses for as long as another program, such as a virus scanner, reads the file."""
    for _ in range(BUSY_TRIES if sys.platform == "win32" else 0):
        try:
            return os.replace(draft, target)
        except PermissionError:
            time.sleep(BUSY_PAUSE_S)
    return os.replace(draft, target)


def _keep_access(model: Path, draft: Path) -> None:
    if model.exists():
        from agent_island.store.file_access import copy_access

        copy_access(model, draft)
