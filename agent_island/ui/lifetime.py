"""Bringing a window up, keeping it alive, and deleting it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

_kept: set[QWidget] = set()


def present(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()


def retire(window: QWidget) -> None:
    """Delete a window once the event that it may be handling is over."""
    keep_alive(window)
    window.deleteLater()


def keep_alive(window: QWidget) -> None:
    """Until Qt deletes it. Python would free a window that has no parent and no reference."""
    if window not in _kept:
        _kept.add(window)
        when_destroyed(window, lambda: _kept.discard(window))


def when_destroyed(owner: QObject, action: Callable[[], object]) -> None:
    owner.destroyed.connect(lambda: action())  # noqa: PLW0108 - Qt would pass the object
