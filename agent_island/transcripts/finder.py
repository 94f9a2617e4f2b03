"""Finding the transcripts in a home that are recent, have grown, or are asked for."""

import errno
import heapq
import os
import stat
import sys
import time
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from agent_island.disk.long_paths import reachable
from agent_island.disk.stamps import NOT_THERE, Stamp, stamp
from agent_island.disk.troubles import NO_ANSWER
from agent_island.loop.errands import Errands
from agent_island.transcripts.home import Home

MAX_DEPTH = 7
LINK_PATIENCE_S = 1.0  # A linked folder may be on a drive that hangs
HOT_FOLDERS = 12
# A folder can change twice within one tick of a coarse file system's clock.
COARSE_MTIME_S = 2.0

Entry = os.DirEntry[str]

if sys.platform == "win32":

    def _stat(entry: Entry) -> os.stat_result:
        """A folder's listing has a stale size for a file that is open."""
        return os.stat(reachable(entry.path))

else:
    _stat = os.DirEntry.stat


class _Listing(NamedTuple):
    real_path: str
    entries: list[Entry]


class Finder:
    def __init__(self, home: Home) -> None:
        self._home = home
        # For each folder, its files' sizes by the hash of the name, which takes far less memory.
        self._sizes: dict[str, dict[int, int]] = {}
        self._written_at: dict[str, float] = {}
        self._hot: dict[str, Stamp | None] = dict.fromkeys(home.transcript_folders)
        self._errors: dict[str, str] = {}
        self._links: dict[str, str] = {}  # Those that are followed, by where each leads
        self._link_prefixes: tuple[str, ...] = ()
        self._listings: Errands[_Listing] = Errands(LINK_PATIENCE_S)
        self._late: dict[str, _Listing | Exception] = {}
        self.progress_at = time.monotonic()

    def is_linked(self, path: str) -> bool:
        return path.startswith(self._link_prefixes)

    @property
    def is_plain(self) -> bool:
        """Whether every folder can be listed, and none is behind a link."""
        return not (self._links or self._errors)

    def count(self) -> int:
        """How many files and folders a scan looks at."""
        return len(self._sizes) + sum(map(len, self._sizes.values()))

    def troubles(self) -> dict[str, str]:
        """Why each folder that could not be listed could not."""
        return self._errors | dict.fromkeys(self._listings.running_for(0), NO_ANSWER)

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
            self._errors.pop(folder, None)
        self._follow({real: link for real, link in self._links.items() if link not in gone})
        self._choose_hot(since)

    def scan_changed(self, since: float, changed_since: float) -> Iterator[list[str]]:
        """As `scan`, but only in the folders that have gained or lost a file since then.

        The folders of old sessions and of old days are passed over, as nothing new begins there.
        """
        names = self._home.names_since(since)
        deepest = self._home.transcript_folders[0].count(os.sep) + self._home.project_depth
        recent = self._with_those_above(k for k, at in self._written_at.items() if at >= since)
        for known in [one for one in self._sizes if one in recent or one.count(os.sep) <= deepest]:
            self.progress_at = time.monotonic()
            found = None if self.is_linked(known + os.sep) else stamp(known)
            if found and found.modified_ns / 1e9 < changed_since:
                yield []
                continue
            for folder, files in self._walk([known], skip=self._sizes):
                self._hot.setdefault(folder, None)
                yield self._news(folder, files, since, names)

    def scan_hot(self, since: float, now: float) -> Iterator[str]:
        """The news in the folders that changed last, where new sessions nearly always appear."""
        for hot, known in list(self._hot.items()):
            is_linked = self.is_linked(hot + os.sep)
            found = self._hot[hot] = None if is_linked else stamp(hot)
            just_changed = found and abs(now - found.modified_ns / 1e9) < COARSE_MTIME_S
            if found == known and not (is_linked or just_changed):
                continue
            names = self._home.names_since(since)
            for folder, files in self._walk([hot], skip=self._sizes):
                self._hot.setdefault(folder, None)
                yield from self._news(folder, files, since, names)

    def find(self, is_wanted: Callable[[str], bool]) -> Iterator[str]:
        """The transcripts of any age whose session id is wanted."""
        for folder, files in self._walk(self._home.transcript_folders):
            for file in files:
                path = os.path.join(folder, file.name)
                if (session_id := self._home.session_id_of(path)) and is_wanted(session_id):
                    yield path

    def every(self) -> Iterator[tuple[str, os.stat_result]]:
        """Each file that may be a transcript."""
        for folder, files in self._walk(self._home.transcript_folders):
            start = os.path.join(folder, "")
            for file in files:
                try:
                    yield start + file.name, _stat(file)
                except OSError:
                    continue

    def _choose_hot(self, since: float) -> None:
        """Those written since then, or at least the latest, each with the folders above it."""
        written_at = self._written_at
        latest = heapq.nlargest(HOT_FOLDERS, written_at, key=written_at.__getitem__)
        recent = [one for one in latest if written_at[one] >= since] or latest[:1]
        self._hot = {folder: self._hot.get(folder) for folder in self._with_those_above(recent)}

    def _with_those_above(self, folders: Iterable[str]) -> set[str]:
        found = set(self._home.transcript_folders)
        for deepest in folders:
            folder = deepest
            while folder in self._sizes and folder not in found:
                found.add(folder)
                folder = os.path.dirname(folder)
        return found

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
            if size is None:
                is_news = info.st_mtime >= since or names[0] <= file.name < names[1]
            else:
                is_news = size != info.st_size
            if is_news:
                news.append(os.path.join(folder, file.name))
        self._written_at[folder] = latest
        return news

    def _walk(
        self, tops: Collection[str], skip: Container[str] = ()
    ) -> Iterator[tuple[str, list[Entry]]]:
        pending = [(top, 0, False) for top in tops]
        suffixes, skipped = self._home.suffixes, self._home.skipped_folders
        while pending:
            folder, depth, is_link = pending.pop()
            if (entries := self._entries(folder, is_link)) is None:
                continue
            files = [entry for entry in entries if entry.name.endswith(suffixes)]
            yield folder, files
            if len(files) == len(entries) or depth >= MAX_DEPTH:
                continue
            for entry in entries:
                if entry.name.endswith(suffixes) or entry.name in skipped:
                    continue
                path = os.path.join(folder, entry.name)
                with suppress(OSError):
                    if path not in skip and ((is_link := _is_link(entry)) or entry.is_dir()):
                        pending.append((path, depth + 1, is_link))

    def _entries(self, folder: str, is_link: bool) -> list[Entry] | None:
        """None for a link to a folder that is walked anyway."""
        self.progress_at = time.monotonic()
        try:
            if is_link or self.is_linked(folder + os.sep):
                real_path, entries = self._list_behind_link(folder)
                if is_link and not self._may_follow(folder, real_path):
                    return None
            else:
                entries = list(os.scandir(reachable(folder)))
        except (FileNotFoundError, NotADirectoryError):
            if folder in self._links.values():  # It led somewhere, and its drive may be away
                self._errors[folder] = NOT_THERE
                return []
            entries = []  # A home may not exist yet, and a folder may go at any time
        except OSError as error:
            if error.errno != errno.ELOOP:
                self._errors[folder] = error.strerror or str(error)
            return []
        self._errors.pop(folder, None)
        return entries

    def _list_behind_link(self, folder: str) -> _Listing:
        """A listing that comes too late serves the next walk. Raises OSError."""
        self._late |= self._listings.take()
        self._listings.run({folder: partial(_list_with_sizes, folder)})
        self._late |= self._listings.take()
        listing = self._late.pop(folder, OSError(errno.ETIMEDOUT, NO_ANSWER))
        if isinstance(listing, Exception):
            raise listing
        return listing

    def _may_follow(self, link: str, real_path: str) -> bool:
        """Each real folder is walked once, so links in a loop cost nothing."""
        if self._links.get(real_path) == link:
            return True
        others = {real: other for real, other in self._links.items() if other != link}
        target = os.path.join(real_path, "")
        for walked in (*map(os.path.realpath, self._home.transcript_folders), *others):
            walked_prefix = os.path.join(walked, "")
            if target.startswith(walked_prefix) or walked_prefix.startswith(target):
                return False
        self._follow(others | {real_path: link})
        return True

    def _follow(self, links: dict[str, str]) -> None:
        self._links = links
        self._link_prefixes = tuple(link + os.sep for link in links.values())


def _is_link(entry: Entry) -> bool:
    if sys.platform == "win32":  # A junction too
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        is_link = tag in (stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT)
    else:
        is_link = entry.is_symlink()
    return is_link


def _list_with_sizes(folder: str) -> _Listing:
    entries = list(os.scandir(reachable(folder)))
    for entry in entries:
        with suppress(OSError):
            entry.stat()  # The entry keeps the answer
    return _Listing(os.path.realpath(folder), entries)
