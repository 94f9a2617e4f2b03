"""The full-screen alarm on one screen."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import (
    QGuiApplication,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QScreen,
)
from PySide6.QtWidgets import QPushButton

from agent_island.core.session import Session
from agent_island.core.wire import Json
from agent_island.ui.alarm.card import Answers, Card
from agent_island.ui.alarm.overlay import Overlay
from agent_island.ui.theme import ALARM_RADIUS, GRID, is_dark, shade
from agent_island.ui.widgets import STRETCH, column, row

CARD_WIDTH_LINES = 42
SHADOW_PX = 14 * GRID


class Cover(Overlay):
    def __init__(self, screen: QScreen, answers: Answers, explain: Callable[[str], Json]) -> None:
        kind = Qt.WindowType.Tool if _on_macos() else Qt.WindowType.Window
        super().__init__(screen, answers, kind)
        self.setWindowTitle("Agent Island alarm")
        self.setGeometry(screen.geometry())
        self.card = Card(answers, explain)
        self.setLayout(column(STRETCH, row(STRETCH, self.card, STRETCH), STRETCH))
        self.card.installEventFilter(self)
        self._fit_card()
        # No button has the keyboard until Tab is pressed, so that a stray space presses none.
        self.setFocus()

    def appear(self) -> None:
        if _on_macos():
            self.show()  # A full-screen window would get a Space of its own
        else:
            self.showFullScreen()

    def show_sessions(self, sessions: Sequence[Session], now: float) -> None:
        self.card.show_sessions(sessions, now)
        self.setAccessibleName(f"{self.card.heading.text()}: {self.card.title.text()}")
        self.setAccessibleDescription(self.card.text.text())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self.card:
            return super().eventFilter(watched, event)
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize):
            self.update()  # Its shadow
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.answers.dismissed.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            focused = self.focusWidget()
            (focused if isinstance(focused, QPushButton) else self.card.open).click()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_card()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            # The card hides the rest, and blending the shadow under it would take most of the time.
            hidden = self.card.geometry().adjusted(2, ALARM_RADIUS, -2, -ALARM_RADIUS)
            painter.setClipRegion(event.region().subtracted(hidden))
            painter.fillRect(event.rect(), shade(0.82 if is_dark() else 0.6))
            painter.setPen(Qt.PenStyle.NoPen)
            under = QRectF(self.card.geometry()).translated(0, 3 * GRID)
            for spread in range(0, SHADOW_PX, GRID):
                painter.setBrush(shade(0.05 * (1 - spread / SHADOW_PX) ** 2))
                box = under.adjusted(-spread, -spread, spread, spread)
                painter.drawRoundedRect(box, ALARM_RADIUS + spread, ALARM_RADIUS + spread)

    def _fit_card(self) -> None:
        wanted = CARD_WIDTH_LINES * self.fontMetrics().height()
        self.card.setFixedWidth(min(wanted, self.width() - 8 * GRID))


def _on_macos() -> bool:
    return QGuiApplication.platformName() == "cocoa"
