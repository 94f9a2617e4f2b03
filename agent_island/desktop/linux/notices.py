"""Notifications, and each desktop's switch that holds them back."""

import os
from collections.abc import Callable

from agent_island.desktop import programs
from agent_island.desktop.linux import bus
from agent_island.desktop.native import failing_as
from agent_island.version import APP_NAME, APP_TITLE

_NAME = "org.freedesktop.Notifications"
_SERVER = (_NAME, "/org/freedesktop/Notifications")
_USUAL_TIME = -1  # The server decides how long a notification shows


def capabilities() -> list[str]:
    limit_s = programs.RUN_LIMIT_S
    return list(bus.call(*_SERVER, f"{_NAME}.GetCapabilities", start=True, limit_s=limit_s))


def notify(title: str, body: str) -> None:
    if "body-markup" in capabilities():
        import html  # Its table of entities takes half a MiB

        body = html.escape(body, quote=False)
    hints = {"desktop-entry": ("s", APP_NAME)}
    notice: tuple[object, ...] = (APP_TITLE, 0, APP_NAME, title, body, [], hints, _USUAL_TIME)
    # GNOME removes an app's notifications when their sender leaves the bus.
    method = f"{_NAME}.Notify", "susssasa{sv}i"
    bus.call(*_SERVER, *method, *notice, stay=True, limit_s=programs.RUN_LIMIT_S)


def _switched_off(desktop: str, schema: str, key: str) -> bool | None:
    if desktop not in os.environ.get("XDG_CURRENT_DESKTOP", ""):
        return None
    return programs.run(["gsettings", "get", schema, key]).strip() == "false"


@failing_as(None)
def _gnome_do_not_disturb() -> object:
    return _switched_off("GNOME", "org.gnome.desktop.notifications", "show-banners")


@failing_as(None)
def _cinnamon_do_not_disturb() -> object:
    return _switched_off("Cinnamon", "org.cinnamon.desktop.notifications", "display-notifications")


@failing_as(None)
def _plasma_do_not_disturb() -> object:
    return bus.read(*_SERVER, f"{_NAME}.Inhibited")


@failing_as(None)
def _dunst_do_not_disturb() -> object:
    return bus.read(*_SERVER, "org.dunstproject.cmd0.paused")


@failing_as(None)
def _xfce_do_not_disturb() -> object:
    setting = ("xfce4-notifyd", "/do-not-disturb")
    service = "org.xfce.Xfconf"
    return bus.call(service, "/org/xfce/Xfconf", f"{service}.GetProperty", "ss", *setting)[1]


@failing_as(None)
def _swaync_do_not_disturb() -> object:
    service = "org.erikreider.swaync.cc"
    return bus.call(service, "/org/erikreider/swaync/cc", f"{service}.GetDnd")


_SWITCHES: tuple[Callable[[], object], ...] = (
    _gnome_do_not_disturb,
    _cinnamon_do_not_disturb,
    _plasma_do_not_disturb,
    _dunst_do_not_disturb,
    _swaync_do_not_disturb,
    _xfce_do_not_disturb,
)


def do_not_disturb() -> bool | None:
    answers = (switch() for switch in _SWITCHES)
    return next((answer for answer in answers if isinstance(answer, bool)), None)
