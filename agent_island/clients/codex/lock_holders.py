"""Asking each system which process holds a lock file."""

import os
import sys
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

PROC_LOCKS = "/proc/locks"
LSOF = "/usr/sbin/lsof"
LSOF_LIMIT_S = 10.0
MAX_OPENERS = 64
_PROCESS_IDS_USING_FILE = 47  # Of Windows' FILE_INFORMATION_CLASS


class LockFile(NamedTuple):
    path: str
    device: int
    inode: int


# The holder's pid, or None for a free lock. A file is left out if the system cannot tell.
Holders = dict[LockFile, int | None]


def from_proc(files: Collection[LockFile]) -> Holders:
    """One look at Linux's list, which can skip a lock."""
    try:
        with open(PROC_LOCKS, "rb") as listing:
            return dict(_holders_in_listing(listing.read(), tuple(files)))
    except OSError:
        return {}


@lru_cache(maxsize=1)  # The list seldom changes between two looks
def _holders_in_listing(listing: bytes, files: tuple[LockFile, ...]) -> Holders:
    by_inode: dict[int, dict[int, int]] = defaultdict(dict)
    # As in `1: FLOCK ADVISORY WRITE 4242 08:01:1311 0 EOF`; a waiter has `->` after `1:`.
    for row in map(bytes.split, listing.splitlines()):
        if row[1:2] == [b"FLOCK"] and int(row[4]) > 0 and sys.platform != "win32":
            major, minor, inode = row[5].split(b":")
            by_inode[int(inode)][os.makedev(int(major, 16), int(minor, 16))] = int(row[4])
    # On btrfs and overlays, the device in the list is not the one that stat gives.
    return {
        file: by_inode[file.inode].get(file.device)
        or max(by_inode[file.inode].values(), default=None)
        for file in files
    }


def openers(files: Collection[LockFile]) -> Holders:
    """Who has each file open, for systems that list no locks. It can take seconds."""
    if sys.platform == "win32":
        holders: Holders = {}
        for file in files:
            with suppress(OSError):
                holders[file] = _windows_opener(file.path)
        return holders
    else:  # noqa: RET505 (mypy skips another system's code only so)
        return _from_lsof(files)


def _from_lsof(files: Collection[LockFile]) -> Holders:
    import subprocess

    command = [LSOF, "-w", "-Fpn", "--", *(file.path for file in files)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=LSOF_LIMIT_S, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return {}
    pids = holders_in(os.fsdecode(done.stdout))
    holders: Holders = {file: pids.get(os.path.basename(file.path)) for file in files}
    # It exits with 1 when any of the files is not open, and also when it fails.
    is_whole = done.returncode in (0, 1) and not done.stderr
    return {file: pid for file, pid in holders.items() if pid or is_whole}


def holders_in(listing: str) -> dict[str, int]:
    """File names and pids in the output of `lsof -Fpn`."""
    holders, pid = {}, None
    for line in listing.splitlines():
        if line.startswith("p") and line[1:].isdecimal():
            pid = int(line[1:])
        elif line.startswith("n") and pid:
            holders[os.path.basename(line[1:])] = pid
    return holders


if sys.platform == "win32":

    def _windows_opener(path: str) -> int | None:
        """Raises OSError where Windows cannot tell."""
        import ctypes
        import msvcrt

        from agent_island.disk.files import open_shared

        if path.startswith(("\\\\", "//")):
            raise OSError("The holder of a file on a share or in WSL is not a process of ours")
        # A count and then the pids, each in a slot as wide as a pointer.
        slots, io_status = (ctypes.c_size_t * (1 + MAX_OPENERS))(), (ctypes.c_size_t * 2)()
        with open_shared(path) as file:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            failure = ctypes.windll.ntdll.NtQueryInformationFile(
                handle, io_status, slots, ctypes.sizeof(slots), _PROCESS_IDS_USING_FILE
            )
        if failure:
            raise OSError(f"NtQueryInformationFile failed with {failure & 0xFFFF_FFFF:#x}")
        pids: list[int] = slots[1 : 1 + (slots[0] & 0xFFFF_FFFF)]
        return next((pid for pid in pids if pid != os.getpid()), None)
