"""Which screens the alarm shows on."""

from PySide6.QtGui import QGuiApplication, QScreen

ALL = "all"
PRIMARY = "primary"


def chosen_screens(setting: str) -> list[QScreen]:
    """The primary screen stands in for one that is not plugged in."""
    screens = QGuiApplication.screens()
    if setting == ALL:
        return screens
    return [screen for screen in screens if screen.name() == setting] or screens[:1]
