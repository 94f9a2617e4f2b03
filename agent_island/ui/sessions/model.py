"""Rows as a Qt model. The selection follows its sessions when they move."""

import time

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt

from agent_island.ui import words
from agent_island.ui.painted_rows import Index
from agent_island.ui.sessions.rows import Heading, Row, spoken
from agent_island.ui.widgets import tooltip

_CHOOSABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


class RowsModel(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Heading | Row] = []
        self._numbers: dict[str, int] = {}

    def set_rows(self, rows: list[Heading | Row]) -> None:
        keys = [row.key for row in rows]
        if keys == list(self._numbers):
            changed = [
                n for n, (old, new) in enumerate(zip(self.rows, rows, strict=True)) if old != new
            ]
            self.rows = rows
            if changed:
                self.dataChanged.emit(self.index(changed[0]), self.index(changed[-1]))
            return
        self.layoutAboutToBeChanged.emit()
        held = self.persistentIndexList()
        held_keys = [self.rows[index.row()].key for index in held]
        self.rows, self._numbers = rows, {key: number for number, key in enumerate(keys)}
        self.changePersistentIndexList(held, [self.index_of(key) for key in held_keys])
        self.layoutChanged.emit()

    def index_of(self, key: str) -> QModelIndex:
        number = self._numbers.get(key)
        return QModelIndex() if number is None else self.createIndex(number, 0)

    def first_key(self) -> str:
        return next((row.key for row in self.rows if isinstance(row, Row)), "")

    def row_at(self, index: Index) -> Row | None:
        row = self.rows[index.row()] if index.isValid() else None
        return row if isinstance(row, Row) else None

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _CHOOSABLE if self.row_at(index) else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return row.text if isinstance(row, Heading) else words.title(row.session)
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return row.text if isinstance(row, Heading) else spoken(row, time.time())
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(row, Row):
            session = row.session
            if row.hit:
                return tooltip(row.hit.text)
            about = words.title(session), words.state_and_age(session, time.time())
            return tooltip(words.warnings(session) or "\n".join(about))
        return None
