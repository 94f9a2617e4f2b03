"""The table of the Warden and the Usage view. It keeps its selection while its rows change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from agent_island.ui.marks import Mark, mark_icon
from agent_island.ui.painted_rows import Index
from agent_island.ui.theme import GRID, MARK_SIZE, Tone, colour
from agent_island.ui.widgets import tooltip

CELL_PADDING = 7 * GRID
LEAST_CHARS, MOST_CHARS = 17, 80  # Of a cell's text that its column makes room for
MAX_MEASURED_ROWS = 500
TINT_OPACITY = 0.09

_Role = Qt.ItemDataRole
_TOP = QModelIndex()


@dataclass(frozen=True, slots=True)
class Cell:
    text: str = ""
    tone: Tone = Tone.TEXT
    mark: Mark | None = None
    checked: bool | None = None  # None for a cell with no check box
    tip: str | None = None


@dataclass(frozen=True, slots=True)
class TableRow:
    key: str
    cells: Sequence[Cell]
    failed: bool = False


class _Rows(QAbstractTableModel):
    toggled = Signal(str, bool)

    def __init__(self, headers: Sequence[str]) -> None:
        super().__init__()
        self.headers = headers
        self.rows: Sequence[TableRow] = ()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation is Qt.Orientation.Horizontal
        return self.headers[section] if across and role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        cell = self.rows[index.row()].cells[index.column()]
        match role:
            case _Role.DisplayRole:
                return cell.text
            case _Role.ForegroundRole:
                return colour(cell.tone)
            case _Role.DecorationRole if cell.mark:
                return mark_icon(cell.mark)
            case _Role.CheckStateRole if cell.checked is not None:
                return Qt.CheckState.Checked if cell.checked else Qt.CheckState.Unchecked
            case _Role.ToolTipRole:
                return tooltip(cell.tip or cell.text)
            case _Role.AccessibleTextRole:
                return cell.text or cell.tip
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        self.toggled.emit(self.rows[index.row()].key, value == Qt.CheckState.Checked.value)
        return True


class _FailureTint(QStyledItemDelegate):
    """The style sheet's rule for items hides a model's own background."""

    def __init__(self, rows: _Rows) -> None:
        super().__init__(rows)
        self._rows = rows

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if self._rows.rows[index.row()].failed:
            painter.fillRect(option.rect, colour(Tone.ERROR, TINT_OPACITY))
        super().paint(painter, option, index)


class Table(QTableView):
    """When it is too narrow it hides the `optional` columns, in that order."""

    choice_changed = Signal()

    def __init__(self, name: str, headers: Sequence[str], optional: Sequence[str] = ()) -> None:
        self._rows, self._optional = _Rows(headers), optional
        self._widths: dict[str, tuple[int, int]] = {}
        super().__init__()
        self.toggled = self._rows.toggled
        self.setModel(self._rows)
        self.setItemDelegate(_FailureTint(self._rows))
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionsClickable(False)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        self.selectionModel().selectionChanged.connect(self.choice_changed)
        self._measure()

    @property
    def rows(self) -> Sequence[TableRow]:
        return self._rows.rows

    def height_of_rows(self, count: int) -> int:
        rows = count * self.verticalHeader().defaultSectionSize()
        return rows + self.horizontalHeader().sizeHint().height() + GRID

    def chosen(self) -> list[str]:
        """The keys of the selected rows."""
        places = sorted({index.row() for index in self.selectedIndexes()})
        return [self.rows[place].key for place in places]

    def show_rows(self, rows: Sequence[TableRow]) -> None:
        if rows == self.rows:
            return
        if [row.key for row in rows] == [row.key for row in self.rows]:
            self._rows.rows = rows
            last = self._rows.index(len(rows) - 1, self._rows.columnCount() - 1)
            self._rows.dataChanged.emit(self._rows.index(0, 0), last)
        else:
            self._replace(rows)
        self._measure()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Space works a row's check box, whichever of its cells is the current one."""
        index = self.currentIndex()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and index.isValid():
            self.activated.emit(index)  # Qt's own does not on every system
            return
        if event.key() == Qt.Key.Key_Space and index.isValid():
            row = self.rows[index.row()]
            if boxes := [cell.checked for cell in row.cells if cell.checked is not None]:
                self.toggled.emit(row.key, not boxes[0])
                return
        super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._measure()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _replace(self, rows: Sequence[TableRow]) -> None:
        chosen, current = set(self.chosen()), self.currentIndex()
        current_key = self.rows[current.row()].key if current.isValid() else None
        self._rows.beginResetModel()
        self._rows.rows = rows
        self._rows.endResetModel()
        selection, flag = QItemSelection(), QItemSelectionModel.SelectionFlag
        self.setAutoScroll(False)
        for place, row in enumerate(rows):
            index = self._rows.index(place, 0)
            if row.key in chosen:
                selection.select(index, index)
            if row.key == current_key:
                self.selectionModel().setCurrentIndex(index, flag.NoUpdate)
        self.setAutoScroll(True)
        self.selectionModel().select(selection, flag.Select | flag.Rows)
        self.choice_changed.emit()

    def _measure(self) -> None:
        def width(column: int, max_chars: int) -> int:
            cells = [row.cells[column] for row in self.rows[:MAX_MEASURED_ROWS]]
            texts = {cell.text[:max_chars] for cell in cells}
            mark = MARK_SIZE + GRID if any(cell.mark for cell in cells) else 0
            heading = QFontMetrics(bold).horizontalAdvance(self._rows.headers[column])
            widths = (metrics.horizontalAdvance(text) + mark for text in texts)
            return max([heading, *widths]) + CELL_PADDING

        metrics, bold = self.fontMetrics(), QFont(self.font())
        bold.setBold(True)
        self._widths = {
            header: (width(column, LEAST_CHARS), width(column, MOST_CHARS))
            for column, header in enumerate(self._rows.headers)
        }
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 5 * GRID)
        self._fit()

    def _fit(self) -> None:
        """Spare room goes to the columns whose text is cut, from the left, and then to all."""
        shown, room = dict(self._widths), self.viewport().width()
        for header in self._optional:
            if sum(least for least, _ in shown.values()) > room:
                shown.pop(header, None)
        spare, widths = max(room - sum(least for least, _ in shown.values()), 0), {}
        for header, (least, most) in shown.items():
            widths[header] = min(least + spare, most)
            spare -= widths[header] - least
        for column, header in enumerate(self._widths):
            self.setColumnHidden(column, header not in widths)
            if header in widths:
                is_last = column == len(self._widths) - 1  # It stretches over what is left
                self.setColumnWidth(column, 0 if is_last else widths[header] + spare // len(widths))
