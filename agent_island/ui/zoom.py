"""Ctrl+scroll changes the size of a window's text."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFontInfo, QWheelEvent
from PySide6.QtWidgets import QWidget

STEP_PERCENT = 10
MIN_PERCENT, MAX_PERCENT = 70, 200
NOTCH = 120  # Qt's angle for one notch of a wheel; a touchpad sends parts of it
_OWN_SIZE = "unzoomedPixelSize"


def within_limits(percent: int) -> int:
    return min(max(percent, MIN_PERCENT), MAX_PERCENT)


def saved_percent(saved: str | None) -> int:
    return within_limits(int(saved[:3])) if saved and saved.isdecimal() else 100


class ZoomWheel:
    """Turns Ctrl+scroll into whole steps."""

    def __init__(self, zoom: Callable[[int], None]) -> None:
        self._zoom, self._angle = zoom, 0

    def takes(self, event: QWheelEvent) -> bool:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return False
        self._angle += event.angleDelta().y()
        if steps := int(self._angle / NOTCH):
            self._angle -= steps * NOTCH
            self._zoom(steps)
        return True


class Zoom(QObject):
    """Install it on the window's handle, which gets the wheel before any list can scroll."""

    changed = Signal()

    def __init__(self, window: QWidget, percent: int) -> None:
        super().__init__(window)
        self._window, self._wheel = window, ZoomWheel(self.step)
        self._sizes: set[int] = set()
        self.percent = percent

    def step(self, steps: int) -> None:
        self.percent = within_limits(self.percent + steps * STEP_PERCENT)
        self.apply(self._window)

    def reset(self) -> None:
        self.percent = 100
        self.apply(self._window)

    def apply(self, top: QWidget) -> None:
        """To the window, or to a new part of it before that is given a parent."""
        for widget in top.findChildren(QWidget):
            if widget.window() is top and not widget.property(_OWN_SIZE):
                widget.setProperty(_OWN_SIZE, size := QFontInfo(widget.font()).pixelSize())
                self._sizes.add(size)
        if self.percent != 100 or self._window.styleSheet():
            # A font that is set on a widget would be undone by the next change of scheme.
            rules = (
                f'*[{_OWN_SIZE}="{size}"] {{ font-size: {round(size * self.percent / 100)}px; }}'
                for size in self._sizes
            )
            self._window.setStyleSheet("".join(rules))
        self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return isinstance(event, QWheelEvent) and self._wheel.takes(event)
