"""The full-screen alarm on one screen."""

from PySide6.QtCore import QEvent, QObject, QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QScreen

from agent_island.ui import words
from agent_island.ui.alarm.card import Card
from agent_island.ui.alarm.commands import Commands
from agent_island.ui.alarm.overlay import Overlay
from agent_island.ui.theme import ALARM_RADIUS, GRID, is_dark, shade

SHADOW_PX = 14 * GRID
MAX_HEIGHT_SHARE = 0.9
SIDE_GAP = 4 * GRID


class Cover(Overlay):
    def __init__(self, screen: QScreen, commands: Commands) -> None:
        kind = Qt.WindowType.Tool if _on_macos() else Qt.WindowType.Window
        super().__init__(screen, commands.dismissed.emit, kind)
        self.commands = commands
        self.setWindowTitle("Agent Island alarm")
        self.card = Card(commands, self)
        self._refit = QTimer(self, singleShot=True, interval=0)
        self._refit.timeout.connect(self._fit_card)
        self.card.pane.wants_room.connect(self._refit.start)
        self.setGeometry(screen.geometry())
        # No button has the keyboard until Tab is pressed, so that a stray space presses none.
        self.setFocus()

    def rehearse(self) -> None:
        """Do ahead what Qt does when a window first shows: apply the style, and load the fonts."""
        self.winId()
        self.card.grab()

    def appear(self) -> None:
        self.setGeometry(self.own_screen.geometry())  # It may have changed since this was built
        if _on_macos():
            self.show()  # A full-screen window would get a Space of its own
        else:
            self.showFullScreen()

    def refresh(self, now: float) -> None:
        self.card.refresh(now)
        pane, lead = self.card.pane, self.commands.selection.lead
        self.setAccessibleName(f"{pane.heading.text()}: {pane.title.text()}")
        self.setAccessibleDescription((lead and words.waited_for(lead, now)) or "")
        self._fit_card()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_discarded = super().eventFilter(watched, event)
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.Wheel) and not is_discarded:
            self.commands.selection.touched = True
        return is_discarded

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.card.press(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_card(is_new_room=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.commands.selection.briefing.may_read.set()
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

    def _room(self) -> QSize:
        return QSize(self.width() - 2 * SIDE_GAP, round(self.height() * MAX_HEIGHT_SHARE))

    def _fit_card(self, *, is_new_room: bool = False) -> None:
        """Once the person has used the card, its top stays in place and it never shrinks."""
        old, room = self.card.geometry(), self._room()
        box = QRect(self.rect().topLeft(), self.card.fitted(room))
        box.moveCenter(self.rect().center())
        if self.commands.selection.touched and box.width() == old.width() and not is_new_room:
            lowest = max((self.height() + room.height()) // 2, old.bottom())
            box.moveTop(old.top())
            box.setBottom(min(max(box.bottom(), old.bottom()), lowest))
        if box != old:
            self.card.setGeometry(box)
            self.update()  # Its shadow


def _on_macos() -> bool:
    return QGuiApplication.platformName() == "cocoa"
