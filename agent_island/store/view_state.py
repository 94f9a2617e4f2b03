"""What the windows remember between runs. Losing it costs nothing, so failures are only logged."""

import json
import logging

from agent_island.disk.files import read_record
from agent_island.formats.fields import table, text
from agent_island.store.atomic import write_atomically
from agent_island.store.places import Places

log = logging.getLogger(__name__)

VERSION = 1


class ViewState:
    def __init__(self, places: Places) -> None:
        self._path = places.state_dir / "windows.json"
        try:
            self._values = table((read_record(self._path) or {}).get("values"))
        except OSError:
            self._values = {}

    def is_first_start(self) -> bool:
        """True only the first time that it is asked in a home."""
        first = self.get("welcomed") is None
        self.set("welcomed", "yes")
        return first

    def get(self, key: str) -> str | None:
        return text(self._values.get(key))

    def set(self, key: str, value: str) -> None:
        if self._values.get(key) == value:
            return
        self._values[key] = value
        try:
            write_atomically(
                self._path, json.dumps({"version": VERSION, "values": self._values}).encode()
            )
        except OSError as error:
            log.warning("Cannot save %s: %s", self._path, error.strerror)
