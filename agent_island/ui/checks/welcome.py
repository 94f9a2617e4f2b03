"""The first start: what was found, and the few choices that most people want to make."""

from collections import Counter

from PySide6.QtCore import Signal
from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from agent_island.clients.registry import CLIENTS
from agent_island.core import wording
from agent_island.core.durations import DAY_S
from agent_island.core.roster import listed
from agent_island.ui.checks.hook_offer import HookOffer
from agent_island.ui.intents import Intents
from agent_island.ui.marks import Mark, StateMark
from agent_island.ui.settings import pages
from agent_island.ui.settings.answers_row import add_answers_row
from agent_island.ui.settings.form import Form
from agent_island.ui.tasks import start
from agent_island.ui.theme import GRID, Tone, Type
from agent_island.ui.widgets import STRETCH, Label, button, caption, column, row, scrolling
from agent_island.ui.window import AppWindow

NO_CLIENT = "No coding agent has run here yet. One is noticed as soon as it starts."
NONE_YET = "No session yet. It will appear with its first prompt."


class WelcomeWindow(AppWindow):
    finished = Signal()

    def __init__(self, intents: Intents) -> None:
        super().__init__(intents, "Welcome to Agent Island")
        self._promise = Label(tone=Tone.DIM, wrap=True)
        self._found: dict[str, tuple[QWidget, StateMark, Label]] = {}
        self._none = Label(NO_CLIENT, tone=Tone.DIM, wrap=True)
        self.form, self.offer = Form(intents, margin=0), HookOffer(intents)
        add_answers_row(self.form)
        pages.add_finished_style(self.form)
        pages.add_login_switch(self.form, "So that you never have to remember it.")
        self.form.add(
            "Sessions on another machine",
            "Over SSH, or in a container. Nothing is installed there.",
            button("Add…", intents.remotes_wanted.emit),
        )
        buttons = row(
            button("Test the alarm", intents.test_alarm_wanted.emit, "quiet"),
            button("Check set-up", intents.checks_wanted.emit, "flat"),
            STRETCH,
            button("Done", self.close, "primary"),
            margin=(8, 4),
        )
        page = QWidget()
        page.setLayout(
            column(
                column(Label("Agent Island is watching", Type.FIGURE), self._promise, gap=1),
                column(caption("Found"), *map(self._client, CLIENTS), self._none, gap=3),
                self.offer,
                column(caption("Make it yours"), self.form, gap=3),
                STRETCH,
                gap=5,
                margin=(8, 6),
            )
        )
        self.setLayout(column(scrolling(page), buttons, gap=0))
        self.setMinimumWidth(130 * GRID)
        self.resize_to_fit(155 * GRID, 170 * GRID)
        self.bind("Esc", self.close)
        self.setFocus()

    def refresh(self) -> None:
        snapshot, service = self.intents.snapshot, self.intents.service
        where = "stays in the tray, and " if service.has_tray else ""
        self._promise.setText(f"It {where}rings when a session needs you.")
        recent = listed(snapshot.sessions.values(), service.clock.wall() - DAY_S, all_tiers=False)
        counts = Counter(session.client for session in recent)
        installed = service.installed_clients() | counts.keys()
        self._none.setVisible(snapshot.ready and not installed)
        for client_id, (line, mark, text) in self._found.items():
            line.setVisible(client_id in installed)
            if count := counts[client_id]:
                mark.set_mark(Mark.DONE, "Found")
                text.setText(f"{wording.counted(count, 'session')} in the last day")
            else:
                text.setText(NONE_YET if snapshot.ready else "Looking…")
        self.form.load()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            start(self.offer.look(), self)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.finished.emit()

    def _client(self, client_id: str) -> QWidget:
        mark, text = StateMark(Mark.IDLE, "Not found yet"), Label("", Type.SMALL, Tone.DIM)
        line, name = QWidget(), Label(CLIENTS[client_id].name, Type.STRONG)
        line.setLayout(row(mark, column(name, text, gap=0), gap=3))
        self._found[client_id] = line, mark, text
        return line
