"""What the lists and tables that paint their own rows share."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QPainter

from agent_island.ui.theme import Tone, Type, colour, font

Index = QModelIndex | QPersistentModelIndex  # Qt passes either to a model or a delegate

_ONE_LINE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


def draw_text(
    painter: QPainter, box: QRect, text: str, kind: Type = Type.BODY, tone: Tone = Tone.DIM
) -> int:
    """One line, which is elided to fit. Returns the width that it took."""
    painter.setFont(font(kind))
    painter.setPen(colour(tone))
    metrics = painter.fontMetrics()
    fitted = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, _ONE_LINE, fitted)
    return metrics.horizontalAdvance(fitted)
