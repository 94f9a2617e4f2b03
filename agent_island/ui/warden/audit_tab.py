"""The Audit tab: the newest rows, and earlier ones as the person scrolls."""

import asyncio

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QLineEdit

from agent_island.service.service import Service
from agent_island.ui.notice import Notice
from agent_island.ui.table import Table, TableRow
from agent_island.ui.tasks import start
from agent_island.ui.warden import cells
from agent_island.ui.warden.page import TableOrEmpty, WardenTab
from agent_island.ui.widgets import EmptyState, column
from agent_island.ui.words import sentence
from agent_island.warden.audit import FAILURES, MAX_FILTER_CHARS, PAGE_ROWS
from agent_island.warden.tables import AuditEntry

HEADERS = "Time", "Action", "From", "To", "Status", "Size", "Reason"
NOTHING_YET = (
    "Nothing is recorded yet",
    "Messages, nudges and stops will be listed here. A message's text never is.",
)
NO_MATCH = "No row holds those words", "Try fewer, or clear the filter."


class AuditTab(WardenTab):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self.filter = QLineEdit(placeholderText="Filter by agent, action, status or reason")
        self.filter.setAccessibleName("Filter the audit")
        self.filter.setMaxLength(MAX_FILTER_CHARS)
        self.filter.textChanged.connect(self._start_over)
        self.table = Table("Audit", HEADERS, optional=("Size", "From", "Action", "Time"))
        self.table.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        self.table.activated.connect(self._show_whole)
        self._list = TableOrEmpty(self.table, EmptyState())
        self.setLayout(column(self.filter, self._list, margin=(4, 3)))
        self._wanted = PAGE_ROWS
        self._loaded: tuple[int, int, str] | None = None
        self._loading: asyncio.Task[None] | None = None

    def refresh(self) -> None:
        if self._loading and not self._loading.done():
            self.refresh_soon()
        elif (
            wish := (self.warden.entries_added, self._wanted, self.filter.text())
        ) != self._loaded:
            self._loaded = wish
            self._loading = start(self._load(*wish[1:]), on_error=self._show_error)

    async def _load(self, limit: int, holding: str) -> None:
        entries = await self.warden.audit_entries(limit, holding)
        now, bar = self.service.clock.wall(), self.table.verticalScrollBar()
        rows = [_row(entry, now) for entry in entries]
        top = self.table.rows[0].key if self.table.rows else None
        newer = next((place for place, row in enumerate(rows) if row.key == top), 0)
        place = bar.value() and bar.value() + newer * self.table.rowHeight(0)
        self._list.empty.set_text(*(NO_MATCH if holding.strip() else NOTHING_YET))
        self._list.show_rows(rows)
        self.table.updateGeometries()
        bar.setValue(place)  # What the person is reading stays where it is
        self._on_scrolled()

    def _show_whole(self, index: QModelIndex) -> None:
        """A reason is often longer than its column."""
        when, action, sender, to, status, _, reason = (
            cell.tip or cell.text for cell in self.table.rows[index.row()].cells
        )
        about = f"{when}, from {sender} to {to}.\n\n{sentence(reason)}".strip()
        Notice(f"{action}: {status.lower()}", about, parent=self).present()

    def _show_error(self, message: str) -> None:
        self._loaded = None
        self._list.empty.set_text("The audit cannot be read", sentence(message))
        self._list.show_rows([])

    def _start_over(self) -> None:
        self._wanted = PAGE_ROWS
        self.table.scrollToTop()
        self.refresh_soon()

    def _on_scrolled(self) -> None:
        bar = self.table.verticalScrollBar()
        if len(self.table.rows) == self._wanted and bar.value() >= bar.maximum():
            self._wanted += PAGE_ROWS
            self.refresh_soon(0)


def _row(entry: AuditEntry, now: float) -> TableRow:
    shown = [
        cells.moment(entry.at, now),
        cells.action(entry),
        cells.party(entry.sender),
        cells.party(entry.recipient),
        cells.status(entry),
        cells.size(entry),
        cells.reason(entry),
    ]
    return TableRow(str(entry.number), shown, entry.status in FAILURES)
