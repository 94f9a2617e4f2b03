"""The queue on the card's left: blocked, failed and finished."""

from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from agent_island.core import wording
from agent_island.core.queue import reason_of
from agent_island.core.ring_rules import muted_as
from agent_island.core.session import Reason, Session, Tier
from agent_island.core.snapshot import Snapshot
from agent_island.ui import words
from agent_island.ui.alarm.commands import Commands
from agent_island.ui.marks import REASON_MARKS, paint_mark
from agent_island.ui.painted_rows import Index, draw_text
from agent_island.ui.theme import FOCUS_PX, GRID, MARK_SIZE, RADIUS, Tone, Type, colour, font

GROUPS = {Reason.NEEDS_INPUT: "Blocked", Reason.ERROR: "Failed", Reason.TURN_FINISHED: "Finished"}
DIGITS = "1234567890"  # The keys of the first ten


class Entry(NamedTuple):
    place: int
    session: Session
    quiet_as: str | None  # Such as "seen", for one that is not asking for attention now


Line = str | Entry  # A heading, or a session


def lines_of(snapshot: Snapshot) -> list[Line]:
    lines: list[Line] = []
    for reason, group in groupby(enumerate(snapshot.queue), lambda pair: reason_of(pair[1])):
        entries = [Entry(place, one, _quiet_as(one, snapshot)) for place, one in group]
        lines += wording.dotted(GROUPS[reason], str(len(entries))), *entries
    return lines


def _quiet_as(session: Session, snapshot: Snapshot) -> str | None:
    if session.session_id in snapshot.own_snoozes:
        return "snoozed"
    if muted_as(session, snapshot.settings):
        return "muted"
    return "seen" if session.session_id in snapshot.acknowledged else None


def _about(session: Session, now: float) -> str:
    subagent = "subagent" if session.tier is Tier.SUBAGENT else None
    asked = session.wait and session.wait.ask and session.wait.text  # The heading says the rest
    return wording.dotted(words.place(session), subagent, asked or words.waited_for(session, now))


class QueueModel(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.lines: list[Line] = []
        self.now = 0.0

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def flags(self, index: Index) -> Qt.ItemFlag:
        is_heading = index.isValid() and isinstance(self.lines[index.row()], str)
        return Qt.ItemFlag.NoItemFlags if is_heading else super().flags(index)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        if isinstance(line := self.lines[index.row()], str):
            return line
        session = line.session
        said = words.title(session), wording.REASONS[reason_of(session)], _about(session, self.now)
        return ", ".join(filter(None, (*said, words.age(session, self.now), line.quiet_as)))

    def show(self, lines: list[Line]) -> None:
        if [isinstance(one, str) for one in lines] == [isinstance(one, str) for one in self.lines]:
            self.lines = lines
            self.dataChanged.emit(self.index(0), self.index(len(lines) - 1))
        else:
            self.beginResetModel()
            self.lines = lines
            self.endResetModel()


class QueueList(QListView):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.setProperty("role", "sessions")
        self.setAccessibleName("The queue")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoScroll(False)
        self.setModel(model := QueueModel(self))
        self.setItemDelegate(painter := _Painter(self, model))
        self.rows, self._painter, self._selection = model, painter, commands.selection
        self._shown: Snapshot | None = None
        self._lead_id: str | None = None
        self.pressed.connect(self._on_pressed)
        self.doubleClicked.connect(lambda _: commands.open())

    def refresh(self, now: float) -> None:
        snapshot, lead = self._selection.snapshot, self._selection.lead
        self.rows.now = now
        if snapshot is not self._shown and (lines := lines_of(snapshot)) != self.rows.lines:
            scrolled = self.verticalScrollBar().value()
            self.rows.show(lines)
            self.executeDelayedItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
        self._shown, place = snapshot, self._selection.place
        for number, line in enumerate(self.rows.lines):
            if isinstance(line, Entry) and line.place == place:
                self.setCurrentIndex(self.rows.index(number))
                if lead and lead.session_id != self._lead_id:
                    self._lead_id = lead.session_id
                    self.scrollTo(self.rows.index(number if place else 0))
        self.viewport().update()  # The ages

    def wanted_height(self) -> int:
        return sum(map(self._painter.height_of, self.rows.lines))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # The card's keys work wherever the focus is

    def _on_pressed(self, index: QModelIndex) -> None:
        if isinstance(line := self.rows.lines[index.row()], Entry):
            self._selection.choose(line.place)


class _Painter(QStyledItemDelegate):
    def __init__(self, view: QueueList, model: QueueModel) -> None:
        super().__init__(view)
        self._view, self._model = view, model
        self._line_px = QFontMetrics(font(Type.BODY)).height()

    def height_of(self, line: Line) -> int:
        return self._line_px + 4 * GRID if isinstance(line, str) else 2 * self._line_px + 4 * GRID

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self.height_of(self._model.lines[index.row()]))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        box, line = option.rect, self._model.lines[index.row()]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if isinstance(line, str):
            draw_text(painter, box.adjusted(2 * GRID, 2 * GRID, 0, 0), line, Type.CAPTION, Tone.DIM)
            return
        if index.row() == self._view.currentIndex().row():
            ring = QPen(colour(Tone.WORKING), FOCUS_PX)
            painter.setPen(ring if self._view.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(colour(Tone.DIM, 0.16))
            painter.drawRoundedRect(QRectF(box).adjusted(1, 1, -1, -1), RADIUS, RADIUS)
        self._entry(painter, box.adjusted(2 * GRID, 0, -2 * GRID, 0), line)

    def _entry(self, painter: QPainter, box: QRect, entry: Entry) -> None:
        session, now = entry.session, self._model.now
        draw_text(painter, box, DIGITS[entry.place : entry.place + 1], Type.SMALL, Tone.DIM)
        mark = QRect(box.left() + 4 * GRID, box.top(), MARK_SIZE, box.height())
        paint_mark(painter, mark, REASON_MARKS[reason_of(session)])
        left = mark.right() + 3 * GRID
        top = QRect(left, box.top() + 2 * GRID, box.right() - left, self._line_px)
        age = wording.dotted(entry.quiet_as, words.age(session, now))
        age_px = QFontMetrics(font(Type.SMALL)).horizontalAdvance(age) + 2
        draw_text(painter, top.adjusted(top.width() - age_px, 0, 0, 0), age, Type.SMALL, Tone.DIM)
        title_box = top.adjusted(0, 0, -age_px - 2 * GRID, 0)
        tone = Tone.DIM if entry.quiet_as else Tone.TEXT
        draw_text(painter, title_box, words.title(session), Type.STRONG, tone)
        draw_text(
            painter, top.translated(0, top.height()), _about(session, now), Type.SMALL, Tone.DIM
        )
