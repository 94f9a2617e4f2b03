"""The tray icon and its menu."""

import textwrap
import time

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from agent_island.core import wording
from agent_island.core.previews import one_line
from agent_island.core.queue import counts_of, open_sessions, reason_of
from agent_island.core.wording import warning_text
from agent_island.ui import menus, words
from agent_island.ui.intents import Intents
from agent_island.ui.marks import REASON_MARKS
from agent_island.ui.theme import Tone
from agent_island.ui.tray_icon import MAX_COUNT, Face, tray_icon
from agent_island.version import APP_TITLE

REDRAW_MS = 200
REFILL_MS = 1_000
MAX_TIP_NOTES = 3
TIP_COLUMNS = 72  # A tray's tooltip is plain text, which no system wraps


class Tray(QSystemTrayIcon):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.face: Face | None = None
        self._intents = intents
        self._on_macos = QGuiApplication.platformName() == "cocoa"
        self.menu = QMenu()
        self.menu.setToolTipsVisible(True)
        self._native_menu_is_open = False  # `isVisible()` is false for the menu of macOS
        self.menu.aboutToShow.connect(self._on_menu_opening)
        self.menu.aboutToHide.connect(self._on_menu_closing)
        self.setContextMenu(self.menu)
        self.activated.connect(self._on_activated)
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._redraw.timeout.connect(self._draw)
        self._minutes = QTimer(self, singleShot=True)  # Quiet hours begin and end with no snapshot
        self._minutes.timeout.connect(self._draw)
        # Some Linux panels keep a copy of the menu, and show it without asking for a new one.
        self._refill = QTimer(self, singleShot=True, interval=REFILL_MS)
        self._refill.timeout.connect(self._refill_unless_open)
        self._shown: tuple[str, frozenset[str]] | None = None
        self._draw()
        self._fill_menu()

    def refresh_soon(self) -> None:
        if not self._redraw.isActive():
            self._redraw.start()

    def close(self) -> None:
        self._redraw.stop()
        self._minutes.stop()
        self._refill.stop()
        self.hide()

    def _draw(self) -> None:
        snapshot, now = self._intents.snapshot, time.time()
        counts, sessions = counts_of(snapshot, now), open_sessions(snapshot, now)
        problems = [words.sentence(one_line(problem)) for problem in snapshot.problems]
        warnings = [f"{s.name}: {warning_text(each)}" for s in sessions for each in s.warnings]
        notes = [*problems, *warnings]
        tone = REASON_MARKS[reason_of(snapshot.queue[0])].tone if snapshot.queue else Tone.ACCENT
        until = snapshot.snoozed_until
        quiet = words.quiet_hours(snapshot.settings, self._intents.service.clock.minute_of_day())
        is_quiet = bool(quiet) or until is not None
        waiting = min(len(snapshot.queue), MAX_COUNT + 1)  # Any more look the same
        face = Face(waiting, tone, counts.working > 0, is_quiet, bool(notes))
        if snapshot.settings.quiet_hours:
            self._minutes.start(round((60 - now % 60) * 1_000))
        if face != self.face:
            self.face = face
            self.setIcon(tray_icon(face, template=self._on_macos))
        summary = wording.dotted(
            None if until is None else words.snoozed(until, now),
            quiet,
            wording.counts_text(counts.blocked, counts.failed, counts.finished, counts.working),
            wording.counted(len(problems), "problem") if problems else None,
            wording.counted(len(warnings), "warning") if warnings else None,
        )
        heading = f"{APP_TITLE}: {summary or 'nothing needs you'}"
        lines = (
            textwrap.fill(note, TIP_COLUMNS, break_on_hyphens=False)
            for note in notes[:MAX_TIP_NOTES]
        )
        shown = "\n".join([heading, *lines]), snapshot.acknowledged
        if shown != self._shown:
            self._shown = shown
            self.setToolTip(shown[0])
            if not self._refill.isActive():
                self._refill.start()

    def _refill_unless_open(self) -> None:
        if self._native_menu_is_open or self.menu.isVisible():
            self._refill.start()
        else:
            self._fill_menu()

    def _on_menu_opening(self) -> None:
        self._fill_menu()
        # A Linux panel also asks for a menu that it does not show, and so never closes.
        self._native_menu_is_open = self._on_macos

    def _on_menu_closing(self) -> None:
        self._native_menu_is_open = False

    def _fill_menu(self) -> None:
        self._refill.stop()
        menus.empty(self.menu)
        menus.add_sessions(self.menu, self._intents)
        menus.add(self.menu, "Sessions", self._intents.sessions_wanted.emit)
        menus.add_commands(self.menu, self._intents)

    def _on_activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS every click opens the menu.
        if reason is QSystemTrayIcon.ActivationReason.Trigger and not self._on_macos:
            self._intents.sessions_wanted.emit()
