"""Konsole, over D-Bus."""

from typing import Any

from agent_island.desktop.hosts.window import PaneHost
from agent_island.desktop.linux import bus
from agent_island.desktop.programs import RUN_LIMIT_S


class Konsole(PaneHost):
    name = "Konsole"
    raises_its_window = False

    def select(self) -> None:
        self._tell_window("setCurrentSession", "i", self._id)

    def is_selected(self) -> bool | None:
        if self._tell_window("currentSession") != self._id:
            return False
        return True if self._window() else None

    def _tell_window(self, method: str, signature: str | None = None, *arguments: int) -> Any:
        window = self.variable("KONSOLE_DBUS_SERVICE"), self.variable("KONSOLE_DBUS_WINDOW")
        method = f"org.kde.konsole.Window.{method}"
        return bus.call(*window, method, signature, *arguments, limit_s=RUN_LIMIT_S)

    @property
    def _id(self) -> int:
        return int(self.variable("KONSOLE_DBUS_SESSION").rpartition("/")[2])
