"""Windows and idle time on X11, in the words of the X protocol and of EWMH.

This goes through libxcb, because Xlib ends the whole process when a window or the server is gone.
Every call blocks for as long as the server hangs, so callers set the time limit. xcffib is slow to
import, and so is not loaded with this module.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from agent_island.desktop.native import Window

MAX_PROPERTY_WORDS = 4_096

_FROM_PAGER = 2  # The person asked, so focus-stealing prevention does not apply
_ALL_DESKTOPS = 0xFFFF_FFFF
_SCREEN_SAVER = "MIT-SCREEN-SAVER"  # The extension that counts the idle time


class _Display:
    def __init__(self, connection: Any) -> None:
        self._connection, self._core = connection, connection.core
        self._atoms: dict[str, int] = {}
        self.root: int = connection.setup.roots[connection.pref_screen].root

    def idle_seconds(self) -> float | None:
        from xcffib import screensaver

        if not self._core.QueryExtension(len(_SCREEN_SAVER), _SCREEN_SAVER).reply().present:
            return None
        info = self._connection(screensaver.key).QueryInfo(self.root).reply()
        return int(info.ms_since_user_input) / 1000

    def numbers(self, window: int, name: str) -> list[int]:
        return list(memoryview(self._property(window, name)).cast("I"))

    def window(self, handle: int) -> Window:
        title = self._property(handle, "_NET_WM_NAME").decode(errors="replace")
        title = title or self._property(handle, "WM_NAME").decode("latin-1")
        return Window(handle, next(iter(self.numbers(handle, "_NET_WM_PID")), None), title)

    def tell_manager(self, window: int, message: str, value: int) -> None:
        """Returns once the server has the message, so that the connection may close."""
        from xcffib.xproto import ClientMessageData, ClientMessageEvent, EventMask

        data = ClientMessageData.synthetic([value, 0, 0, 0, 0], "=5I")
        event = ClientMessageEvent.synthetic(32, window, self._atom(message), data)
        to_manager = EventMask.SubstructureNotify | EventMask.SubstructureRedirect
        self._core.SendEventChecked(False, self.root, to_manager, event.pack()).check()

    def _atom(self, name: str) -> int:
        if name not in self._atoms:
            self._atoms[name] = self._core.InternAtom(False, len(name), name).reply().atom
        return self._atoms[name]

    def _property(self, window: int, name: str) -> bytes:
        """Empty if it is not set, or if the window has closed."""
        from xcffib import Error
        from xcffib.xproto import GetPropertyType

        atom, kind = self._atom(name), GetPropertyType.Any
        try:
            reply = self._core.GetProperty(False, window, atom, kind, 0, MAX_PROPERTY_WORDS).reply()
        except Error:
            return b""
        return bytes(reply.value.buf())


def load_library() -> Any:
    # A connection knows only those parts of the protocol that were imported before it was made.
    import xcffib.screensaver
    import xcffib.xproto

    return xcffib


@contextmanager
def _connected() -> Iterator[_Display]:
    if not os.environ.get("DISPLAY"):
        raise ConnectionError("there is no X display")
    xcffib = load_library()
    try:
        connection = xcffib.connect()
    except xcffib.ConnectionException as error:
        raise ConnectionError("there is no X display") from error
    try:
        yield _Display(connection)
    except xcffib.ConnectionException as error:
        raise ConnectionError("the X server has gone") from error
    finally:
        connection.disconnect()


def idle_seconds() -> float | None:
    with _connected() as display:
        return display.idle_seconds()


def front_window() -> Window | None:
    with _connected() as display:
        active = display.numbers(display.root, "_NET_ACTIVE_WINDOW")
        return display.window(active[0]) if active and active[0] else None


def windows() -> list[Window]:
    with _connected() as display:
        return [display.window(each) for each in display.numbers(display.root, "_NET_CLIENT_LIST")]


def activate(handle: int) -> bool:
    """False if the window has closed."""
    with _connected() as display:
        if handle not in display.numbers(display.root, "_NET_CLIENT_LIST"):
            return False
        # Some window managers would otherwise drag the window to the workspace in view.
        for workspace in display.numbers(handle, "_NET_WM_DESKTOP"):
            if workspace != _ALL_DESKTOPS:
                display.tell_manager(display.root, "_NET_CURRENT_DESKTOP", workspace)
        display.tell_manager(handle, "_NET_ACTIVE_WINDOW", _FROM_PAGER)
        return True
