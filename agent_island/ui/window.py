"""What the app's ordinary windows share: they follow the engine only while they are shown."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QTimer
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QWidget

from agent_island.core.snapshot import Snapshot
from agent_island.ui.intents import Intents
from agent_island.ui.theme import GRID

REDRAW_MS = 250  # A flood of changes is drawn no more often than this
TITLE_BAR_PX = 10 * GRID


class AppWindow(QWidget):
    def __init__(self, intents: Intents, title: str) -> None:
        super().__init__()
        self.intents = intents
        self.setWindowTitle(title)
        self._unsubscribe: Callable[[], None] | None = None
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._redraw.timeout.connect(self.refresh)
        self.bind("Ctrl+W", self.close)
        self.bind("Ctrl+Q", intents.quit)
        self.bind("Ctrl+,", intents.settings_wanted.emit)

    def refresh(self) -> None:
        """Draw the engine's snapshot."""

    def bind(self, keys: str, action: Callable[[], object]) -> None:
        """Qt reads Ctrl as Command on macOS."""
        QShortcut(QKeySequence(keys), self).activated.connect(action)

    def resize_to_fit(self, width: int, height: int) -> None:
        """To that size, or as much of it as the screen has room for."""
        room = self.screen().availableSize()
        self.resize(min(width, room.width()), min(height, room.height() - TITLE_BAR_PX))

    def remember_state(self, key: str, state: QByteArray) -> None:
        self.intents.service.remember(key, bytes(state.toHex().data()).decode())

    def remembered_state(self, key: str) -> QByteArray:
        return QByteArray.fromHex((self.intents.service.remembered(key) or "").encode())

    def showEvent(self, event: QShowEvent) -> None:
        self._unsubscribe = self._unsubscribe or self.intents.service.on_snapshot(self._on_change)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._redraw.stop()
        if self._unsubscribe:
            self._unsubscribe()
            self._unsubscribe = None

    def _on_change(self, snapshot: Snapshot) -> None:
        if not self._redraw.isActive():
            self._redraw.start()
