"""The Usage view: a chart by day, and the costliest sessions and folders."""

import asyncio
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QProgressBar, QTabWidget, QWidget

from agent_island.core import wording
from agent_island.core.previews import one_line
from agent_island.core.session import Session
from agent_island.history.amounts import ESTIMATE, Amounts, unpriced_text
from agent_island.history.values import Overview
from agent_island.service.service import Service
from agent_island.ui import words
from agent_island.ui.sessions.usage_chart import UsageChart
from agent_island.ui.table import Cell, Table, TableRow
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import STRETCH, EmptyState, Label, button, column, row

PERIODS_DAYS, USUAL_DAYS = (7, 30, 90, 365), 30


class UsageView(QWidget):
    session_wanted = Signal(object)

    def __init__(self, service: Service) -> None:
        super().__init__()
        self._service = service
        self._task: asyncio.Task[None] | None = None
        self._sessions: dict[str, Session] = {}
        self.period = QComboBox()
        self.period.setAccessibleName("Period")
        self.period.addItems([f"Last {days} days" for days in PERIODS_DAYS])
        self.period.setCurrentIndex(PERIODS_DAYS.index(USUAL_DAYS))
        self.period.activated.connect(self._load)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("How far the adding up has got")
        self._running = QWidget()
        cancel = button("Cancel", partial(self._stop, "Cancelled"), "flat")
        self._running.setLayout(row(self._bar, cancel))
        self.total = Label(kind=Type.FIGURE, wrap=True)
        self.parts = Label(tone=Tone.DIM, wrap=True)
        self.notes = Label(kind=Type.SMALL, tone=Tone.WARNING, wrap=True)
        self.chart = UsageChart()
        headers = "Session", "Folder", "Tokens", "Cost"
        self.sessions = Table("Costliest sessions", headers, optional=("Folder",))
        self.sessions.activated.connect(self._on_activated)
        self.folders = Table("Costliest folders", headers[1:])
        tables = QTabWidget()
        tables.addTab(self.sessions, "Costliest sessions")
        tables.addTab(self.folders, "Costliest folders")
        self._figures, self.empty = QWidget(), EmptyState()
        self._figures.setLayout(column(self.total, self.parts, self.notes, 1, self.chart, tables))
        head = row(Label("Usage", Type.TITLE), STRETCH, self.period)
        self.setLayout(parts := column(head, self._running, self._figures, self.empty, margin=5))
        for part in (self._figures, self.empty):
            parts.setStretchFactor(part, 1)

    def showEvent(self, event: QShowEvent) -> None:
        self._load()

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop("")

    def _load(self) -> None:
        self._stop("Adding up…", "The first time, every transcript is read.")
        self._bar.setValue(0)
        self._running.show()
        fail = partial(self._stop, "The usage cannot be added up")
        self._task = start(self._add_up(), on_error=lambda message: fail(words.sentence(message)))

    def _stop(self, title: str, hint: str = "Choose a period to start again.") -> None:
        if self._task:
            self._task.cancel()
        self._task = None
        self.empty.set_text(title, hint)
        self._show_only(self.empty)

    def _show_only(self, part: QWidget) -> None:
        for one in (self._running, self._figures, self.empty):
            one.setVisible(one is part)

    async def _add_up(self) -> None:
        days = PERIODS_DAYS[self.period.currentIndex()]
        first = datetime.now(UTC).astimezone().date() - timedelta(days=days - 1)
        found = await self._service.lookups.overview(
            datetime.combine(first, time()).timestamp(),
            lambda done: self._bar.setValue(round(100 * done)),
        )
        self._task = None
        if found.total.tokens:
            self._show(found, first, days)
        else:
            hint = next(iter(found.problems), "calls of a model appear here once they are recorded")
            self._stop("Nothing in this period", words.sentence(hint))

    def _show(self, found: Overview, first: date, days: int) -> None:
        total, count = found.total, wording.count
        cost = None if total.cost_usd is None else f"About {total.cost_text}"
        self.total.setText(wording.dotted(cost, f"{count(total.tokens)} tokens"))
        self.parts.setText(
            f"{count(total.input)} in, {count(total.output)} out, {count(total.cache_read)} read"
            f" from the cache and {count(total.cache_write)} written to it, on this machine."
            f" The cost is {ESTIMATE}."
        )
        notes = [unpriced_text(total.unpriced, found.unpriced_models)] if total.unpriced else []
        self.notes.setText(" ".join([*notes, *map(words.sentence, found.problems[:1])]))
        self.notes.setVisible(bool(self.notes.text()))
        self.chart.show_days(first, days, dict(found.days))
        self._sessions = {key: listed.session() for key, listed, _ in found.sessions if listed}
        self.sessions.show_rows([self._session_row(key, used) for key, _, used in found.sessions])
        folders = (
            (words.short_path(path or wording.UNKNOWN), used) for path, used in found.folders
        )
        self.folders.show_rows([_row(path, [Cell(path)], used) for path, used in folders])
        self._show_only(self._figures)

    def _session_row(self, key: str, amounts: Amounts) -> TableRow:
        session = self._sessions.get(key)
        title, place = (words.title(session), words.place(session)) if session else (key, "")
        return _row(key, [Cell(one_line(title)), Cell(place, Tone.DIM)], amounts)

    def _on_activated(self, index: QModelIndex) -> None:
        if session := self._sessions.get(self.sessions.rows[index.row()].key):
            self.session_wanted.emit(session)


def _row(key: str, names: list[Cell], amounts: Amounts) -> TableRow:
    figures = Cell(wording.count(amounts.tokens), Tone.DIM), Cell(amounts.cost_text)
    return TableRow(key, [*names, *figures])
