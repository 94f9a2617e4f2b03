"""What following its transcripts needs from a client's home."""

from collections.abc import Collection
from typing import Protocol

from agent_island.core.digest import Digest
from agent_island.core.events import Header
from agent_island.core.sighting import Sighting, Surroundings
from agent_island.transcripts.reader import Reader


class Home(Protocol):
    """For one thread, bar `read_side_files`. It may block on the home, and on nothing else.

    Inherit from it to get the methods that have a default.
    """

    client: str
    reader: Reader
    root: str
    transcript_folders: tuple[str, ...]  # Only the first is watched for file events
    status_folder: str | None = None  # Watched too, as a session can ask through its status alone
    suffixes: tuple[str, ...]  # Of its transcripts' names
    project_depth: int = 0  # How far down its projects' folders are, if it has any
    skipped_folders: tuple[str, ...]  # The names of folders that hold no transcript

    def session_id_of(self, path: str) -> str | None:
        """The id that a transcript is named for, or None for any other file."""

    def refresh(self, now: float) -> Collection[str] | None:
        """Look again. Returns the sessions whose surroundings changed, or None for all."""

    def announced(self) -> Collection[str]:
        """The sessions that may be open, however old their transcripts are."""

    def surroundings(self, digest: Digest, path: str | None) -> Surroundings: ...

    def forget(self, session_id: str) -> None: ...

    def names_since(self, since: float) -> tuple[str, str]:
        """Where file names hold a time, the range in which those begun since then sort."""
        return "", ""

    def bare_header(self, session_id: str) -> Header | None:
        """The header of an open session that has no transcript yet."""
        return None

    def read_side_files(self, header: Header, path: str) -> None:
        """Read what `surroundings` needs for this transcript, on the thread that has read it."""
        return

    def whole_header(self, header: Header, path: str) -> Header:
        """With what only the transcript's place tells."""
        return header

    def is_leftover(self, sighting: Sighting) -> bool:
        """Whether its file is only a trace of the client's own workings, and no session."""
        return False

    @property
    def has_lookups(self) -> bool:
        """Whether `refresh` is about to have news of a title or a setting."""
        return False

    def wait_for_lookups(self, limit_s: float) -> None:
        return None

    def troubles(self) -> dict[str, str]:
        """By path, why a part of the home that tells of running sessions cannot be read."""
        return {}

    def hung_projects(self) -> list[str]:
        """The folders outside the home that a lookup is waiting for."""
        return []

    def keep_out_of_projects(self) -> None:
        """From now on, leave unknown what only a project's folder could tell."""
        return
