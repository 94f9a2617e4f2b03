"""The button that copies the box of code under the pointer."""

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtGui import QMouseEvent, QTextBlock

from agent_island.ui.rendering.parts import Decor
from agent_island.ui.rendering.view import RenderedView
from agent_island.ui.rendering.writing import DECOR, OPENS_BOX, SOURCE
from agent_island.ui.theme import GRID
from agent_island.ui.widgets import button, copy


class CodeCopying(QObject):
    def __init__(self, view: RenderedView) -> None:
        super().__init__(view)
        self._view, self._source = view, ""
        self.button = button("Copy", self._copy, scale="small")
        self.button.setAccessibleName("Copy this code")
        self.button.setParent(view.viewport())
        self.button.hide()
        view.viewport().installEventFilter(self)
        view.verticalScrollBar().valueChanged.connect(self.button.hide)
        view.textChanged.connect(self.button.hide)

    def source_at(self, point: QPoint) -> str:
        """Empty if there is no code."""
        first = self._box_at(point)
        return first.blockFormat().stringProperty(SOURCE) if first else ""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() is QEvent.Type.MouseMove:
            self._follow(event.position().toPoint())
        elif event.type() is QEvent.Type.Leave:
            self.button.hide()
        return False

    def _follow(self, point: QPoint) -> None:
        first, source = self._box_at(point), self.source_at(point)
        if first and source and (source != self._source or self.button.isHidden()):
            self.button.setText("Copy")
            self._place(max(round(self._view.box_of(first).top()) - GRID, 0))
        self._source = source
        self.button.setVisible(bool(source))

    def _place(self, top: int) -> None:
        self.button.adjustSize()
        self.button.move(self._view.viewport().width() - self.button.width() - 2 * GRID, top)

    def _box_at(self, point: QPoint) -> QTextBlock | None:
        block = self._view.cursorForPosition(point).block()
        while block.isValid() and block.blockFormat().intProperty(DECOR) == Decor.CODE:
            if block.blockFormat().boolProperty(OPENS_BOX):
                return block
            block = block.previous()
        return None

    def _copy(self) -> None:
        copy(self._source)
        self.button.setText("Copied")
        self._place(self.button.y())
