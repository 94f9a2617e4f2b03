"""Colours, type and spacing. Nothing else in the app names a colour or a font size.

A change of scheme sets the application's palette and style sheet, which repaints every widget.
Whatever keeps a colour, such as a document or a pixmap, renews it on `QEvent.PaletteChange`.
"""

from enum import Enum, StrEnum
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from agent_island.core.options import Scheme
from agent_island.store.resources import resource

GRID = 4
RADIUS = 8
ALARM_RADIUS = 20
MARK_SIZE = 16
FOCUS_PX = 2
SMALLEST_BODY_PX = 13


class Tone(StrEnum):
    WINDOW = "window"
    SIDEBAR = "sidebar"
    CARD = "card"
    LINE = "line"
    TEXT = "text"
    DIM = "dim"
    ACCENT = "accent"  # Your turn, success, and the main button
    WARNING = "warning"  # Also a session that needs input
    ERROR = "error"
    WORKING = "working"


_DARK_AND_LIGHT = {
    Tone.WINDOW: ("#14161a", "#ffffff"),
    Tone.SIDEBAR: ("#1a1d22", "#f5f6f8"),
    Tone.CARD: ("#22262d", "#eceef2"),
    Tone.LINE: ("#2f343d", "#dde1e7"),
    Tone.TEXT: ("#e9ebef", "#1a1d22"),
    Tone.DIM: ("#9aa2af", "#5d6675"),
    Tone.ACCENT: ("#3ecfb2", "#0b7f6b"),
    Tone.WARNING: ("#f5b545", "#9a6200"),
    Tone.ERROR: ("#f2706b", "#c2342e"),
    Tone.WORKING: ("#6aa8ff", "#1f66d1"),
}
_SHADE = "#07080a"


class Type(Enum):
    """A size as a multiple of the body text, and a weight."""

    BODY = 1.0, QFont.Weight.Normal
    STRONG = 1.0, QFont.Weight.Medium
    SMALL = 0.92, QFont.Weight.Normal
    CAPTION = 0.85, QFont.Weight.DemiBold  # Shown in capitals
    HINT = 0.84, QFont.Weight.Normal  # A button's key
    CODE = 0.95, QFont.Weight.Normal
    LARGE = 1.15, QFont.Weight.Normal
    TITLE = 1.38, QFont.Weight.DemiBold
    FIGURE = 1.7, QFont.Weight.DemiBold
    HEADLINE = 2.3, QFont.Weight.Bold


_QT_SCHEMES = {
    Scheme.SYSTEM: Qt.ColorScheme.Unknown,
    Scheme.LIGHT: Qt.ColorScheme.Light,
    Scheme.DARK: Qt.ColorScheme.Dark,
}
_in_force = {"dark": False}
_chosen = {"scheme": Scheme.SYSTEM}


def is_dark() -> bool:
    return _in_force["dark"]


def colour(tone: Tone, opacity: float = 1.0, *, dark: bool | None = None) -> QColor:
    """The tone in the scheme in force, unless another is asked for."""
    on_dark, on_light = _DARK_AND_LIGHT[tone]
    found = QColor(on_dark if (is_dark() if dark is None else dark) else on_light)
    found.setAlphaF(opacity)
    return found


def shade(opacity: float) -> QColor:
    """The dark of backdrops and shadows, in either scheme."""
    found = QColor(_SHADE)
    found.setAlphaF(opacity)
    return found


@cache
def font(kind: Type) -> QFont:
    system = QGuiApplication.font()
    fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    found = QFont(fixed if kind is Type.CODE else system)
    scale, weight = kind.value
    found.setPixelSize(round(max(_size_px(system), SMALLEST_BODY_PX) * scale))
    found.setWeight(weight)
    if kind is Type.CAPTION:
        found.setCapitalization(QFont.Capitalization.AllUppercase)
        found.setLetterSpacing(QFont.SpacingType.PercentageSpacing, 104)
    return found


def _size_px(of: QFont) -> int:
    """`QFontInfo` tells this too, but loads the font, which takes 2 MiB before any text shows."""
    if of.pixelSize() > 0:
        return of.pixelSize()
    return round(of.pointSizeF() * QGuiApplication.primaryScreen().logicalDotsPerInchY() / 72)


def follow_system(app: QApplication) -> None:
    app.setStyle("Fusion")
    app.styleHints().colorSchemeChanged.connect(lambda _: apply(app, dark=_wants_dark()))
    apply(app, dark=_wants_dark())


def choose(scheme: Scheme) -> None:
    """The person's choice, which outranks the system's."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if scheme is not _chosen["scheme"]:
        _chosen["scheme"] = scheme
        app.styleHints().setColorScheme(_QT_SCHEMES[scheme])  # For title bars and native menus
        apply(app, dark=_wants_dark())


def _wants_dark() -> bool:
    if _chosen["scheme"] is Scheme.SYSTEM:
        return QGuiApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark
    return _chosen["scheme"] is Scheme.DARK


def apply(app: QApplication, *, dark: bool) -> None:
    _in_force["dark"] = dark
    app.setFont(font(Type.BODY))
    app.setPalette(_palette())
    app.setStyleSheet(_style_sheet())


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(colour(Tone.CARD), colour(Tone.WINDOW))
    inks = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for tone, roles in {
        Tone.WINDOW: (role.Base, role.HighlightedText),
        Tone.SIDEBAR: (role.AlternateBase,),
        Tone.CARD: (role.ToolTipBase,),
        Tone.TEXT: inks,
        Tone.DIM: (role.PlaceholderText,),
        Tone.ACCENT: (role.Highlight, role.Accent, role.Link),
    }.items():
        for each in roles:
            palette.setColor(each, colour(tone))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour(Tone.DIM, 0.8))
    return palette


def _style_sheet() -> str:
    values = {tone.value: colour(tone).name() for tone in Tone}
    for tone in (Tone.ACCENT, Tone.WARNING, Tone.ERROR, Tone.DIM):
        values[f"{tone}_wash"] = colour(tone, 0.09).name(QColor.NameFormat.HexArgb)
        values[f"{tone}_edge"] = colour(tone, 0.4).name(QColor.NameFormat.HexArgb)
    sheet = Template(resource("style.qss").read_text(encoding="utf-8")).substitute(
        values,
        accent_hover=colour(Tone.ACCENT).lighter(110).name(),
        radius=f"{RADIUS}px",
        tick=resource("tick-dark.svg" if is_dark() else "tick-light.svg").as_posix(),
        chevron=resource("chevron.svg").as_posix(),
    )
    return sheet + "".join(f'QLabel[tone="{tone}"] {{ color: {values[tone]}; }}' for tone in Tone)
