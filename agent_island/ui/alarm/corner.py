"""A small window in a corner of the screen, which never takes the keyboard."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QGuiApplication,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QRegion,
    QResizeEvent,
    QScreen,
)
from PySide6.QtWidgets import QLayout, QWidget

from agent_island.ui.alarm.card import paint_card
from agent_island.ui.alarm.overlay import Overlay
from agent_island.ui.theme import GRID, Tone, colour

WIDTH_LINES = 27
RADIUS = 3 * GRID
EDGE_GAP = 4 * GRID
PANEL_PX = 12 * GRID  # A panel may reserve no room for itself


class CornerWindow(Overlay):
    def __init__(self, screen: QScreen, on_close: Callable[[], object], title: str) -> None:
        kind = Qt.WindowType.Tool | Qt.WindowType.WindowDoesNotAcceptFocus
        super().__init__(screen, on_close, kind)
        # An X11 window manager would keep it on one desktop, and under a full-screen editor.
        self.setWindowFlag(Qt.WindowType.X11BypassWindowManagerHint, _on_x11())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self._announced, self._accent = "", Tone.ACCENT

    def fill(self, layout: QLayout) -> None:
        self.setLayout(layout)
        for child in self.findChildren(QWidget):
            child.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def appear(self) -> None:
        self.show()
        self._announce()

    def settle(self, accent: Tone, *, at_top: bool, at_left: bool = False) -> None:
        """Call it after its content has changed."""
        self._accent, layout = accent, self.layout()
        assert layout
        width = max(WIDTH_LINES * self.fontMetrics().height(), self.minimumSizeHint().width())
        layout.activate()
        self.setFixedSize(width, max(layout.heightForWidth(width), 0) or self.sizeHint().height())
        room, whole = self.own_screen.availableGeometry(), self.own_screen.geometry()
        top = max(room.top() + EDGE_GAP, whole.top() + PANEL_PX + GRID)
        bottom = min(room.bottom() - EDGE_GAP, whole.bottom() - PANEL_PX - GRID)
        left, right = room.left() + EDGE_GAP, room.right() + 1 - EDGE_GAP
        self.move(
            left if at_left else right - self.width(), top if at_top else bottom - self.height()
        )
        self.update()
        self._announce()

    def _announce(self) -> None:
        """It never gets the focus, so a screen reader would not notice it."""
        if self.isVisible() and (news := self.accessibleName()) != self._announced:
            self._announced = news
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, news))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if _on_x11():  # With no compositor, the clear corners would be black
            shape = QPainterPath()
            shape.addRoundedRect(QRectF(self.rect()), RADIUS, RADIUS)
            self.setMask(QRegion(shape.toFillPolygon().toPolygon()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.mask().isEmpty():  # Nor may any pixel within the mask be clear
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), colour(Tone.LINE))
        paint_card(self, self._accent, RADIUS)


def _on_x11() -> bool:
    return QGuiApplication.platformName() == "xcb"
