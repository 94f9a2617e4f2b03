"""kitty, through its remote control."""

import json
from typing import Any

from agent_island.core.errors import IslandError
from agent_island.desktop import programs
from agent_island.desktop.hosts.window import PaneHost

_NO_REMOTE_CONTROL = "kitty.conf needs `allow_remote_control socket-only` and a `listen_on` socket"


class Kitty(PaneHost):
    name = "kitty"

    def select(self) -> None:
        self._tell("focus-window", "--match", f"id:{self._id}")

    def is_selected(self) -> bool:
        return all(level["is_focused"] for level in self._levels())

    def pane_title(self) -> str:
        return str(self._levels()[-1]["title"])

    def _levels(self) -> tuple[Any, Any, Any]:
        for frame in json.loads(self._tell("ls")):
            for tab in frame["tabs"]:
                for pane in tab["windows"]:
                    if pane["id"] == self._id:
                        return frame, tab, pane
        raise IslandError("kitty has no pane for it")

    def _tell(self, *command: str) -> str:
        socket = self.variable("KITTY_LISTEN_ON", _NO_REMOTE_CONTROL)
        return programs.run([self.tool("kitty"), "@", "--to", socket, *command])

    @property
    def _id(self) -> int:
        return int(self.variable("KITTY_WINDOW_ID"))
