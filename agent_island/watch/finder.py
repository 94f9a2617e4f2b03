"""Finding the transcripts in a home that are recent, have grown, or are asked for."""

import heapq
import os
from collections.abc import Callable, Collection, Iterator

from agent_island.agents.home import Home
from agent_island.disk.stamps import Stamp, stamp

MAX_DEPTH = 7  # Also ends a loop of links
HOT_FOLDERS = 16
# A folder can change twice within one tick of a coarse file system's clock.
COARSE_MTIME_S = 2.0

Folders = dict[str, Stamp | None]


class Finder:
    def __init__(self, home: Home) -> None:
        self._home = home
        # Both go by the hash of a path, which takes far less memory than the path.
        self._sizes: dict[int, int] = {}
        self._folders: set[int] = set()
        self._hot: Folders = dict.fromkeys(home.transcript_folders)

    def scan(self, since: float) -> Iterator[list[str]]:
        """The news in each folder of the home. The caller may pause between folders."""
        sizes: dict[int, int] = {}
        folders: Folders = {}
        names = self._home.names_since(since)
        for folder, files in self._walk(self._home.transcript_folders, folders):
            yield self._news(folder, files, since, names, sizes)
        self._sizes, self._folders = sizes, set(map(hash, folders))
        self._hot = _hottest(folders, self._home.transcript_folders)

    def scan_hot(self, since: float, now: float) -> Iterator[str]:
        """New files in the folders that changed last, where new sessions nearly always appear."""
        for hot, known in list(self._hot.items()):
            found = stamp(hot)
            if found == known and not (found and abs(now - found[1] / 1e9) < COARSE_MTIME_S):
                continue
            names = self._home.names_since(since)
            for folder, files in self._walk([hot], self._hot, skip=self._folders):
                self._folders.add(hash(folder))
                new = [name for name in files if hash(folder + os.sep + name) not in self._sizes]
                yield from self._news(folder, new, since, names, self._sizes)

    def find(self, is_wanted: Callable[[str], bool]) -> Iterator[str]:
        """The transcripts of any age whose session id is wanted."""
        for folder, files in self._walk(self._home.transcript_folders, None):
            for name in files:
                if (session_id := self._home.session_id_of(name)) and is_wanted(session_id):
                    yield folder + os.sep + name

    def _news(
        self,
        folder: str,
        files: list[str],
        since: float,
        names: tuple[str, str],
        sizes: dict[int, int],
    ) -> list[str]:
        news = []
        for name in files:
            path = folder + os.sep + name
            if found := stamp(path):
                known, sizes[hash(path)] = self._sizes.get(hash(path)), found[0]
                # Size and name count too, because Windows can freeze a growing file's mtime.
                recent = found[1] >= since * 1e9 or names[0] <= name < names[1]
                if recent if known is None else known != found[0]:
                    news.append(path)
        return news

    def _walk(
        self, tops: Collection[str], seen: Folders | None, skip: Collection[int] = ()
    ) -> Iterator[tuple[str, list[str]]]:
        pending = [(top, 0) for top in tops]
        while pending:
            folder, depth = pending.pop()
            if seen is not None:
                seen[folder] = stamp(folder)
            files, children = self._list(folder)
            yield folder, files
            if depth < MAX_DEPTH:
                pending += [(child, depth + 1) for child in children if hash(child) not in skip]

    def _list(self, folder: str) -> tuple[list[str], list[str]]:
        files, children = [], []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name.endswith(self._home.suffixes):
                        files.append(entry.name)
                    elif entry.name not in self._home.skipped_folders and _is_folder(entry):
                        children.append(entry.path)
        except OSError:
            pass  # A home may not exist yet, and a folder may go at any time
        return files, children


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()


def _hottest(folders: Folders, tops: Collection[str]) -> Folders:
    hot = {top: folders[top] for top in tops}
    for latest in heapq.nlargest(HOT_FOLDERS, folders, key=lambda f: (folders[f] or (0, 0))[1]):
        folder = latest
        while folder in folders and folder not in hot:
            hot[folder], folder = folders[folder], os.path.dirname(folder)
    return hot
