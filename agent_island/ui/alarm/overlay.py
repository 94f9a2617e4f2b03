"""What the banner and the full screen share: they stay on top, and ignore input at first."""

import time
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeyEvent, QScreen, QShowEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from agent_island.ui.alarm.card import REPEATING_KEYS
from agent_island.ui.keys import is_typing

DEAF_S = 0.5

_PRESSES = {QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick}


class Overlay(QWidget):
    def __init__(
        self, screen: QScreen, on_close: Callable[[], object], kind: Qt.WindowType
    ) -> None:
        super().__init__(
            None, kind | Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint
        )
        self._screen, self._on_close = screen, on_close
        self._seen_at: float | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setScreen(screen)

    @property
    def own_screen(self) -> QScreen:
        """Use this for `screen()`, whose result PySide marks as deleted along with the window."""
        return self._screen if isValid(self._screen) else QGuiApplication.primaryScreen()

    @property
    def listens(self) -> bool:
        """A key or a click in the first moment was meant for what is underneath."""
        return self._seen_at is not None and time.monotonic() - self._seen_at >= DEAF_S

    def ignore_input_briefly(self) -> None:
        """For when it changes to show something else."""
        self._seen_at = self._seen_at and time.monotonic()

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._on_close()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Expose and self._seen_at is None:
            self._seen_at = time.monotonic()
        held = (
            isinstance(event, QKeyEvent)
            and event.isAutoRepeat()
            and event.key() not in REPEATING_KEYS
            and not is_typing()
        )
        return event.type() in _PRESSES and (held or not self.listens)
