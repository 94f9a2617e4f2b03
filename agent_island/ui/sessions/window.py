"""The Sessions window."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from agent_island.ui import words
from agent_island.ui.intents import Intents
from agent_island.ui.marks import Mark, StateMark
from agent_island.ui.sessions.answering import AnswerArea
from agent_island.ui.sessions.detail import Detail
from agent_island.ui.sessions.several import SeveralSessions
from agent_island.ui.sessions.sidebar import SEARCH_KEYS, Sidebar
from agent_island.ui.sessions.usage_view import UsageView
from agent_island.ui.theme import GRID, Tone, Type
from agent_island.ui.widgets import EmptyState, Label, button, column, panel, row, scrolling
from agent_island.ui.window import AppWindow
from agent_island.ui.zoom import saved_percent
from agent_island.version import APP_TITLE

MIN_SIDE_WIDTH, MIN_SIDE_HEIGHT = 100 * GRID, 90 * GRID
MAX_PROBLEMS = 3
MAX_ANSWERING_SHARE = 0.55  # Of the window's height
GEOMETRY, SPLIT, ZOOM = "sessions.geometry", "sessions.split", "sessions.zoom"
SIDEBAR_WIDTH, MAX_SIDEBAR_SHARE = 85 * GRID, 0.36
NO_TRAY = (
    "This desktop has no tray. Closing the window keeps the alarm on; "
    "start Agent Island again to get it back."
)


class SessionsWindow(AppWindow):
    def __init__(self, intents: Intents) -> None:
        super().__init__(intents, APP_TITLE)
        self.sidebar, self.detail = Sidebar(intents), Detail(intents)
        self.several, self.empty = SeveralSessions(intents), EmptyState()
        self.sides = QStackedWidget()
        self.sides.setMinimumSize(MIN_SIDE_WIDTH, MIN_SIDE_HEIGHT)
        self.usage = UsageView(intents.service)
        self._shown_hit: str | None = None  # The key of its row
        self.answering, self._detail_side = AnswerArea(intents), QWidget()
        side_parts = column(above := scrolling(self.detail), self.answering, gap=0)
        side_parts.setStretchFactor(above, 1)
        self._detail_side.setLayout(side_parts)
        for side in (self.empty, self._detail_side, self.several, self.usage):
            self.sides.addWidget(side)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._splitter.addWidget(self.sidebar)
        self._splitter.addWidget(self.sides)
        self._splitter.setStretchFactor(1, 1)
        self.problems = Label(wrap=True)
        self._trouble = _strip(
            StateMark(Mark.WARNING, "Problem"),
            self.problems,
            button("Check set-up", intents.checks_wanted.emit, scale="small"),
        )
        self.no_tray = _strip(
            Label(NO_TRAY, Type.SMALL, Tone.DIM, wrap=True),
            button("Quit", intents.quit, "quiet", "small"),
        )
        parts = column(self._trouble, self._splitter, self.no_tray, gap=0)
        parts.setStretchFactor(self._splitter, 1)
        self.setLayout(parts)

        self._newest_at: float | None = None  # Of all that has an age
        self._ages = QTimer(self, singleShot=True)
        self._ages.timeout.connect(self.sidebar.show_times)
        self._ages.timeout.connect(self._await_ages)
        self.sidebar.choice_changed.connect(self._show_choice)
        self.detail.tabs.session_wanted.connect(self.sidebar.reveal)
        self.answering.next_wanted.connect(self.sidebar.reveal, Qt.ConnectionType.QueuedConnection)
        self.sidebar.usage_wanted.connect(self._show_usage)
        self.usage.session_wanted.connect(self.sidebar.reveal_any)
        transcript = self.detail.tabs.transcript
        actions: dict[str, Callable[[], object]] = {
            SEARCH_KEYS: self._start_filtering,
            "Ctrl+F": self.detail.tabs.start_finding,
            "Ctrl+U": self._show_usage,
            "Alt+Up": partial(transcript.step_to_prompt, is_later=False),
            "Alt+Down": partial(transcript.step_to_prompt, is_later=True),
            **dict.fromkeys(("Ctrl+=", "Ctrl++"), partial(transcript.view.zoom, 1)),
            "Ctrl+-": partial(transcript.view.zoom, -1),
            "Ctrl+0": partial(transcript.view.zoom_to, 100),
        }
        for keys, action in actions.items():
            self.bind(keys, action)
        self.setTabOrder(self.sidebar.list, transcript.view)
        self.sidebar.list.setFocus()
        self._restore()

    def refresh(self) -> None:
        problems = self.intents.snapshot.problems[:MAX_PROBLEMS]
        self.problems.setText(words.problems(problems))
        self._trouble.setVisible(bool(problems))
        self.sidebar.refresh()
        sessions = self.intents.snapshot.sessions.values()
        self._newest_at = max(filter(None, map(words.since, sessions)), default=None)
        self._await_ages()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.answering.wait.press(event):
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.answering.setMaximumHeight(round(self.height() * MAX_ANSWERING_SHARE))
        most = round(self.width() * MAX_SIDEBAR_SHARE)
        if self.sidebar.width() > most and self.width() < event.oldSize().width():
            self._splitter.setSizes([most, self.width() - most])

    def showEvent(self, event: QShowEvent) -> None:
        self.no_tray.setVisible(not self.intents.service.has_tray)
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._ages.stop()
        self.answering.show_session(None)
        self.remember_state(GEOMETRY, self.saveGeometry())
        self.remember_state(SPLIT, self._splitter.saveState())
        self.intents.service.remember(ZOOM, str(self.detail.tabs.transcript.view.percent))

    def _await_ages(self) -> None:
        self._ages.start(1_000 * words.redraw_ages_s(self._newest_at, time.time()))

    def _restore(self) -> None:
        if not self.restoreGeometry(self.remembered_state(GEOMETRY)):
            self.resize_to_fit(290 * GRID, 185 * GRID)
        if not self._splitter.restoreState(self.remembered_state(SPLIT)):
            width = min(SIDEBAR_WIDTH, round(self.width() * MAX_SIDEBAR_SHARE))
            self._splitter.setSizes([width, self.width() - width])
        self.detail.tabs.transcript.view.zoom_to(
            saved_percent(self.intents.service.remembered(ZOOM))
        )

    def _show_usage(self) -> None:
        self.sidebar.keeps_a_selection = False
        self.sidebar.list.clearSelection()
        self._show_choice()

    def _start_filtering(self) -> None:
        self.sidebar.filter.setFocus()
        self.sidebar.filter.selectAll()

    def _show_choice(self) -> None:
        chosen = self.sidebar.list.chosen()
        self.sidebar.keeps_a_selection |= bool(chosen)
        is_filtered_out = (
            not chosen and self.sidebar.filter.text() and self.sidebar.keeps_a_selection
        )
        if is_filtered_out and (kept := self.detail.session):
            chosen = [self.intents.snapshot.sessions.get(kept.session_id, kept)]
        self.answering.show_session(chosen[0] if len(chosen) == 1 else None)
        if not self.sidebar.keeps_a_selection:
            self.sides.setCurrentWidget(self.usage)
        elif len(chosen) == 1:
            self.sides.setCurrentWidget(self._detail_side)
            self.detail.show_session(chosen[0], with_blocker=not self.answering.shows_request)
            self._show_hit()
        elif chosen:
            self.several.show_sessions(chosen)
            self.sides.setCurrentWidget(self.several)
        else:
            self.empty.set_text(*self._why_empty())
            self.sides.setCurrentWidget(self.empty)

    def _show_hit(self) -> None:
        row = next((row for row in self.sidebar.list.chosen_rows() if row.hit), None)
        before, self._shown_hit = self._shown_hit, row.key if row else None
        if row and row.hit and row.key != before:
            tabs = self.detail.tabs
            tabs.setCurrentWidget(tabs.transcript)
            tabs.transcript.find_bar.open_at(self.sidebar.searching.typed, row.hit)

    def _why_empty(self) -> tuple[str, str]:
        if self.sidebar.list.rows.rows or self.sidebar.filter.text():
            return "No session is selected", "Choose one on the left."
        if not self.intents.snapshot.ready:
            return "Looking for sessions…", ""
        return "No sessions yet", "Start a coding agent, and its session shows here at once."


def _strip(*parts: QWidget) -> QWidget:
    layout = row(*parts, margin=(5, 2))
    layout.setStretchFactor(parts[-2], 1)
    return panel("strip", layout)
