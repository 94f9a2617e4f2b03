"""Shows the engine's notices of warnings, on the screens that the alarm uses."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QScreen

from agent_island.core.snapshot import Snapshot
from agent_island.ui.alarm.screens import chosen_screens
from agent_island.ui.intents import Intents
from agent_island.ui.lifetime import retire

if TYPE_CHECKING:
    from agent_island.ui.alarm.warning_banner import WarningBanner


class WarningPresenter:
    def __init__(self, intents: Intents) -> None:
        self.windows: dict[QScreen, WarningBanner] = {}
        self._intents = intents

    def show_snapshot(self, snapshot: Snapshot) -> None:
        screens = chosen_screens(snapshot.settings.screens) if snapshot.notices else []
        for screen in [screen for screen in self.windows if screen not in screens]:
            self.windows[screen].hide()
            retire(self.windows.pop(screen))
        for screen in screens:
            from agent_island.ui.alarm.warning_banner import WarningBanner

            window = self.windows.get(screen) or WarningBanner(screen, self._intents)
            window.show_notices(snapshot.notices)
            if screen not in self.windows:
                self.windows[screen] = window
                window.appear()
                self._intents.service.desktop.cover_all_spaces(int(window.winId()))
