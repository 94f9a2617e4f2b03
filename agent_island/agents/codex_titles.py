"""Thread names, from Codex's index. Only those that are asked for are parsed and kept."""

from agent_island.core.previews import clip
from agent_island.disk.files import open_shared, size_of
from agent_island.disk.stamps import Stamp, stamp
from agent_island.formats.fields import text
from agent_island.formats.records import parse

MAX_INDEX_BYTES = 16 * 2**20


class Titles:
    def __init__(self, path: str) -> None:
        self._path = path
        self._stamp: Stamp | None = None
        self._titles: dict[str, str | None] = {}
        self._index: bytes | None = None  # Held from one refresh to the next, at most

    def refresh(self) -> set[str]:
        """Returns the threads whose title changed."""
        self._index, found = None, stamp(self._path)
        if found == self._stamp:
            return set()
        self._stamp, before, self._titles = found, self._titles, {}
        return {thread_id for thread_id, title in before.items() if self.get(thread_id) != title}

    def get(self, thread_id: str) -> str | None:
        if thread_id not in self._titles:
            self._titles[thread_id] = self._look_up(thread_id) if self._stamp else None
        return self._titles[thread_id]

    def forget(self, thread_id: str) -> None:
        self._titles.pop(thread_id, None)

    def _look_up(self, thread_id: str) -> str | None:
        index = self._index = self._read() if self._index is None else self._index
        needle, stop = thread_id.encode(errors="replace"), index.rfind(b"\n") + 1
        while (place := index.rfind(needle, 0, stop)) >= 0:
            stop = index.rfind(b"\n", 0, place) + 1
            entry = parse(index[stop : index.find(b"\n", place)]) or {}
            if entry.get("id") == thread_id:
                return clip(text(entry.get("thread_name")))
        return None

    def _read(self) -> bytes:
        try:
            with open_shared(self._path) as file:
                file.seek(max(size_of(file) - MAX_INDEX_BYTES, 0))
                return file.read(MAX_INDEX_BYTES)
        except OSError:
            return b""
