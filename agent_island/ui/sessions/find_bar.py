"""Finding a phrase in all of one transcript. The newest hit is the first."""

import asyncio

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from agent_island.core.page import Found, Hit
from agent_island.core.phrase import MAX_PHRASE_CHARS, Phrase
from agent_island.core.session import Session
from agent_island.service.transcripts import ReadHistory
from agent_island.ui.tasks import start
from agent_island.ui.theme import GRID, Tone, Type
from agent_island.ui.widgets import Label, button, row
from agent_island.ui.words import sentence

TYPING_MS = 200
MAX_HITS = 1_000


class FindBar(QWidget):
    hit_wanted = Signal(object)
    pattern_changed = Signal(object)  # None for no phrase
    closed = Signal()

    def __init__(self, read: ReadHistory) -> None:
        super().__init__()
        self._read = read
        self._session: Session | None = None
        self._hits: list[Hit] = []
        self._current: int | None = None  # A seq
        self._task: asyncio.Task[None] | None = None
        self.field = QLineEdit(
            placeholderText="Find in this transcript", maxLength=MAX_PHRASE_CHARS
        )
        self.field.setAccessibleName("Find in this transcript")
        self.count = Label(kind=Type.SMALL, tone=Tone.DIM)
        parts = row(self.field, self.count, gap=2)
        parts.setContentsMargins(0, 2 * GRID, 0, 0)
        parts.setStretchFactor(self.field, 1)
        for sign, name, action in (
            ("\u2191", "Earlier match", lambda: self.step(1)),
            ("\u2193", "Later match", lambda: self.step(-1)),
            ("\u00d7", "Close", self.close_bar),
        ):
            parts.addWidget(made := button(sign, action, "flat"))
            made.setAccessibleName(name)
            made.setToolTip(name)
        self.setLayout(parts)
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._typing.timeout.connect(self._search)
        self.field.textEdited.connect(lambda: self._typing.start())  # noqa: PLW0108 - not its text
        self.hide()

    def follow(self, session: Session | None, *, is_same: bool) -> None:
        self._session = session
        if not is_same:
            self.close_bar()

    def open(self) -> None:
        was_hidden = self.isHidden()
        self.show()
        self.field.setFocus()
        self.field.selectAll()
        if was_hidden:
            self._search()

    def open_at(self, typed: str, hit: Hit) -> None:
        self.field.setText(typed)
        self.show()
        self._search(hit)

    def close_bar(self) -> None:
        if not self.isHidden():
            had_focus = self.field.hasFocus()
            self.hide()
            self.pattern_changed.emit(None)
            if had_focus:
                self.closed.emit()

    def step(self, steps: int) -> None:
        """Past the oldest it searches again, since the transcript may have grown."""
        place = self._place() + steps
        if self._typing.isActive() or (place >= len(self._hits) and not self._task):
            self._search()
        elif self._hits and place < len(self._hits):
            self._go(self._hits[place])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, shifted = event.key(), event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if key == Qt.Key.Key_Escape:
            self.close_bar()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.step(-1 if shifted or key == Qt.Key.Key_Down else 1)
        # No other key goes on to the window, where it could answer the session.

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop()

    def _stop(self) -> None:
        self._typing.stop()
        if self._task:
            self._task.cancel()
        self._task = None

    def _search(self, chosen: Hit | None = None) -> None:
        self._stop()
        self._hits, self._current, typed = [], None, self.field.text()
        self.pattern_changed.emit(Phrase(typed).pattern if typed.strip() else None)
        if self._session and typed.strip():
            self._task = start(self._find_all(self._session, typed), on_error=self._on_error)
        if chosen:
            self._go(chosen)
        self._show_count()

    async def _find_all(self, session: Session, typed: str) -> None:
        async def stretch(before: str | None) -> Found:
            return await self._read(session, lambda history: history.find(typed, before))

        found = await stretch(None)
        while True:
            self._hits += found.hits[: MAX_HITS - len(self._hits)]
            if self._hits and self._current is None:
                self._go(self._hits[0])
            if found.before is None or len(self._hits) == MAX_HITS:
                break
            self._show_count()
            found = await stretch(found.before)
        self._task = None
        self._show_count()

    def _go(self, hit: Hit) -> None:
        self._current = hit.seq
        self.hit_wanted.emit(hit)
        self._show_count()

    def _place(self) -> int:
        return next((n for n, hit in enumerate(self._hits) if hit.seq == self._current), 0)

    def _show_count(self) -> None:
        total = len(self._hits)
        if total:
            more = "+" if self._task or total == MAX_HITS else ""
            self.count.setText(f"{self._place() + 1} of {total:,}{more}")
        else:
            self.count.setText("Searching…" if self._task else self.field.text() and "No match")

    def _on_error(self, message: str) -> None:
        self._task = None
        self.count.setText(sentence(message))
