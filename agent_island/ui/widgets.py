"""The small parts that every window is made of. All of them show text as plain text."""

import re
from collections.abc import Callable
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QGuiApplication, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from agent_island.ui.theme import GRID, Tone, Type, font

STRETCH = None
_UNBROKEN = re.compile(r"[^\s/-]{32}(?=\S)")

Item = QWidget | QLayout | int | None  # A number is a gap, in grid steps
Role = Literal["plain", "primary", "quiet", "flat", "danger"]
Scale = Literal["small", "normal", "keyed"]
Box = TypeVar("Box", bound=QBoxLayout)


def tooltip(text: str) -> str:
    """Tooltips guess at rich text, so outside text has to be given to them as escaped HTML."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f"<p style='white-space: pre-wrap'>{escaped}</p>" if text else ""


def literal(text: str) -> str:
    """For menus, buttons and tabs, where an ampersand marks a shortcut and a tab a column."""
    return text.replace("&", "&&").replace("\t", " ")


def restyle(widget: QWidget, name: str, value: str) -> None:
    """Change a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


class Label(QLabel):
    """One line that is elided to fit, with the whole as its tooltip; or wrapped lines."""

    def __init__(
        self,
        text: str = "",
        kind: Type = Type.BODY,
        tone: Tone = Tone.TEXT,
        *,
        wrap: bool = False,
        whole: bool = False,
    ) -> None:
        """A `whole` label is never elided, so its neighbours give way."""
        super().__init__()
        self._is_whole = whole
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setText(text)
        self.setFont(font(kind))
        self.setProperty("tone", tone.value)

    def setText(self, text: str, /) -> None:
        # A label wraps only between words, and would clip a long hash.
        super().setText(_UNBROKEN.sub("\\g<0>\u200b", text) if self.wordWrap() else text)

    def set_tone(self, tone: Tone) -> None:
        restyle(self, "tone", tone.value)

    def minimumSizeHint(self) -> QSize:
        hint = super().minimumSizeHint()
        return hint if self._is_whole else QSize(min(hint.width(), 6 * GRID), hint.height())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._is_cut() and not self.toolTip():
            QToolTip.showText(event.globalPos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._is_cut():
            super().paintEvent(event)
            return
        box = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, box.width())
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), text)

    def _is_cut(self) -> bool:
        return not self.wordWrap() and self.sizeHint().width() > self.width()


def caption(text: str = "") -> Label:
    return Label(text, Type.CAPTION, Tone.DIM)


def chip(text: str = "", tone: Tone = Tone.DIM) -> Label:
    label = Label(text, Type.SMALL, tone, whole=True)
    label.setProperty("role", "chip")
    label.setIndent(0)
    return label


def button(
    text: str,
    on_click: Callable[[], object] | None = None,
    role: Role = "plain",
    scale: Scale = "normal",
) -> QPushButton:
    return as_button(QPushButton(), text, on_click, role, scale)


def as_button(
    made: QPushButton, text: str, on_click: Callable[[], object] | None, role: Role, scale: Scale
) -> QPushButton:
    made.setText(literal(text))
    made.setProperty("role", role)
    made.setProperty("scale", scale)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(False)
    if on_click:
        made.clicked.connect(lambda: on_click())  # noqa: PLW0108 - Qt would pass `checked`
    return made


def panel(
    role: Literal["sidebar", "strip", "card", "accent", "warning", "error"], layout: QLayout
) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(layout)
    return frame


def line() -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "line")
    frame.setFixedHeight(1)
    return frame


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def row(*items: Item, gap: int = 2, margin: int | tuple[int, int] = 0) -> QHBoxLayout:
    """Gaps and margins are in grid steps; a pair of margins is across, then down."""
    return _filled(QHBoxLayout(), items, gap, margin)


def column(*items: Item, gap: int = 2, margin: int | tuple[int, int] = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, gap, margin)


def _filled(box: Box, items: tuple[Item, ...], gap: int, margin: int | tuple[int, int]) -> Box:
    across, down = margin if isinstance(margin, tuple) else (margin, margin)
    box.setContentsMargins(across * GRID, down * GRID, across * GRID, down * GRID)
    box.setSpacing(gap * GRID)
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item * GRID)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


class EmptyState(QWidget):
    """Stands in for an empty list, and says what would fill it."""

    def __init__(self, title: str = "", hint: str = "") -> None:
        super().__init__()
        self.title = Label(title, Type.LARGE, wrap=True)
        self.hint = Label(hint, Type.BODY, Tone.DIM, wrap=True)
        for label in (self.title, self.hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(STRETCH, self.title, self.hint, STRETCH, margin=6))

    def set_text(self, title: str, hint: str) -> None:
        self.title.setText(title)
        self.hint.setText(hint)


def copy(text: str) -> bool:
    clipboard = QGuiApplication.clipboard()
    clipboard.setText(text)
    return clipboard.text() == text


def code_box(text: str, name: str, *, lines: int) -> QPlainTextEdit:
    box = QPlainTextEdit()
    box.setPlainText(text)
    box.setReadOnly(True)
    box.setAccessibleName(name)
    box.setFont(font(Type.CODE))
    box.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    box.setFixedHeight(lines * box.fontMetrics().lineSpacing() + 6 * GRID)
    return box
