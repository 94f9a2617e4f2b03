"""A list of sessions, painted row by row, so that its length costs little."""

import re
import time

from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    QRect,
    QSize,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QFontMetrics, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from agent_island.core.session import Session
from agent_island.ui import words
from agent_island.ui.keys import has_ctrl, key_of
from agent_island.ui.marks import Mark, mark_of, paint_mark
from agent_island.ui.menus import NEW
from agent_island.ui.painted_rows import Index, draw_text
from agent_island.ui.sessions.model import RowsModel
from agent_island.ui.sessions.rows import Heading, Row, age, held_in_place, subtitle
from agent_island.ui.theme import GRID, MARK_SIZE, RADIUS, Tone, Type, colour, font

INSET = 3 * GRID  # Between the edge of the list and a row's highlight
PADDING = 2 * GRID
INDENT = 4 * GRID
MAX_INDENTS = 3
POINTING_MS = 10_000  # Rows stay in place for this long after the pointer last moved


def marks_of(row: Row) -> list[Mark]:
    """The marks at a row's right end, from the edge inwards."""
    extras = (Mark.WARNING, row.session.warnings), (Mark.MUTED, row.muted)
    return [mark for mark, shown in extras if shown]


def mark_box(row_box: QRect, place: int) -> QRect:
    left = row_box.right() + 1 - INSET - (place + 1) * (MARK_SIZE + PADDING)
    return QRect(left, row_box.center().y() + 1 - MARK_SIZE // 2, MARK_SIZE, MARK_SIZE)


def _text_left(row: Row, row_box: QRect) -> int:
    mark = 0 if row.hit else MARK_SIZE + PADDING
    return row_box.left() + INSET + PADDING + mark + min(row.depth, MAX_INDENTS) * INDENT


class RowPainter(QStyledItemDelegate):
    def __init__(self, model: RowsModel) -> None:
        super().__init__(model)
        self._model = model
        self.pattern: re.Pattern[str] | None = None  # What was searched for
        self._line = QFontMetrics(font(Type.BODY)).height() + 1
        self._sizes = {
            Heading: QSize(0, self._line + 4 * GRID),
            Row: QSize(0, 2 * self._line + 4 * GRID),
        }

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._sizes[type(self._model.rows[index.row()])]

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._model.rows[index.row()]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if isinstance(row, Heading):
            box = option.rect.adjusted(INSET + PADDING, 3 * GRID, -INSET, 0)
            draw_text(painter, box, row.text, Type.CAPTION, Tone.DIM)
        else:
            self._paint_ground(painter, option, row)
            self._paint_row(painter, option.rect, row, time.time())
        painter.restore()

    def _paint_ground(self, painter: QPainter, option: QStyleOptionViewItem, row: Row) -> None:
        state, flag = option.state, QStyle.StateFlag
        painter.setPen(Qt.PenStyle.NoPen)
        strength = 0.08 if state & flag.State_Selected else 0.04
        lit = state & (flag.State_Selected | flag.State_MouseOver)
        painter.setBrush(colour(Tone.TEXT, strength if lit else 0))
        if state & flag.State_HasFocus and state & flag.State_KeyboardFocusChange:
            painter.setPen(colour(Tone.ACCENT))
        ground = option.rect.toRectF().adjusted(INSET + 0.5, 1.5, -INSET - 0.5, -0.5)
        painter.drawRoundedRect(ground, RADIUS, RADIUS)

    def _paint_row(self, painter: QPainter, box: QRect, row: Row, now: float) -> None:
        marks = marks_of(row)
        for place, mark in enumerate(marks):
            paint_mark(painter, mark_box(box, place), mark)
        left, right = _text_left(row, box), mark_box(box, len(marks) - 1).left() - PADDING
        line = QRect(left, box.top() + 2 * GRID, right - left, self._line)
        if not row.hit:
            margin = QRect(left - MARK_SIZE - PADDING, box.top(), MARK_SIZE, box.height())
            paint_mark(painter, margin, mark_of(row.session))
        title = QRect(line)
        title.setRight(self._paint_tag(painter, title, age(row, now)) - PADDING)
        if row.unseen:
            title.setRight(self._paint_tag(painter, title, NEW, mark_of(row.session).tone) - GRID)
        kind = Type.BODY if row.depth else Type.STRONG
        draw_text(painter, title, words.title(row.session), kind, Tone.TEXT)
        line.translate(0, self._line)
        if row.subagents:
            fold = Mark.UNFOLDED if row.unfolded else Mark.FOLDED
            paint_mark(painter, QRect(left - GRID, line.top(), MARK_SIZE, line.height()), fold)
            line.setLeft(left + MARK_SIZE - GRID // 2)
        text = subtitle(row, now)
        if found := row.hit and self.pattern and self.pattern.search(text):
            self._paint_match(painter, line, text, found.span())
        else:
            draw_text(painter, line, text, Type.SMALL, Tone.DIM)

    def _paint_tag(
        self, painter: QPainter, line: QRect, text: str, tone: Tone | None = None
    ) -> int:
        """Paint it at the line's right end. Returns its left edge."""
        padding = 6 if tone else 0
        width = QFontMetrics(font(Type.SMALL)).horizontalAdvance(text) + 1 + 2 * padding
        box = QRect(line.right() + 1 - width, line.top(), width, line.height())
        if tone:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(tone))
            painter.drawRoundedRect(box, RADIUS, RADIUS)
        ink = Tone.WINDOW if tone else Tone.DIM
        draw_text(painter, box.adjusted(padding, 0, 0, 0), text, Type.SMALL, ink)
        return box.left()

    def _paint_match(
        self, painter: QPainter, line: QRect, text: str, span: tuple[int, int]
    ) -> None:
        metrics, (start, end) = QFontMetrics(font(Type.SMALL)), span
        lead = metrics.elidedText(text[:start], Qt.TextElideMode.ElideLeft, line.width() // 4)
        left, width = metrics.horizontalAdvance(lead), metrics.horizontalAdvance(text[start:end])
        marked = QRect(line.left() + left, line.top(), width, line.height())
        painter.fillRect(marked.intersected(line), colour(Tone.WARNING, 0.3))
        draw_text(painter, line, lead + text[start:], Type.SMALL, Tone.DIM)


class SessionList(QListView):
    fold_wanted = Signal(str, bool)  # The session, and whether to show its subagents
    entered_session = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows = RowsModel()
        self.setModel(self.rows)
        self.painter = RowPainter(self.rows)
        self.setItemDelegate(self.painter)
        self._due: list[Heading | Row] | None = None  # To show once the pointer has left
        self._pointing = QTimer(self, singleShot=True, interval=POINTING_MS)
        self._pointing.timeout.connect(self._release)
        self.setAccessibleName(name)
        self.setProperty("role", "sessions")
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(4 * GRID)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)

    def show_rows(self, rows: list[Heading | Row], *, is_asked_for: bool = False) -> None:
        """Rows do not move under the pointer, unless the person has asked for the change."""
        is_held = self._pointing.isActive() and not is_asked_for
        self._due = rows if is_held else None
        self.rows.set_rows(held_in_place(self.rows.rows, rows) if is_held else rows)
        self.executeDelayedItemsLayout()  # Left to the paint, it would ask for a second one
        self.viewport().update()

    def chosen_rows(self) -> list[Row]:
        spans = self.selectionModel().selection().toList()
        numbers = sorted({n for span in spans for n in range(span.top(), span.bottom() + 1)})
        rows = (self.rows.rows[number] for number in numbers if number >= 0)
        return [row for row in rows if isinstance(row, Row)]

    def chosen(self) -> list[Session]:
        return list({row.session.session_id: row.session for row in self.chosen_rows()}.values())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointing.start()
        super().mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._release()

    def _release(self) -> None:
        self._pointing.stop()
        if self._due is not None:
            self.show_rows(self._due, is_asked_for=True)

    def choose(self, key: str) -> None:
        select = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(self.rows.index_of(key), select)

    def moveCursor(
        self, action: QListView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        """Qt stays where it is when the top of the list, a heading, cannot be selected."""
        target = super().moveCursor(action, modifiers)
        stuck = target == self.currentIndex() or not self.rows.row_at(target)
        moves = QListView.CursorAction
        if action is moves.MoveHome or (stuck and action in (moves.MoveUp, moves.MovePageUp)):
            self.scrollToTop()
            return self.rows.index_of(self.rows.first_key())
        return target

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._release()
        row, key = self.rows.row_at(self.currentIndex()), event.key()
        if has_ctrl(event) and (key_of(event) or Qt.Key.Key_1 <= key <= Qt.Key.Key_9):
            event.ignore()  # It may answer the session
        elif row and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered_session.emit(row.session)
        elif row and key == Qt.Key.Key_Left and row.depth and not row.unfolded:
            self.choose(row.session.parent_id or row.key)
        elif row and key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.fold_wanted.emit(row.key, key == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if row := self._fold_at(event.position().toPoint()):
            self.fold_wanted.emit(row.key, not row.unfolded)
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._fold_at(point):
            self.mousePressEvent(event)
        elif row := self.rows.row_at(self.indexAt(point)):
            self.entered_session.emit(row.session)

    def _fold_at(self, point: QPoint) -> Row | None:
        index = self.indexAt(point)
        row, box = self.rows.row_at(index), self.visualRect(index)
        if not (row and row.subagents and point.y() > box.center().y() - GRID):
            return None
        return row if -GRID <= point.x() - _text_left(row, box) < MARK_SIZE else None
