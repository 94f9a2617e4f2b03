"""The Transcript tab: a few pages around what is being read, and the end of a live session."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from agent_island.clients.client import History
from agent_island.core.errors import IslandError
from agent_island.core.page import FOLDED_KINDS, Hit, Kind, Page, StaleCursorError
from agent_island.core.session import Session
from agent_island.service.transcripts import ReadHistory
from agent_island.ui.sessions.find_bar import FindBar
from agent_island.ui.sessions.transcript_items import Item, item_of
from agent_island.ui.sessions.transcript_view import Goal, TranscriptView
from agent_island.ui.tasks import OneTask, start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import EmptyState, Label, button, column, copy
from agent_island.ui.words import sentence

FOLLOW_INTERVAL_MS = 400
PAGE_RECORDS = 10  # Few, because a resize lays out all that is kept
FOLDED_PAGE_RECORDS = 40  # After a page of tool calls, which take no room
STEP_RECORDS = 50  # For each read in search of a prompt
MAX_SLICE_CHARS = 3_000  # Laid out between two turns of the event loop
READ_AHEAD_SCREENS = 1
MAX_CATCH_UP_PAGES = 5  # With the end further off than this, it starts again from there
# Past either limit, pages are dropped once they are this far from view.
MAX_KEPT_ITEMS, MAX_KEPT_CHARS, KEPT_SCREENS = 500, 40_000, 2

_NEVER_SEEN = object()


class _KeptPage(NamedTuple):
    """A page that is in the view: the cursors on either side of it, and its size."""

    before: str | None
    after: str | None
    items: int


class TranscriptTab(QWidget):
    def __init__(self, read: ReadHistory) -> None:
        super().__init__()
        self._read = read
        self.view = TranscriptView()
        self.empty_state = EmptyState()
        self.problem = Label("", Type.SMALL, Tone.ERROR, wrap=True)
        self.newest_button = button("Jump to newest", self._go_to_newest, scale="small")
        layers = QGridLayout()
        layers.addWidget(self.view, 0, 0)
        layers.addWidget(self.empty_state, 0, 0)
        corner = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight
        layers.addLayout(column(self.newest_button, margin=(5, 3)), 0, 0, corner)
        self.find_bar = FindBar(read)
        self.setLayout(parts := column(self.find_bar, layers, self.problem, gap=1))
        parts.setStretchFactor(layers, 1)
        self.find_bar.pattern_changed.connect(self.view.mark)
        self.find_bar.hit_wanted.connect(self._on_hit)
        self.find_bar.closed.connect(self.view.setFocus)

        self._session: Session | None = None
        self._sought: tuple[str, bool] | None = None  # Seeking a prompt: cursor, is_later
        self._reading = OneTask(self)
        self._timer = QTimer(self, interval=FOLLOW_INTERVAL_MS)
        self._timer.timeout.connect(self._look_again)
        self.view.verticalScrollBar().valueChanged.connect(self._wake)
        self.view.copy_wanted.connect(self._on_copy_wanted)
        self._forget()
        self._show_state()

    def show_session(self, session: Session | None) -> None:
        is_same = _source(session) == _source(self._session)
        self._session = session
        self.find_bar.follow(session, is_same=is_same)
        if not is_same:
            self._reading.cancel()
            self._forget()
        self._look_again()

    def step_to_prompt(self, *, is_later: bool) -> None:
        if (seq := self.view.prompt_beside(is_later=is_later)) is not None:
            self.view.go_to(Goal(seq))
        elif cursor := (self._after if self._has_newer else None) if is_later else self._before:
            self._sought = cursor, is_later
        elif is_later:
            self.view.go_to_end()
        self._wake()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._look_again()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._timer.stop()

    def _forget(self) -> None:
        self._kept: deque[_KeptPage] = deque()
        self._before: str | None = None
        self._after: str | None = None
        self._stamp: object = _NEVER_SEEN
        self._must_look = True
        self._has_newer = False
        self._pages_behind = 0
        self._error: str | None = None
        self._page_records = PAGE_RECORDS
        self._goal: Goal | None = None  # The entry to go to, until its page has been read
        self._sought = None
        self.view.empty()

    def _on_hit(self, hit: Hit) -> None:
        goal, items = Goal(hit.seq, hit.text), self.view.items
        if items and items[0].seq <= hit.seq <= items[-1].seq:
            self._goal = self._sought = None
            self.view.go_to(goal)
        else:
            self._reading.cancel()
            self._start_at(hit.cursor, goal)
        self._wake()

    def _start_at(self, cursor: str, goal: Goal) -> None:
        self._forget()
        self._before = self._after = cursor
        self._goal, self._has_newer = goal, True
        self.view.go_to(goal)

    async def _seek_prompt(self, session: Session) -> None:
        sought = self._sought
        assert sought
        cursor, is_later = sought
        page = await self._read(session, partial(_page_beside, cursor=cursor, is_later=is_later))
        prompts = [entry.seq for entry in page.entries if entry.kind is Kind.USER]
        onward = (page.after if page.has_newer else None) if is_later else page.before
        if self._sought is not sought:
            return
        self._sought = (onward, is_later) if onward else None
        if prompts and page.after:
            self._start_at(page.after, Goal(prompts[0 if is_later else -1]))
        elif is_later and not onward:
            self._forget()

    def _look_again(self) -> None:
        session = self._session
        if session and session.live is not False and self.isVisible():
            if not self._timer.isActive():
                self._timer.start()
        else:
            self._timer.stop()
        self._must_look = True
        self._wake()

    def _wake(self) -> None:
        self._show_state()
        if not self._reading.is_running and self._next_step():
            self._reading.start(self._read_on())

    def _next_step(self) -> Callable[[Session], Awaitable[None]] | None:
        session, view = self._session, self.view
        if not (session and _is_readable(session) and self.isVisible()):
            return None
        if self._must_look:
            return self._look
        if self._error:
            return None
        if self._sought:
            return self._seek_prompt
        if self._goal and self._before:
            return self._read_older
        if self._has_newer and view.screens_away(view.item_count()) < READ_AHEAD_SCREENS:
            return self._read_newer if self._after else self._read_older
        if self._before and view.screens_away(0) < READ_AHEAD_SCREENS:
            return self._read_older
        return None

    async def _read_on(self) -> None:
        while (step := self._next_step()) and self._session:
            try:
                await step(self._session)
            except StaleCursorError:
                self._forget()
            except IslandError as error:
                self._error = sentence(str(error))
            self._show_state()

    async def _look(self, session: Session) -> None:
        self._must_look = False
        stamp = await self._read(session, lambda history: history.stamp())
        if stamp != self._stamp:
            self._stamp, self._has_newer, self._error = stamp, True, None

    async def _read_older(self, session: Session) -> None:
        before, count = self._before, self._page_records
        page, items = await self._read(session, lambda h: _items(h.older(before, count), session))
        self._page_records = _next_count(items)
        if self._goal and items and items[0].seq <= self._goal.seq:
            self._goal = None
        for some in _slices(items[::-1]):
            self.view.insert(0, some[::-1])
            await asyncio.sleep(0)
        if self._before is None:
            self._after, self._has_newer = page.after, False
        self._before = page.before
        if items:
            self._kept.appendleft(_KeptPage(page.before, page.after, len(items)))
        while self._can_drop(self.view.item_count() - self._kept[-1].items if self._kept else 0):
            newest, count = self._kept.pop(), self.view.item_count()
            self.view.remove(count - newest.items, count)
            self._after, self._has_newer = newest.before, True

    async def _read_newer(self, session: Session) -> None:
        after, count = self._after or "", self._page_records
        page, items = await self._read(session, lambda h: _items(h.newer(after, count), session))
        self._page_records = _next_count(items)
        self._pages_behind = self._pages_behind + 1 if page.has_newer and self.view.at_end else 0
        if self._pages_behind > MAX_CATCH_UP_PAGES:
            self._forget()
            return
        for some in _slices(items):
            self.view.insert(self.view.item_count(), some)
            await asyncio.sleep(0)
        self._after, self._has_newer = page.after, page.has_newer
        if items:
            self._kept.append(_KeptPage(page.before, page.after, len(items)))
        while self._can_drop(self._kept[0].items if self._kept else 0):
            oldest = self._kept.popleft()
            self.view.remove(0, oldest.items)
            self._before = oldest.after

    def _can_drop(self, edge_index: int) -> bool:
        chars = self.view.document().characterCount()
        is_full = self.view.item_count() > MAX_KEPT_ITEMS or chars > MAX_KEPT_CHARS
        return is_full and len(self._kept) > 1 and self.view.screens_away(edge_index) > KEPT_SCREENS

    def _go_to_newest(self) -> None:
        self.view.go_to_end()
        self.view.setFocus()
        self._wake()

    def _on_copy_wanted(self, seq: int) -> None:
        async def copy_whole(session: Session) -> None:
            copy(await self._read(session, lambda history: history.text(seq)))

        if self._session:
            start(copy_whole(self._session), self)

    def _show_state(self) -> None:
        words = None if self.view.item_count() else self._empty_words()
        if words:
            self.empty_state.set_text(*words)
        self.empty_state.setVisible(bool(words))
        self.view.setVisible(not words)
        self.problem.setText(self._error or "")
        self.problem.setVisible(bool(self._error and not words))
        self.newest_button.setVisible(not self.view.at_end)

    def _empty_words(self) -> tuple[str, str] | None:
        """None while there is still something to read."""
        session = self._session
        if session is None:
            return "No session selected", "Choose a session to read its transcript."
        if session.peer:
            return "On another machine", f"Its transcript is on {session.peer}; read it there."
        if self._error:
            return "The transcript cannot be read", self._error
        if _is_readable(session) and (
            self._stamp is _NEVER_SEEN or self._has_newer or self._before
        ):
            return None
        return "Nothing here yet", "Prompts, replies and tool calls appear as they are written."


def _is_readable(session: Session) -> bool:
    return bool(session.remote or (session.path and not session.peer))


def _source(session: Session | None) -> object:
    return session and (session.session_id, session.path, session.machine)


def _page_beside(history: History, cursor: str, is_later: bool) -> Page:
    return (history.newer if is_later else history.older)(cursor, STEP_RECORDS)


def _next_count(items: Sequence[Item]) -> int:
    are_folded = items and all(item.kind in FOLDED_KINDS for item in items)
    return FOLDED_PAGE_RECORDS if are_folded else PAGE_RECORDS


def _items(page: Page, session: Session) -> tuple[Page, list[Item]]:
    """The page loses its entries, whose whole texts may be large."""
    return replace(page, entries=()), [item_of(entry, session.cwd) for entry in page.entries]


def _slices(items: Sequence[Item]) -> Iterator[list[Item]]:
    some: list[Item] = []
    for item in items:
        some.append(item)
        if sum(len(each.brief) for each in some) > MAX_SLICE_CHARS:
            yield some
            some = []
    if some:
        yield some
