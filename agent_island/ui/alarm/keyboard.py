"""Taking the keyboard for the full-screen alarm, and giving it back."""

import asyncio
import os
from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QWidget

from agent_island.desktop.native import Window
from agent_island.desktop.system import Desktop
from agent_island.ui.asking import ask
from agent_island.ui.tasks import start

FOCUS_LIMIT_S = 2.0
FOCUS_WAIT_S = 0.15  # For the window manager to hand the keyboard over by itself
SETTLE_MS = 1_000  # The keyboard is nowhere for a moment while it moves between windows


class Keyboard(QObject):
    # The full screen is up, but keys go to a window under it, where they could approve a prompt.
    not_held = Signal()

    def __init__(self, desktop: Desktop, covers: Callable[[], Collection[QWidget]]) -> None:
        super().__init__()
        self.came_from: Window | None = None
        self._desktop, self._covers = desktop, covers
        self._settled = QTimer(self, singleShot=True)
        self._settled.timeout.connect(self._check_held)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.focusWindowChanged.connect(self._check_held_soon)

    def take(self, cover: QWidget) -> None:
        if menu := QApplication.activePopupWidget():
            menu.close()  # It would keep the keyboard
        cover.raise_()  # On macOS this is what makes the app the active one
        cover.activateWindow()
        start(self._ask_if_refused(cover))

    def give_back(self) -> None:
        """Call it while the full-screen alarm is still up."""
        if self.came_from and self._is_held():
            start(self._focus(self.came_from))
        self.came_from = None
        self._settled.stop()

    def undo_click(self) -> None:
        """A click on the banner may have taken the keyboard from the app in front."""
        start(ask("the window manager", self._desktop.step_back, FOCUS_LIMIT_S))

    async def _ask_if_refused(self, cover: QWidget) -> None:
        """The system may refuse the keyboard to an app in the background."""
        if self._desktop.has_keyboard() is None:
            await asyncio.sleep(FOCUS_WAIT_S)
        if cover in self._covers() and not self._is_held():
            self._check_held_soon()
            await self._focus(Window(int(cover.winId()), os.getpid()))
            if cover in self._covers() and self._desktop.has_keyboard() is False:
                self._check_held()

    async def _focus(self, window: Window) -> None:
        await ask("the window manager", partial(self._desktop.restore_focus, window), FOCUS_LIMIT_S)

    def _is_held(self) -> bool:
        is_active = QApplication.activeWindow() in self._covers()
        return is_active and self._desktop.has_keyboard() is not False

    def _check_held_soon(self) -> None:
        if self._covers():
            self._settled.start(SETTLE_MS)

    def _check_held(self) -> None:
        if self._covers() and not self._is_held():
            self.not_held.emit()
