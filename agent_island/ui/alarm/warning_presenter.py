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
        self._is_beside_card = False

    def make_way(self, for_card: bool) -> None:
        """On the right it would hide the buttons of the full-screen alarm."""
        self._is_beside_card = for_card
        if self.windows:
            self.show_snapshot(self._intents.snapshot)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        screens = chosen_screens(snapshot.settings.screens) if snapshot.notices else []
        for screen in [screen for screen in self.windows if screen not in screens]:
            self.windows[screen].hide()
            retire(self.windows.pop(screen))
        for screen in screens:
            from agent_island.ui.alarm.warning_banner import WarningBanner

            window = self.windows.get(screen) or WarningBanner(screen, self._intents)
            window.show_notices(snapshot.notices, at_left=self._is_beside_card)
            if screen not in self.windows:
                self.windows[screen] = window
                window.appear()
                self._intents.service.desktop.cover_all_spaces(int(window.winId()))
