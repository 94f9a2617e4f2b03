"""Telling cheaply that a file has changed."""

import os

from agent_island.disk.files import AnyPath

Stamp = tuple[int, int, int]


def stamp(path: AnyPath) -> Stamp | None:
    """Size, mtime and inode, or None if there is no such file.

    Always by `os.stat`: on Windows a folder's listing has a stale size for an open file.
    """
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_size, found.st_mtime_ns, found.st_ino
