"""The tray's picture. Its shape alone tells the state, because macOS shows it in one colour."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPainterPath, QPixmap, QTransform
from PySide6.QtSvg import QSvgRenderer

from agent_island.store.resources import resource
from agent_island.ui.marks import Mark, paint_mark
from agent_island.ui.theme import MARK_SIZE, Tone, Type, colour, font

SIZES_PX = (16, 22, 32, 44, 64)
MAX_COUNT = 9
_TILE = QRectF(0, 0, MARK_SIZE, MARK_SIZE)


@dataclass(frozen=True, slots=True)
class Face:
    waiting: int = 0
    tone: Tone = Tone.ACCENT  # Of the most pressing wait
    working: bool = False
    snoozed: bool = False
    warned: bool = False


def tray_icon(face: Face, *, template: bool) -> QIcon:
    """A panel may be light or dark whatever the scheme, so the icon gets a tile of its own.

    A `template`, which macOS colours by itself, needs none.
    """
    icon = QIcon()
    for size in SIZES_PX:
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(size / MARK_SIZE, size / MARK_SIZE)
            painter.setPen(Qt.PenStyle.NoPen)
            _paint_face(painter, face, template)
            if face.warned:
                _paint_warning(painter, template)
        icon.addPixmap(pixmap)
    icon.setIsMask(template)
    return icon


def _paint_face(painter: QPainter, face: Face, template: bool) -> None:
    calling = face.waiting and not face.snoozed
    if calling or not template:
        painter.setBrush(_ink(face.tone if calling else Tone.CARD))
        painter.drawRoundedRect(_TILE, 3.5, 3.5)
    if calling:
        room = QRectF(1.5, 2, 8, 9) if face.warned else QRectF(2, 3, 12, 10)
        _cut(painter, _number(face.waiting, room), template)
    elif face.snoozed:
        room = QRectF(1.5, 4, 6.5, 8) if face.waiting else QRectF(3, 3, 10, 10)
        painter.fillPath(_fitted(_moon(), room), _ink(Tone.TEXT))
        if face.waiting:
            room = QRectF(8.5, 0.8, 6, 4.6) if face.warned else QRectF(8.5, 4, 6, 8)
            painter.fillPath(_number(face.waiting, room), _ink(face.tone))
    else:
        room = _TILE if template else _TILE.adjusted(1, 1, -1, -1)
        _mark(_ink(Tone.TEXT).name(), lit=face.working).render(painter, room)


def _paint_warning(painter: QPainter, template: bool) -> None:
    gap = QPainterPath()
    gap.addPolygon([QPointF(11.5, 5.4), QPointF(18, 16.5), QPointF(5, 16.5)])
    _cut(painter, gap.intersected(_rounded_tile()), template)
    painter.translate(7, 7)
    painter.scale(9 / MARK_SIZE, 9 / MARK_SIZE)
    paint_mark(painter, _TILE, Mark.WARNING, _ink(Tone.WARNING).name())


def _cut(painter: QPainter, shape: QPainterPath, template: bool) -> None:
    if template:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
    painter.fillPath(shape, _ink(Tone.WINDOW))
    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)


def _rounded_tile() -> QPainterPath:
    tile = QPainterPath()
    tile.addRoundedRect(_TILE, 2, 2)
    return tile


def _ink(tone: Tone) -> QColor:
    return colour(tone, dark=True)


def _number(count: int, room: QRectF) -> QPainterPath:
    digits, bold = QPainterPath(), QFont(font(Type.HEADLINE))
    digits.addText(0, 0, bold, str(count) if count <= MAX_COUNT else f"{MAX_COUNT}+")
    return _fitted(digits, room)


def _moon() -> QPainterPath:
    disc = QPainterPath()
    disc.addEllipse(0, 0, 100, 100)
    return disc.subtracted(disc.translated(38, -28))


def _fitted(shape: QPainterPath, room: QRectF) -> QPainterPath:
    box = shape.boundingRect()
    scale = min(room.width() / (box.width() or 1), room.height() / (box.height() or 1))
    scaled = QTransform.fromScale(scale, scale).map(shape)
    return scaled.translated(room.center() - scaled.boundingRect().center())


@cache
def _mark(ink: str, *, lit: bool) -> QSvgRenderer:
    light = f'fill="{_ink(Tone.WORKING).name() if lit else "none"}"'
    drawing = resource("mark.svg").read_text(encoding="utf-8")
    return QSvgRenderer(drawing.replace("currentColor", ink).replace('id="light"', light).encode())
