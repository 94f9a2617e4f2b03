"""Noticing that a Linux panel starts after the app, as one may at login, or that it ends."""

import os

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

POLL_MS = 5_000
_WATCHER = "org.kde.StatusNotifierWatcher"
_ICON_WINDOW = "QSystemTrayIconSys"  # What Qt puts in X11's own tray, and deletes when that ends


class TrayHost(QObject):
    started = Signal()
    ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._has_left_bus = False  # Qt asks the bus only once
        self._was_there = False
        self._may_use_x11_tray = False
        self._poll = QTimer(self, singleShot=True, interval=POLL_MS)
        self._poll.timeout.connect(self._look)

    def is_there(self) -> bool:
        return not self._has_left_bus and QSystemTrayIcon.isSystemTrayAvailable()

    def watch(self) -> None:
        self._was_there, is_on_bus = self.is_there(), False
        if "DBUS_SESSION_BUS_ADDRESS" in os.environ:
            from PySide6.QtDBus import QDBusConnection, QDBusServiceWatcher

            mode, bus = QDBusServiceWatcher.WatchModeFlag, QDBusConnection.sessionBus()
            watcher = QDBusServiceWatcher(_WATCHER, bus, mode.WatchForOwnerChange, self)
            watcher.serviceOwnerChanged.connect(self._on_owner)
            is_on_bus = bus.isConnected() and bus.interface().isServiceRegistered(_WATCHER).value()
        self._may_use_x11_tray = QGuiApplication.platformName() == "xcb" and not is_on_bus
        self._look_later()

    def close(self) -> None:
        self._may_use_x11_tray = False

    def _on_owner(self, name: str, old: str, new: str) -> None:
        self._may_use_x11_tray = False
        self._has_left_bus = not new
        (self.started if new else self.ended).emit()

    def _look_later(self) -> None:
        if self._may_use_x11_tray:
            self._poll.start()

    def _look(self) -> None:
        """Qt passes on no news of X11's own tray, so it is polled while our icon is not in it."""
        if not self._may_use_x11_tray:
            return
        was_there, self._was_there = self._was_there, self.is_there()
        if was_there != self._was_there:
            (self.ended if was_there else self.started).emit()
        windows = QApplication.topLevelWidgets()
        if icon := next((one for one in windows if one.objectName() == _ICON_WINDOW), None):
            icon.destroyed.connect(self._look_later)
        else:
            self._look_later()
