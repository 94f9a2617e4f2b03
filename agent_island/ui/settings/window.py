"""The Settings window. Each change is saved and applied at once."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QTabWidget

from agent_island.core.snapshot import Snapshot
from agent_island.ui.intents import Intents
from agent_island.ui.settings import pages
from agent_island.ui.settings.front_ends import silent_front_ends
from agent_island.ui.settings.remotes_page import RemotesPage
from agent_island.ui.theme import GRID
from agent_island.ui.widgets import column, scrolling
from agent_island.ui.window import AppWindow


class SettingsWindow(AppWindow):
    def __init__(self, intents: Intents) -> None:
        super().__init__(intents, "Agent Island Settings")
        self.forms = {
            "Alarm": pages.alarm_page(intents),
            "Quiet": pages.quiet_page(intents),
            "Warnings": pages.warnings_page(intents),
            "Watching": pages.watching_page(intents),
            "Remotes": RemotesPage(intents),
            "General": pages.general_page(intents),
        }
        self.tabs = QTabWidget()
        self.tabs.setProperty("role", "pages")
        self.tabs.tabBar().setAccessibleName("Pages of settings")
        for name, form in self.forms.items():
            page = self.tabs.addTab(scrolling(form), name)
            self.bind(f"Ctrl+{page + 1}", partial(self.tabs.setCurrentIndex, page))
        self.setLayout(column(self.tabs))
        self.setMinimumWidth(130 * GRID)
        self.resize_to_fit(165 * GRID, 150 * GRID)
        self.bind("Esc", self.close)
        self._loaded: tuple[object, ...] = ()

    def show_page(self, name: str) -> None:
        self.tabs.setCurrentIndex(list(self.forms).index(name))

    def refresh(self) -> None:
        snapshot = self.intents.snapshot
        current = snapshot.settings, QGuiApplication.screens(), silent_front_ends(snapshot)
        if current != self._loaded:
            self._loaded = current
            for form in self.forms.values():
                form.load()

    def _on_change(self, snapshot: Snapshot) -> None:
        """A change that could not be saved may be undone before the next redraw."""
        if snapshot.settings not in self._loaded:
            self._loaded = ()
        super()._on_change(snapshot)
