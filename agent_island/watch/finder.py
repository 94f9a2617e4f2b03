"""Finding the transcripts in a home that are recent, have grown, or are asked for."""

import heapq
import os
import sys
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import suppress

from agent_island.agents.home import Home
from agent_island.disk.stamps import Stamp, stamp

MAX_DEPTH = 7  # Also ends a loop of links
HOT_FOLDERS = 12
# A folder can change twice within one tick of a coarse file system's clock.
COARSE_MTIME_S = 2.0

Entry = os.DirEntry[str]
# On Windows, a folder's listing has a stale size for a file that is open.
_stat: Callable[[Entry], os.stat_result] = os.stat if sys.platform == "win32" else os.DirEntry.stat


class Finder:
    def __init__(self, home: Home) -> None:
        self._home = home
        # For each folder, its files' sizes by the hash of the name, which takes far less memory.
        self._sizes: dict[str, dict[int, int]] = {}
        self._written_at: dict[str, float] = {}
        self._hot: dict[str, Stamp | None] = dict.fromkeys(home.transcript_folders)

    def scan(self, since: float) -> Iterator[list[str]]:
        """The news in each folder of the home. The caller may pause between folders."""
        tops, gone = self._home.transcript_folders, set(self._sizes)
        names = self._home.names_since(since)
        for folder, files in self._walk(tops):
            gone.discard(folder)
            yield self._news(folder, files, since, names)
        for folder in gone:
            del self._sizes[folder]
            self._written_at.pop(folder, None)
        hot = set(tops)
        for latest in heapq.nlargest(
            HOT_FOLDERS, self._written_at, key=self._written_at.__getitem__
        ):
            folder = latest
            while folder in self._sizes and folder not in hot:
                hot.add(folder)
                folder = os.path.dirname(folder)
        self._hot = {folder: self._hot.get(folder) for folder in hot}

    def scan_hot(self, since: float, now: float) -> Iterator[str]:
        """The news in the folders that changed last, where new sessions nearly always appear."""
        for hot, known in list(self._hot.items()):
            found = self._hot[hot] = stamp(hot)
            if found == known and not (found and abs(now - found[1] / 1e9) < COARSE_MTIME_S):
                continue
            names = self._home.names_since(since)
            for folder, files in self._walk([hot], skip=self._sizes):
                self._hot.setdefault(folder, None)
                yield from self._news(folder, files, since, names)

    def find(self, is_wanted: Callable[[str], bool]) -> Iterator[str]:
        """The transcripts of any age whose session id is wanted."""
        for _, files in self._walk(self._home.transcript_folders):
            for file in files:
                if (session_id := self._home.session_id_of(file.name)) and is_wanted(session_id):
                    yield file.path

    def _news(
        self, folder: str, files: list[Entry], since: float, names: tuple[str, str]
    ) -> list[str]:
        found, sizes = [], {}
        for file in files:
            try:
                info = _stat(file)
            except OSError:
                continue
            sizes[hash(file.name)] = info.st_size
            found.append((file, info))
        known, self._sizes[folder] = self._sizes.get(folder, {}), sizes
        if sizes == known:
            return []
        news, latest = [], 0.0
        for file, info in found:
            size, latest = known.get(hash(file.name)), max(latest, info.st_mtime)
            # Size and name count too, because Windows can freeze a growing file's mtime.
            recent = info.st_mtime >= since or names[0] <= file.name < names[1]
            if recent if size is None else size != info.st_size:
                news.append(file.path)
        self._written_at[folder] = latest
        return news

    def _walk(
        self, tops: Collection[str], skip: Container[str] = ()
    ) -> Iterator[tuple[str, list[Entry]]]:
        pending = [(top, 0) for top in tops]
        suffixes, skipped = self._home.suffixes, self._home.skipped_folders
        while pending:
            folder, depth = pending.pop()
            try:
                entries = list(os.scandir(folder))
            except OSError:
                entries = []  # A home may not exist yet, and a folder may go at any time
            files = [entry for entry in entries if entry.name.endswith(suffixes)]
            yield folder, files
            for entry in entries if len(files) < len(entries) and depth < MAX_DEPTH else ():
                with suppress(OSError):
                    if entry.is_dir() and entry.name not in skipped and entry.path not in skip:
                        pending.append((entry.path, depth + 1))
