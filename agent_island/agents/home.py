"""What the watcher needs from a client's home."""

from collections.abc import Collection
from typing import Protocol

from agent_island.core.digest import Digest
from agent_island.core.events import Header
from agent_island.core.session import Provider
from agent_island.core.sighting import Surroundings


class Home(Protocol):
    """Used from one thread at a time. Any method may block on the disk, and none raises."""

    provider: Provider
    root: str
    transcript_folders: tuple[str, ...]
    suffixes: tuple[str, ...]
    skipped_folders: tuple[str, ...]

    def session_id_of(self, file_name: str) -> str | None:
        """The id that a transcript is named for, or None for any other file."""

    def names_since(self, since: float) -> tuple[str, str]:
        """Where file names hold a time, the range in which those begun since then sort."""

    def refresh(self, now: float) -> Collection[str] | None:
        """Look again. Returns the sessions whose surroundings changed, or None for all."""

    def announced(self) -> Collection[str]:
        """The sessions that may be open, however old their transcripts are."""

    def bare_header(self, session_id: str) -> Header | None:
        """The header of an open session that has no transcript yet."""

    def surroundings(self, digest: Digest, path: str | None) -> Surroundings: ...

    def forget(self, session_id: str) -> None: ...
