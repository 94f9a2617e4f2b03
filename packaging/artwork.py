"""The icons and the installer's picture, all drawn from `resources/icon.svg`."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from agent_island.store.resources import resource

ICO_SIZES = (16, 20, 24, 32, 40, 48, 64, 256)
NIGHT = "#14161a"


def draw(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    *smaller, largest = map(_icon, ICO_SIZES)
    largest.save(folder / "icon.ico", sizes=[(n, n) for n in ICO_SIZES], append_images=smaller)
    # Apple's icons fill 824 of 1024 pixels, and our tile fills 232 of 256.
    _centred(_icon(910), (1024, 1024), "#00000000").save(folder / "icon.icns")
    # Twice the size that NSIS asks for, so that it stays sharp on a scaled screen.
    _centred(_icon(240), (328, 628), NIGHT).convert("RGB").save(folder / "welcome.bmp")


def _icon(pixels: int) -> Image.Image:
    image = QImage(pixels, pixels, QImage.Format.Format_RGBA8888)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(resource("icon.svg"))).render(painter)
    return Image.frombytes("RGBA", (pixels, pixels), bytes(image.constBits()))


def _centred(icon: Image.Image, size: tuple[int, int], background: str) -> Image.Image:
    picture = Image.new("RGBA", size, background)
    picture.alpha_composite(icon, ((size[0] - icon.width) // 2, (size[1] - icon.height) // 2))
    return picture
