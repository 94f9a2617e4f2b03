"""What a client's home tells of one session."""

from typing import NamedTuple

from agent_island.core.digest import Digest
from agent_island.core.session import Autocompact, Process, Provider
from agent_island.core.verdict import History, Status


class Compaction(NamedTuple):
    """What the client's settings say about compacting."""

    setting: Autocompact = Autocompact.UNKNOWN
    switch: str | None = None
    default_window: int | None = None


class Surroundings(NamedTuple):
    """All that is known of a session from outside its transcript."""

    live: bool | None = None
    status: Status | None = None
    process: Process | None = None
    on_daemon: bool = False
    reopened_at: float | None = None  # When its process began, if an earlier one may have died
    title: str | None = None
    parent_id: str | None = None
    spawn_id: str | None = None  # The call that started it, where that names its parent
    compaction: Compaction = Compaction()


class Sighting(NamedTuple):
    provider: Provider
    home: str
    path: str | None
    digest: Digest
    surroundings: Surroundings = Surroundings()
    history: History = History()

    @property
    def session_id(self) -> str:
        return self.digest.header.session_id

    @property
    def updated_at(self) -> float | None:
        return self.digest.turn.active_at or self.digest.header.started_at
