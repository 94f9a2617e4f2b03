"""The document of the Transcript tab. What is being read stays put while it changes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice
from typing import Any, NamedTuple

from PySide6.QtCore import QPoint, Qt, QUrl, Signal
from PySide6.QtGui import QMouseEvent, QTextCursor, QWheelEvent
from PySide6.QtWidgets import QMenu, QTextEdit

from agent_island.core.page import Kind
from agent_island.ui.rendering.view import RenderedView
from agent_island.ui.rendering.writing import write
from agent_island.ui.sessions.code_copying import CodeCopying
from agent_island.ui.sessions.transcript_folds import Folds, Look, results_of
from agent_island.ui.sessions.transcript_items import Item
from agent_island.ui.sessions.transcript_text import FOLD_INDENT, LinkAction, item_parts
from agent_island.ui.theme import GRID, Tone, colour
from agent_island.ui.widgets import copy
from agent_island.ui.zoom import STEP_PERCENT, ZoomWheel, within_limits

MAX_MARKS = 500
ABOVE_PROMPT_PX = 3 * GRID


@dataclass(slots=True)
class _Shown:
    item: Item
    length: int = 0  # In the document, counting the break before each of its blocks
    written: tuple[Look, str | None, int] | None = None  # With its excerpt, and the zoom


class Goal(NamedTuple):
    """An entry to go to."""

    seq: int
    passage: str | None = None  # Set if a phrase was found in it


class TranscriptView(RenderedView):
    copy_wanted = Signal(object)  # A seq, which may not fit Qt's int

    def __init__(self) -> None:
        self._shown: list[_Shown] = []
        self._is_changing = False
        self.at_end = True  # If so, it stays there as the document grows
        self._pin: Goal | None = None  # If set, that stays in view until the person scrolls
        self._found: Goal | None = None
        self._pattern: re.Pattern[str] | None = None
        self.percent, self._wheel = 100, ZoomWheel(self.zoom)
        super().__init__("Transcript")
        self.setProperty("role", "content")
        self.code = CodeCopying(self)
        self.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        self.verticalScrollBar().rangeChanged.connect(self._keep_to_end)
        self.empty()

    @property
    def items(self) -> list[Item]:
        return [shown.item for shown in self._shown]

    def item_count(self) -> int:
        return len(self._shown)

    def empty(self) -> None:
        self._shown.clear()
        self._folds, self._pin, self._found = Folds(), None, None
        super().empty()
        self.at_end = True

    def insert(self, index: int, items: Sequence[Item]) -> None:
        """At the start or at the end."""
        if (known := self.items) and items:
            inwards, seq = (known[::-1], items[0].seq) if index else (known, known[0].seq)
            self._folds.limit_run(inwards, seq)
        self._shown[index:index] = map(_Shown, items)
        self._arrange()

    def remove(self, start: int, stop: int) -> None:
        with self._changing() as cursor:
            cursor.setPosition(self._position(start))
            _erase(cursor, sum(shown.length for shown in self._shown[start:stop]))
            del self._shown[start:stop]
        self._arrange()

    def screens_away(self, index: int) -> float:
        """How far the gap before an item is from what is in view, in heights of the view."""
        block = self.document().findBlock(self._position(index))
        y, height = self.box_of(block).bottom(), max(self.viewport().height(), 1)
        return max(-y, y - height, 0) / height

    def go_to(self, goal: Goal) -> None:
        self._pin, self.at_end = goal, False
        if goal.passage:
            self._found = goal
            self._folds.unfold(goal.seq)
        self._arrange()

    def go_to_end(self) -> None:
        self._pin, self.at_end = None, True
        self._keep_to_end()

    def prompt_beside(self, *, is_later: bool) -> int | None:
        """The seq of the next or previous prompt, among those that are loaded."""
        prompts = [(n, item.seq) for n, item in enumerate(self.items) if item.kind is Kind.USER]
        if self._pin:
            offsets = {seq: float(seq - self._pin.seq) for _, seq in prompts}
        else:
            tops = {seq: self._top_of(n) - ABOVE_PROMPT_PX for n, seq in prompts}
            offsets = {seq: top if abs(top) > GRID else 0 for seq, top in tops.items()}
        if is_later:
            return min((seq for seq, offset in offsets.items() if offset > 0), default=None)
        return max((seq for seq, offset in offsets.items() if offset < 0), default=None)

    def mark(self, pattern: re.Pattern[str] | None) -> None:
        self._pattern, self._found = pattern, None
        self._arrange()

    def zoom_to(self, percent: int) -> None:
        self.percent = within_limits(percent)
        top = self.top_block().position()
        ends = accumulate(shown.length for shown in self._shown)
        reading = next(
            (one.item for one, end in zip(self._shown, ends, strict=True) if end >= top), None
        )
        if reading and not (self.at_end or self._pin):
            self._pin = Goal(reading.seq)
        self._arrange()

    def zoom(self, steps: int) -> None:
        self.zoom_to(self.percent + steps * STEP_PERCENT)

    def toggle(self, seq: int, *, whole_run: bool = False) -> None:
        index = next(i for i, shown in enumerate(self._shown) if shown.item.seq == seq)
        look, self.at_end, self._pin = self._folds.looks(self.items)[index], False, None
        scrolled, by_keyboard = self.verticalScrollBar().value(), self.textCursor().hasSelection()
        if whole_run:
            self._folds.toggle_run(self.items, look)
        else:
            self._folds.toggle(self._shown[index].item, look)
        self._arrange()
        if by_keyboard:
            self._focus_link(
                index, f"{LinkAction.FOLD_RUN if whole_run else LinkAction.FOLD}:{seq}"
            )
        top = round(self._top_of(index)) + self.verticalScrollBar().value()
        self.verticalScrollBar().setValue(min(scrolled, top) if look.is_open else scrolled)
        self._on_scrolled()

    def follow(self, link: QUrl) -> None:
        if link.scheme() in (LinkAction.FOLD, LinkAction.FOLD_RUN):
            self.toggle(int(link.path()), whole_run=link.scheme() == LinkAction.FOLD_RUN)
        elif link.scheme() == LinkAction.COPY:
            self.copy_wanted.emit(int(link.path()))
        else:
            super().follow(link)

    def add_to_menu(self, menu: QMenu, point: QPoint) -> None:
        if source := self.code.source_at(point):
            menu.addAction("Copy code", partial(copy, source))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        on_mark = event.button() is Qt.MouseButton.LeftButton and point.x() < 2 * FOLD_INDENT
        if on_mark and not self.textCursor().hasSelection() and not self.anchorAt(point):
            link = self.anchorAt(point + QPoint(FOLD_INDENT + GRID, 0))
            if link.startswith(LinkAction.FOLD):
                self.follow(QUrl(link))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self._wheel.takes(event):
            super().wheelEvent(event)

    def recolour(self) -> None:
        with self._changing():
            super().recolour()

    def _arrange(self) -> None:
        """Write each item whose look has changed, from the last, so that the places hold."""
        looks, position = self._folds.looks(self.items), self._position(len(self._shown))
        with self._changing() as cursor:
            for shown, look in zip(reversed(self._shown), reversed(looks), strict=True):
                position -= shown.length
                wanted = look, self._excerpt(shown.item, look), self.percent
                if wanted != shown.written:
                    cursor.setPosition(position)
                    _erase(cursor, shown.length)
                    write(cursor, item_parts(shown.item, look, wanted[1]), self.percent)
                    shown.length, shown.written = cursor.position() - position, wanted

    def _excerpt(self, item: Item, look: Look) -> str | None:
        found, pattern = self._found, self._pattern
        for one in (item, look.result) if found and pattern else ():
            if found and pattern and one and one.seq == found.seq and one.whole_size:
                return None if pattern.search(one.opened or one.brief) else found.passage
        return None

    def _focus_link(self, index: int, address: str) -> None:
        """Keep the keyboard on an item's link, so that Enter folds it again."""
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._position(index))
        self.setTextCursor(cursor)
        while self.focusNextPrevChild(True) and self.hasFocus():
            if self.textCursor().charFormat().anchorHref() == address:
                break

    @contextmanager
    def _changing(self) -> Iterator[QTextCursor]:
        """One edit of the document, after which the same text is in view."""
        bar, top = self.verticalScrollBar(), self.top_block()
        top = top.next() if top.position() == 0 and top.next().isValid() else top
        anchor, y = QTextCursor(top), self.box_of(top).top()
        cursor = QTextCursor(self.document())
        self._is_changing = True
        cursor.beginEditBlock()
        try:
            yield cursor
        finally:
            cursor.endEditBlock()
            self.document().size()  # Finishes the layout, which sets the bar's range
            moved = self.box_of(anchor.block()).top() - y
            bar.setValue(bar.maximum() if self.at_end else bar.value() + round(moved))
            self._show_marks_and_pin()
            self._is_changing = False

    def _show_marks_and_pin(self) -> None:
        found, first, marks = self._index_of(self._found), None, []
        own = range(0) if found is None else range(self._position(found), self._position(found + 1))
        for cursor in self._matches():
            is_own = cursor.selectionStart() in own or cursor.selectionStart() == own.stop > 0
            first = first or (cursor if is_own else None)
            mark: Any = QTextEdit.ExtraSelection()
            mark.cursor = cursor
            mark.format.setBackground(colour(Tone.WARNING, 0.55 if is_own else 0.2))
            marks.append(mark)
        self.setExtraSelections(marks)
        if self._pin and (pinned := self._index_of(self._pin)) is not None:
            top = (
                self.cursorRect(first).top() if first and pinned == found else self._top_of(pinned)
            )
            above = self.viewport().height() // 3 if self._pin.passage else ABOVE_PROMPT_PX
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + round(top) - above)

    def _matches(self) -> Iterator[QTextCursor]:
        """Qt's positions are in UTF-16, where an emoji counts as two."""
        text, done, place = self.toPlainText() if self._pattern else "", 0, 0
        for match in islice(self._pattern.finditer(text), MAX_MARKS) if self._pattern else ():
            cursor = QTextCursor(self.document())
            for end, mode in zip(match.span(), QTextCursor.MoveMode, strict=True):
                place += len(text[done:end].encode("utf-16-le", "surrogatepass")) // 2
                cursor.setPosition(place, mode)
                done = end
            yield cursor

    def _index_of(self, goal: Goal | None) -> int | None:
        """The place of the item that shows the goal. For a result, that is its call."""
        items = self.items if goal else []
        calls = {result: call for call, result in results_of(items).items()}
        item = next((one for one in items if goal and one.seq >= goal.seq), None)
        return items.index(calls.get(item, item)) if item else None

    def _top_of(self, index: int) -> float:
        return self.box_of(self.document().findBlock(self._position(index) + 1)).top()

    def _position(self, index: int) -> int:
        return sum(shown.length for shown in self._shown[:index])

    def _on_scrolled(self) -> None:
        if not self._is_changing:
            self._pin = None
            self.at_end = self.verticalScrollBar().value() == self.verticalScrollBar().maximum()

    def _keep_to_end(self) -> None:
        if self.at_end:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())


def _erase(cursor: QTextCursor, length: int) -> None:
    if length:
        shape = cursor.blockFormat()  # An empty block would take that of the last one erased
        cursor.setPosition(cursor.position() + length, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        cursor.setBlockFormat(shape)
