"""What was found on this machine: the checks of `doctor`, for "Check set-up"."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from agent_island.core import wording
from agent_island.core.outcome import Check
from agent_island.ui.checks.hook_offer import HookOffer
from agent_island.ui.intents import Intents
from agent_island.ui.marks import Mark, StateMark
from agent_island.ui.tasks import start
from agent_island.ui.theme import GRID, Tone, Type
from agent_island.ui.widgets import STRETCH, Label, button, column, line, row, scrolling
from agent_island.ui.window import AppWindow
from agent_island.ui.words import quoted, sentence

_VERDICTS = {
    False: (Mark.WARNING, "Needs attention"),
    True: (Mark.DONE, "Good"),
    None: (Mark.IDLE, "Note"),
}


class ChecksWindow(AppWindow):
    finished = Signal()

    def __init__(self, intents: Intents) -> None:
        super().__init__(intents, "Agent Island set-up")
        self.found = Label(tone=Tone.DIM, wrap=True)
        top = column(Label("Set-up", Type.FIGURE), self.found, gap=1)
        self.offer = HookOffer(intents)
        self.offer.applied.connect(lambda: start(self._check(), self))
        self.list = scrolling(Label("Checking…", tone=Tone.DIM))
        done = button("Done", self.close, "primary")
        buttons = row(
            button("Test alarm", intents.test_alarm_wanted.emit),
            button("Sessions", intents.sessions_wanted.emit, "quiet"),
            button("Settings", intents.settings_wanted.emit, "quiet"),
            STRETCH,
            done,
        )
        checks = column(line(), self.list, line(), gap=0)
        parts = column(top, self.offer, checks, buttons, gap=4, margin=6)
        parts.setStretchFactor(checks, 1)
        self.setLayout(parts)
        self.resize_to_fit(165 * GRID, 160 * GRID)
        self.bind("Esc", self.close)
        self.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            start(self.offer.look(), self)
            start(self._check(), self)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.finished.emit()

    async def _check(self) -> None:
        checks = await self.intents.service.checks()
        faults = sum(check.ok is False for check in checks)
        self.found.setText(
            f"{wording.counted(faults, 'thing')} to fix." if faults else "All is well."
        )
        self.list.setWidget(_table(sorted(checks, key=lambda check: check.ok is not False)))


def _table(checks: list[Check]) -> QWidget:
    table, top = QWidget(), Qt.AlignmentFlag.AlignTop
    grid = QGridLayout(table)
    grid.setContentsMargins(0, 3 * GRID, 2 * GRID, 3 * GRID)
    grid.setSpacing(3 * GRID)
    grid.setColumnStretch(2, 1)
    for number, check in enumerate(checks):
        name, detail = (
            Label(check.name, Type.STRONG),
            Label(quoted(check.detail), tone=Tone.DIM, wrap=True),
        )
        name.setMaximumWidth(45 * GRID)
        texts = [detail, *([Label(sentence(check.remedy), wrap=True)] if check.remedy else [])]
        for label in texts:
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        grid.addWidget(StateMark(*_VERDICTS[check.ok]), number, 0, top)
        grid.addWidget(name, number, 1, top)
        grid.addLayout(column(*texts, gap=1), number, 2)
    grid.setRowStretch(len(checks), 1)
    return table
