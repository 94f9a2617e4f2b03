"""GNOME Terminal, through the search provider that the shell uses to open a tab."""

from agent_island.desktop.hosts.window import PaneHost
from agent_island.desktop.linux import bus

_PROVIDER = ("/org/gnome/Terminal/SearchProvider", "org.gnome.Shell.SearchProvider2.ActivateResult")
_NOW = 0


class GnomeTerminal(PaneHost):
    name = "GNOME Terminal"

    def select(self) -> None:
        tab = self.variable("GNOME_TERMINAL_SCREEN").rpartition("/")[2].replace("_", "-")
        bus.call(self.variable("GNOME_TERMINAL_SERVICE"), *_PROVIDER, "sasu", tab, [], _NOW)
