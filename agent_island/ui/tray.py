"""The tray icon and its menu."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from agent_island.core.previews import one_line
from agent_island.core.session import by_need
from agent_island.core.wording import warning_text
from agent_island.desktop.native import APP_TITLE
from agent_island.ui import menus, words
from agent_island.ui.alarm.card import reason_of
from agent_island.ui.intents import Intents
from agent_island.ui.marks import REASON_MARKS
from agent_island.ui.theme import Tone
from agent_island.ui.tray_icon import Face, tray_icon

REDRAW_MS = 200
MAX_TIP_WARNINGS = 3


class Tray(QSystemTrayIcon):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.face: Face | None = None
        self._intents = intents
        self._on_macos = QGuiApplication.platformName() == "cocoa"
        self.menu = QMenu()
        self.menu.setToolTipsVisible(True)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.setContextMenu(self.menu)
        self.activated.connect(self._on_activated)
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self._draw()

    def refresh_soon(self) -> None:
        if not self._redraw.isActive():
            self._redraw.start()

    def close(self) -> None:
        self._redraw.stop()
        self.hide()

    def _draw(self) -> None:
        snapshot, now = self._intents.snapshot, time.time()
        sessions = menus.open_sessions(snapshot, now)
        working = sum(map(words.is_working, sessions))
        warnings = [
            *map(one_line, snapshot.problems),
            *(f"{s.name}: {warning_text(each)}" for s in sessions for each in s.warnings),
        ]
        pressing = min(snapshot.waiting, key=by_need, default=None)
        tone = REASON_MARKS[reason_of(pressing)].tone if pressing else Tone.ACCENT
        until = snapshot.snoozed_until
        face = Face(len(snapshot.waiting), tone, working > 0, until is not None, bool(warnings))
        if face != self.face:
            self.face = face
            self.setIcon(tray_icon(face, template=self._on_macos))
        summary = words.dotted(
            None if until is None else words.snoozed(until, now),
            f"{face.waiting} waiting for you" if face.waiting else None,
            f"{working} working" if working else None,
            words.counted(len(warnings), "warning") if warnings else None,
        )
        heading = f"{APP_TITLE}: {summary or 'nothing needs you'}"
        if (tip := "\n".join([heading, *warnings[:MAX_TIP_WARNINGS]])) != self.toolTip():
            self.setToolTip(tip)
            # Some Linux panels keep a copy of the menu, and show it without asking for a new one.
            if not self.menu.isVisible():
                self._fill_menu()

    def _fill_menu(self) -> None:
        menus.empty(self.menu)
        menus.add_sessions(self.menu, self._intents)
        menus.add(self.menu, "Sessions", self._intents.sessions_wanted.emit)
        menus.add_commands(self.menu, self._intents)

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS every click opens the menu.
        if reason is QSystemTrayIcon.ActivationReason.Trigger and not self._on_macos:
            self._intents.sessions_wanted.emit()
