"""What the lists and tables that paint their own rows share."""

from functools import lru_cache

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from agent_island.ui.theme import Tone, Type, colour, font

Index = QModelIndex | QPersistentModelIndex  # Qt passes either to a model or a delegate

_ONE_LINE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


def draw_text(
    painter: QPainter, box: QRect, text: str, kind: Type = Type.BODY, tone: Tone = Tone.DIM
) -> int:
    """One line, which is elided to fit. Returns the width that it took."""
    painter.setFont(font(kind))
    painter.setPen(colour(tone))
    return painter.drawText(box, _ONE_LINE, _elided(text, kind, box.width())).width()


@lru_cache(maxsize=1_024)
def _elided(text: str, kind: Type, width: int) -> str:
    """To measure a text takes as long as to draw it, and most rows are painted again unchanged."""
    return QFontMetrics(font(kind)).elidedText(text, Qt.TextElideMode.ElideRight, width)
