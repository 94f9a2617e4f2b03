"""The left of the Sessions window: filter and search, sessions, rate limits and commands."""

import time

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit, QListView, QMenu

from agent_island.core.phrase import MAX_PHRASE_CHARS, Phrase
from agent_island.core.session import Session
from agent_island.ui import menus, words
from agent_island.ui.intents import Intents
from agent_island.ui.sessions.earlier import EarlierSessions
from agent_island.ui.sessions.list_view import SessionList
from agent_island.ui.sessions.meters import Meters
from agent_island.ui.sessions.rows import MAX_DEPTH, match_rows, sidebar_rows
from agent_island.ui.sessions.searching import SearchStatus
from agent_island.ui.theme import GRID, Tone, Type
from agent_island.ui.widgets import STRETCH, EmptyState, Label, button, column, line, row

SEARCH_KEYS = "Ctrl+K"
LOOK_AT_END_MS = 200


class Sidebar(QFrame):
    choice_changed = Signal()
    usage_wanted = Signal()

    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setMinimumWidth(60 * GRID)
        self.keeps_a_selection = True  # False while the Usage view is shown
        self._intents = intents
        self._unfolded: set[str] = set()
        self._last_id = ""
        keys = QKeySequence(SEARCH_KEYS).toString(QKeySequence.SequenceFormat.NativeText)
        self.filter = QLineEdit(placeholderText=f"Filter, or search all  {keys}")
        self.filter.setMaxLength(MAX_PHRASE_CHARS)
        self.filter.setAccessibleName("Filter sessions, or search all transcripts")
        self.filter.textChanged.connect(self._on_typed)
        self.filter.installEventFilter(self)
        self.searching = SearchStatus(intents.service)
        self.earlier = EarlierSessions(intents.service, self)
        self.list = SessionList("Sessions")
        self.list.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.empty, self.meters = EmptyState(), Meters()
        self._note = Label(kind=Type.SMALL, tone=Tone.WARNING, wrap=True)
        self._note.setContentsMargins(5 * GRID, GRID, 5 * GRID, GRID)
        self.more = menus.menu_button("Menu", lambda menu: menus.add_commands(menu, intents))
        commands = row(
            button("Usage", self.usage_wanted.emit, "flat"),
            button("Warden", intents.warden_wanted.emit, "flat"),
            button("Settings", intents.settings_wanted.emit, "flat"),
            STRETCH,
            self.more,
            gap=0,
            margin=(2, 2),
        )
        top = row(self.filter)
        top.setContentsMargins(3 * GRID, 3 * GRID, 3 * GRID, GRID)
        self.list.viewport().setLayout(column(self.empty))
        parts = column(top, self.searching, self.list, line(), self.meters, self._note, gap=0)
        parts.addLayout(commands)
        self.setLayout(parts)

        self._look_at_end = QTimer(self, singleShot=True, interval=LOOK_AT_END_MS)
        self._look_at_end.timeout.connect(self._load_if_at_end)
        self.list.verticalScrollBar().valueChanged.connect(self._load_if_at_end)
        self.list.customContextMenuRequested.connect(self._on_context_menu)
        self.list.selectionModel().selectionChanged.connect(self._on_chosen)
        self.list.fold_wanted.connect(self._fold)
        self.list.entered_session.connect(lambda session: intents.open_any(session, self))
        self.searching.changed.connect(self.refresh)
        self.earlier.changed.connect(self.refresh)

    def refresh(self, *, is_asked_for: bool = False) -> None:
        snapshot, typed = self._intents.snapshot, self.filter.text().strip()
        self._unfolded = {key for key in self._unfolded if key in snapshot.sessions}
        rows = sidebar_rows(snapshot, self._unfolded, typed, self.earlier.sessions.values())
        matches = self.searching.matches
        rows += match_rows(
            [(snapshot.sessions.get(one.session_id, one), at) for one, at in matches]
        )
        self.list.show_rows(rows, is_asked_for=is_asked_for)
        self.empty.setVisible(not (self.list.rows.rows or self.searching.is_under_way))
        if typed:
            self.empty.set_text("No match", "Try a title, a folder, or words that were said.")
        else:
            self.empty.set_text("", "Sessions are listed here, those that need you first.")
        if self.keeps_a_selection and not (typed or self.list.selectionModel().hasSelection()):
            is_there = self.list.rows.index_of(self._last_id).isValid()
            self.list.choose(self._last_id if is_there else self.list.rows.first_key())
        if not self._look_at_end.isActive():
            self._look_at_end.start()
        self.show_times()

    def show_times(self) -> None:
        """Renew what changes with the clock alone."""
        snapshot, now = self._intents.snapshot, time.time()
        self.list.viewport().update()
        self.meters.show_limits(snapshot.limits, now)
        until = snapshot.snoozed_until
        self._note.setText(words.snoozed(until, now) if until else self.earlier.problem or "")
        self._note.setVisible(bool(self._note.text()))
        self.choice_changed.emit()

    def reveal(self, session_id: str) -> None:
        sessions = self._intents.snapshot.sessions
        session = sessions.get(session_id)
        for _ in range(MAX_DEPTH):
            if not (session and session.parent_id):
                break
            self._unfolded.add(session.parent_id)
            session = sessions.get(session.parent_id)
        self.filter.clear()
        self.refresh(is_asked_for=True)
        self.list.choose(session_id)

    def reveal_any(self, session: Session) -> None:
        """Like `reveal`, for a session that may be too old to be listed yet."""
        self.earlier.sessions.setdefault(session.session_id, session)
        self.reveal(session.session_id)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if event.key() == Qt.Key.Key_Escape:
            self.filter.clear()
        leaves = event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Down, Qt.Key.Key_Return)
        if leaves:
            self.list.setFocus(Qt.FocusReason.TabFocusReason)
            if not self.list.selectionModel().hasSelection():
                self.list.choose(self.list.rows.first_key())
        return leaves

    def hideEvent(self, event: QHideEvent) -> None:
        """Earlier sessions are read again at the next showing, when there may be more."""
        self._look_at_end.stop()
        if not event.spontaneous():
            self.earlier.forget()
        if self.searching.is_under_way:
            self.searching.stop("Stopped")

    def _on_typed(self, typed: str) -> None:
        self.list.painter.pattern = Phrase(typed).pattern if typed.strip() else None
        self.searching.search(typed)
        self.refresh(is_asked_for=True)
        self.list.scrollToTop()
        if not typed:
            self.list.scrollTo(self.list.currentIndex())

    def _on_chosen(self) -> None:
        self._last_id = next((one.session_id for one in self.list.chosen()), self._last_id)
        self.choice_changed.emit()

    def _load_if_at_end(self) -> None:
        bar = self.list.verticalScrollBar()
        is_near = bar.maximum() - bar.value() < self.list.height()
        if is_near and self.isVisible() and not self.filter.text():
            self.earlier.load_more()

    def _fold(self, session_id: str, unfolded: bool) -> None:
        (self._unfolded.add if unfolded else self._unfolded.discard)(session_id)
        self.refresh(is_asked_for=True)

    def _on_context_menu(self, point: QPoint) -> None:
        index = self.list.indexAt(point)
        if row := self.list.rows.row_at(index if index.isValid() else self.list.currentIndex()):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menus.add(menu, "Open session", lambda: self._intents.open_any(row.session, self))
            menus.add_session_commands(menu, self._intents, row.session)
            menu.popup(self.list.viewport().mapToGlobal(point))
