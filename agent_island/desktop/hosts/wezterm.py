"""WezTerm, through `wezterm cli`."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from agent_island.core.errors import IslandError
from agent_island.desktop import programs
from agent_island.desktop.hosts.window import PaneHost
from agent_island.desktop.native import Window


class WezTerm(PaneHost):
    name = "WezTerm"
    raises_its_window = False

    def select(self) -> None:
        self._tell("activate-pane", "--pane-id", str(self._pane["pane_id"]))

    def is_selected(self) -> bool | None:
        clients = self._list("list-clients")
        shown = [each["focused_pane_id"] for each in clients if each["pid"] == self.seat.owner.pid]
        return self._pane["pane_id"] in shown if shown else None

    def pane_title(self) -> str:
        return str(self._pane["title"])

    def _by_title(self, windows: Sequence[Window]) -> list[Window]:
        """A window has the title of its active pane, after a count of its tabs."""
        try:
            endings = tuple(filter(None, (self._pane["title"], self._pane.get("window_title"))))
        except IslandError:
            return super()._by_title(windows)
        return [window for window in windows if (window.title or "").endswith(endings)]

    @cached_property
    def _pane(self) -> Any:
        tty = self.seat.tty
        for pane in self._list("list"):
            if tty and pane.get("tty_name"):
                if pane["tty_name"] == tty:
                    return pane
            elif str(pane["pane_id"]) == self.variable("WEZTERM_PANE"):
                return pane
        raise IslandError("WezTerm has no pane for it")

    def _list(self, command: str) -> Any:
        return json.loads(self._tell(command, "--format", "json"))

    def _tell(self, *command: str) -> str:
        socket = {"WEZTERM_UNIX_SOCKET": self.variable("WEZTERM_UNIX_SOCKET")}
        arguments = [self.tool("wezterm"), "cli", "--no-auto-start", *command]
        return programs.run(arguments, variables=socket)
