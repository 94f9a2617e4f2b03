"""The sidebar's search through all the transcripts, and the line that says how far it has got."""

import asyncio
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QProgressBar, QWidget

from agent_island.core.page import Hit
from agent_island.core.session import Session
from agent_island.service.service import Service
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import Label, button, column, row
from agent_island.ui.words import sentence

TYPING_MS, GATHER_MS = 350, 80
MIN_CHARS = 3  # Of Latin letters. One Chinese character is a word
MAX_MATCHES = 200


class SearchStatus(QWidget):
    changed = Signal()

    def __init__(self, service: Service) -> None:
        super().__init__()
        self._service, self.typed = service, ""
        self.matches: list[tuple[Session, Hit]] = []
        self._task: asyncio.Task[None] | None = None
        self.all_tiers = QCheckBox("Subagents, automation")
        self.all_tiers.toggled.connect(self._start)
        self.state = Label(kind=Type.SMALL, tone=Tone.DIM, wrap=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("How far the search has got")
        self._stop = button("Stop", partial(self.stop, "Stopped"), "flat", "small")
        self._running = QWidget()
        self._running.setLayout(row(self._bar, self._stop))
        self.setLayout(column(self.all_tiers, self._running, self.state, gap=1, margin=(5, 1)))
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._typing.timeout.connect(self._start)
        self._gathering = QTimer(self, singleShot=True, interval=GATHER_MS)
        self._gathering.timeout.connect(self.changed)
        self.hide()

    @property
    def is_under_way(self) -> bool:
        return bool(self._task) or self._typing.isActive()

    def search(self, typed: str) -> None:
        if typed.strip() == self.typed:
            return
        self.stop("")
        self.typed, self.matches = typed.strip(), []
        self.setVisible(is_enough := len(self.typed.encode(errors="replace")) >= MIN_CHARS)
        if is_enough:
            self._typing.start()

    def stop(self, state: str) -> None:
        self._typing.stop()
        if self._task:
            self._task.cancel()
        self._end(state)

    def _start(self) -> None:
        self.stop("")
        self.matches = []
        self._bar.setValue(0)
        self._running.show()
        self._task = start(self._run(), on_error=lambda message: self._end(sentence(message)))

    async def _run(self) -> None:
        searched = await self._service.lookups.search(
            self.typed,
            MAX_MATCHES,
            self._on_match,
            lambda done: self._bar.setValue(round(100 * done)),
            all_tiers=self.all_tiers.isChecked(),
        )
        notes = [f"These are the newest {MAX_MATCHES}."] if searched.has_more else []
        notes += [] if self.matches else ["No transcript holds that."]
        self._end(" ".join([*notes, *map(sentence, searched.problems[:1])]))

    def _on_match(self, session: Session, hit: Hit) -> None:
        self.matches.append((session, hit))
        if not self._gathering.isActive():
            self._gathering.start()

    def _end(self, state: str) -> None:
        self._task = None
        self._running.hide()
        self.state.setText(state)
        self.state.setVisible(bool(state))
        self._gathering.start()
