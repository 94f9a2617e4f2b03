"""The Workflow tab: a session's runs, with a row for each agent."""

import time
from collections.abc import Awaitable, Callable

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QListView, QWidget

from agent_island.core.previews import shorten
from agent_island.core.session import Session
from agent_island.core.wording import moment
from agent_island.ui import words
from agent_island.ui.sessions.workflow_detail import WorkflowDetail
from agent_island.ui.sessions.workflow_painter import PADDING, WorkflowPainter
from agent_island.ui.sessions.workflow_rows import PhaseHeading, WorkflowRows
from agent_island.ui.tasks import OneTask
from agent_island.ui.theme import GRID, Tone, Type
from agent_island.ui.widgets import EmptyState, Label, column, row
from agent_island.workflows import wording
from agent_island.workflows.run import Run, WorkflowAgent

REFRESH_INTERVAL_MS = 1_000
MAX_CHOICE_NAME_CHARS = 24
MAX_FILTER_CHARS = 200


class WorkflowTab(QWidget):
    transcript_requested = Signal(str)  # An agent's id

    def __init__(self, load: Callable[[Session], Awaitable[list[Run]]]) -> None:
        super().__init__()
        self._load = load
        self._session: Session | None = None
        self._runs: list[Run] = []
        self._chosen: str | None = None  # An earlier run; with None, the newest is followed
        self._stale = False
        self._loading = OneTask(self)

        self.name = Label("", Type.STRONG)
        self.chooser = QComboBox()
        self.chooser.setAccessibleName("Workflow run")
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.summary = Label("", Type.BODY, Tone.DIM)
        self.error = Label("", Type.BODY, Tone.ERROR, wrap=True)
        self.error.setContentsMargins(PADDING, 0, PADDING, 0)
        self.filter = QLineEdit(placeholderText="Filter agents", maxLength=MAX_FILTER_CHARS)
        self.filter.setAccessibleName("Filter agents")
        self.filter.setMaximumWidth(45 * GRID)
        self.filter.textChanged.connect(lambda: self._show(self._runs))
        self.rows = WorkflowRows()
        self.view = _list_view(self.rows)
        self.detail = WorkflowDetail(self._open_transcript)
        self.empty_state = EmptyState()
        head = row(self.name, self.chooser, self.summary, self.filter)
        head.setContentsMargins(PADDING, PADDING, PADDING, 0)
        head.setStretchFactor(self.summary, 1)
        self.board = QWidget()
        self.board.setLayout(body := column(head, self.error, self.view, self.detail))
        body.setStretchFactor(self.view, 1)
        self.setLayout(column(self.board, self.empty_state))

        self._timer = QTimer(self, interval=REFRESH_INTERVAL_MS, singleShot=True)
        self._timer.timeout.connect(self._refresh)
        self.chooser.activated.connect(self._on_chosen)
        self.view.selectionModel().selectionChanged.connect(self._show_detail)
        # Not `activated`, which some desktops send for the single click that selects.
        self.view.doubleClicked.connect(self._open_transcript)
        self.view.clicked.connect(self._toggle_fold)
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            shortcut = QShortcut(key, self.view, context=Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(self._on_enter)
        self._show([])

    def show_session(self, session: Session | None) -> None:
        if _identity(session) != _identity(self._session):
            self._loading.cancel()
            self._chosen = None
            self.filter.clear()
            self.empty_state.set_text("", "")
            self._show([])
        self._session = session
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._timer.stop()

    def _refresh(self) -> None:
        self._stale = True
        if self._session and self.isVisible() and not self._loading.is_running:
            self._loading.start(self._reload(), self._on_error)

    async def _reload(self) -> None:
        while self._stale and self._session and self.isVisible():
            self._stale = False
            self._timer.stop()
            runs = await self._load(self._session)
            self.empty_state.set_text(wording.NO_RUNS, wording.NO_RUNS_HINT)
            if runs != self._runs or self._are_times_due():
                self._show(runs)
            if self.isVisible() and any(not each.ending for each in runs):
                self._timer.start()

    def _are_times_due(self) -> bool:
        now = time.time()
        newest_at = max(filter(None, (run.active_at for run in self._runs)), default=None)
        return round(abs(now - self.rows.now)) >= words.redraw_ages_s(newest_at, now)

    def _on_error(self, message: str) -> None:
        self.empty_state.set_text("Could not read its workflows", words.sentence(message))
        self._show([])

    def _on_chosen(self, position: int) -> None:
        self._chosen = self._runs[-1 - position].key if position else None
        self._show(self._runs)

    def _show(self, runs: list[Run]) -> None:
        self._runs, now = runs, time.time()
        newest_first = runs[::-1]
        position = next((i for i, run in enumerate(newest_first) if run.key == self._chosen), 0)
        run = newest_first[position] if runs else None
        self.board.setVisible(bool(runs))
        self.empty_state.setVisible(not runs)
        self.name.setVisible(len(runs) == 1)
        self.chooser.setVisible(len(runs) > 1)
        self._offer([_choice(each, now) for each in newest_first], position)
        if run:
            self.name.setText(wording.run_name(run))
            self.summary.setText(wording.run_summary(run, now))
        if self.rows.run_key != (run and run.key):
            self.view.selectionModel().clear()
            self.view.scrollToTop()
            self.rows.folds.clear()
        self.error.setText((run and wording.run_error(run)) or "")
        self.error.setVisible(bool(self.error.text()))
        self._show_rows(run, now)
        self._show_detail()

    def _show_rows(self, run: Run | None, now: float) -> None:
        """An agent moves when it ends, and stays selected."""
        before, chosen = self._selected(), self.view.selectionModel()
        self.rows.show_run(run, now, self.filter.text())
        self.view.viewport().update()  # The times, which are no change to the model
        if before and before.index != getattr(self._selected(), "index", None):
            indexes = map(self.rows.index, range(self.rows.rowCount()))
            same = (
                i for i in indexes if getattr(self.rows.agent_at(i), "index", None) == before.index
            )
            self.view.setAutoScroll(False)
            chosen.setCurrentIndex(next(same, QModelIndex()), chosen.SelectionFlag.ClearAndSelect)
            self.view.setAutoScroll(True)

    def _toggle_fold(self, index: QModelIndex) -> None:
        if index.isValid() and isinstance(heading := self.rows.rows[index.row()], PhaseHeading):
            self.rows.folds[heading.title] = not heading.is_folded
            self._show(self._runs)

    def _on_enter(self) -> None:
        self._open_transcript()
        self._toggle_fold(self.view.currentIndex())

    def _offer(self, choices: list[str], position: int) -> None:
        # Filling it again would disturb an open list.
        if choices != [self.chooser.itemText(i) for i in range(self.chooser.count())]:
            self.chooser.clear()
            self.chooser.addItems(choices)
        if self.chooser.currentIndex() != position:
            self.chooser.setCurrentIndex(position)

    def _selected(self) -> WorkflowAgent | None:
        return next(map(self.rows.agent_at, self.view.selectedIndexes()), None)

    def _show_detail(self) -> None:
        was_hidden = self.detail.isHidden()
        self.detail.show_agent(self._selected(), self.rows.now)
        if was_hidden and not self.detail.isHidden() and (layout := self.board.layout()):
            layout.activate()
            self.view.scrollTo(self.view.currentIndex())

    def _open_transcript(self) -> None:
        if (agent := self._selected()) and agent.agent_id:
            self.transcript_requested.emit(agent.agent_id)


def _list_view(rows: WorkflowRows) -> QListView:
    view = QListView(uniformItemSizes=True)
    view.setAccessibleName("Workflow agents")
    view.setModel(rows)
    view.setItemDelegate(WorkflowPainter(rows))
    view.setFrameShape(QFrame.Shape.NoFrame)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
    return view


def _choice(run: Run, now: float) -> str:
    name = shorten(wording.run_name(run), MAX_CHOICE_NAME_CHARS)
    when = run.started_at and moment(run.started_at, now)
    return " · ".join(part for part in (name, when, wording.run_state(run)) if part)


def _identity(session: Session | None) -> tuple[str, str | None] | None:
    return (session.session_id, session.machine and session.machine.name) if session else None
