"""The small window that tells the person something, or asks them to confirm."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget
from shiboken6 import isValid

from agent_island.core.outcome import Outcome
from agent_island.ui.lifetime import keep_alive, present, retire
from agent_island.ui.theme import GRID, Type
from agent_island.ui.widgets import STRETCH, Label, button, code_box, column, copy, restyle, row
from agent_island.ui.words import sentence


class Notice(QDialog):
    """A message that blocks nothing, with a command to copy if there is one."""

    def __init__(
        self, title: str, message: str, command: str | None = None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent.window() if parent and isValid(parent) else None)
        self.setWindowTitle("Agent Island")
        self.setAccessibleName(title)
        self.setFixedWidth(120 * GRID)
        self.message = Label(sentence(message), wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body = column(Label(title, Type.TITLE, wrap=True), self.message, gap=3)
        self._close = button("Close", self.reject, "primary")
        self._close.setDefault(True)
        self.buttons = row(STRETCH, self._close)
        self.setLayout(column(self.body, self.buttons, gap=5, margin=6))
        if command:
            self.body.addWidget(code_box(command, "Command", lines=3))
            self.offer("Copy command", lambda: copy(command), otherwise="Close")

    def offer(self, text: str, action: Callable[[], object], otherwise: str = "Cancel") -> None:
        """Add the main button, which also closes the notice."""
        self._close.setText(otherwise)
        restyle(self._close, "role", "quiet")
        main = button(text, self.accept, "primary")
        self.buttons.addWidget(main)
        for each in (self._close, main):
            each.setAutoDefault(True)  # Enter presses the one that has the keyboard
        main.setDefault(True)
        main.setFocus()
        self.accepted.connect(action)

    def present(self, *, take_keyboard: bool = True) -> None:
        keep_alive(self)
        self.finished.connect(self._forget)
        self.resize(self.width(), self.heightForWidth(self.width()))
        if take_keyboard:
            present(self)
        else:
            self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
            self.show()

    def _forget(self) -> None:
        retire(self)


def report(outcome: Outcome, title: str, parent: QWidget | None = None) -> None:
    """Say why an action was not done, and offer the command that does it by hand."""
    if not outcome.done:
        Notice(title, outcome.message, outcome.command, parent).present()
