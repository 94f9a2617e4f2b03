"""The field for a reply, a reason, or an answer in the person's own words."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

from agent_island.ui.keys import Key, has_ctrl, key_of
from agent_island.ui.theme import GRID

MAX_LINES = 5  # Then it scrolls
PADDING_PX = 22
MIN_WIDTH = 30 * GRID


class Field(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.setProperty("role", "answer")
        self.setAccessibleDescription(Key.WRITE.label)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(0)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def show_text(self, text: str, invitation: str) -> None:
        self.setAccessibleName(invitation)
        self.setPlaceholderText(f"{invitation}…  {Key.WRITE.label}")
        if text != self.toPlainText():
            self.blockSignals(True)
            self.setPlainText(text)
            self.moveCursor(QTextCursor.MoveOperation.End)
            self.blockSignals(False)

    def sizeHint(self) -> QSize:
        lines = min(max(round(self.document().size().height()), 1), MAX_LINES)
        return QSize(MIN_WIDTH, lines * self.fontMetrics().lineSpacing() + PADDING_PX)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Only a Ctrl shortcut that the field does not use goes on to the window."""
        if event.key() == Qt.Key.Key_Escape:
            self.window().setFocus()
        elif key_of(event) in (Key.SEND, Key.DENY):
            event.setAccepted(event.isAutoRepeat())
        else:
            super().keyPressEvent(event)
            if event.isAutoRepeat() or not has_ctrl(event):
                event.accept()
