"""What the tabs share: they follow the Warden only while they are shown."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from agent_island.service.service import Service
from agent_island.ui.table import Table, TableRow
from agent_island.ui.widgets import EmptyState
from agent_island.ui.window import REDRAW_MS

LAPSE_MS = 5_000  # Ages grow and nudges lapse with no event


class WardenTab(QWidget):
    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service, self.warden = service, service.warden
        self._unsubscribe: Callable[[], None] | None = None
        self._redraw = QTimer(self, singleShot=True)
        self._redraw.timeout.connect(self.refresh)

    def refresh(self) -> None:
        """Draw the Warden as it is now."""

    def refresh_soon(self, delay_ms: int = REDRAW_MS) -> None:
        due = self._redraw.isActive() and self._redraw.remainingTime() <= delay_ms
        if self._unsubscribe and not due:
            self._redraw.start(delay_ms)

    def showEvent(self, event: QShowEvent) -> None:
        self._unsubscribe = self._unsubscribe or self.warden.on_change(
            lambda _: self.refresh_soon()
        )
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._redraw.stop()
        if self._unsubscribe:
            self._unsubscribe()
            self._unsubscribe = None


class TableOrEmpty(QStackedWidget):
    def __init__(self, table: Table, empty: EmptyState) -> None:
        super().__init__()
        self.table, self.empty = table, empty
        self.addWidget(empty)
        self.addWidget(table)

    def show_rows(self, rows: list[TableRow]) -> None:
        self.table.show_rows(rows)
        self.setCurrentWidget(self.table if rows else self.empty)
