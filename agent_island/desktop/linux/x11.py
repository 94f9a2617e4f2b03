"""Windows and idle time on X11, in the words of the X protocol and of EWMH.

This goes through libxcb, because Xlib ends the whole process when a window or the server is gone.
"""

import ctypes
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from agent_island.desktop.native import Window

MAX_PROPERTY_WORDS = 4_096

_INTERN_ATOM, _GET_PROPERTY, _SEND_EVENT, _GET_INPUT_FOCUS, _QUERY_EXTENSION = 16, 20, 25, 43, 98
_SCREEN_SAVER_QUERY_INFO = 1
_CLIENT_MESSAGE = 33
_TO_WINDOW_MANAGER = 1 << 19 | 1 << 20  # SubstructureNotify and SubstructureRedirect
_FROM_PAGER = 2  # The person asked, so focus-stealing prevention does not apply
_ALL_DESKTOPS = 0xFFFF_FFFF
_CHECKED = 1
_REPLY_HEAD_BYTES = 32


class _Part(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("size", ctypes.c_size_t))


class _Request(ctypes.Structure):
    _fields_ = (
        ("parts", ctypes.c_size_t),
        ("extension", ctypes.c_void_p),
        ("opcode", ctypes.c_uint8),
        ("has_no_reply", ctypes.c_uint8),
    )


class _Screens(ctypes.Structure):
    _fields_ = (
        ("root", ctypes.POINTER(ctypes.c_uint32)),
        ("left", ctypes.c_int),
        ("index", ctypes.c_int),
    )


@cache
def _xcb() -> ctypes.CDLL:
    xcb = ctypes.CDLL("libxcb.so.1")
    for function in (xcb.xcb_connect, xcb.xcb_get_setup, xcb.xcb_wait_for_reply):
        function.restype = ctypes.c_void_p
    xcb.xcb_setup_roots_iterator.restype = _Screens
    return xcb


class _Display:
    def __init__(self, link: ctypes.c_void_p, screen: int) -> None:
        self._link = link
        self._atoms: dict[str, int] = {}
        screens = _xcb().xcb_setup_roots_iterator(ctypes.c_void_p(_xcb().xcb_get_setup(link)))
        for _ in range(screen):
            _xcb().xcb_screen_next(ctypes.byref(screens))
        self.root: int = screens.root[0]

    def send(self, opcode: int, detail: int, body: bytes, has_reply: bool = False) -> int:
        data = struct.pack("=xBxx", detail) + body + bytes(-len(body) % 4)
        buffer = ctypes.create_string_buffer(data, len(data))
        # libxcb fills in the opcode and the length, and wants two spare parts ahead of ours.
        parts = (_Part * 3)(_Part(), _Part(), _Part(ctypes.addressof(buffer), len(data)))
        ours = ctypes.byref(parts, 2 * ctypes.sizeof(_Part))
        request = _Request(1, None, opcode, not has_reply)
        return int(_xcb().xcb_send_request(self._link, _CHECKED, ours, ctypes.byref(request)))

    def ask(self, opcode: int, detail: int, body: bytes) -> bytes | None:
        sequence = self.send(opcode, detail, body, has_reply=True)
        reply = _xcb().xcb_wait_for_reply(self._link, sequence, None)
        if not reply:
            return None
        (words,) = struct.unpack("=4xI", ctypes.string_at(reply, 8))
        data = ctypes.string_at(reply, _REPLY_HEAD_BYTES + 4 * words)
        _xcb().free(ctypes.c_void_p(reply))
        return data

    def look_up(self, opcode: int, name: str) -> bytes:
        reply = self.ask(opcode, 0, struct.pack("=Hxx", len(name)) + name.encode())
        if reply is None:
            raise ConnectionError("the X server has gone")
        return reply

    def atom(self, name: str) -> int:
        if name not in self._atoms:
            self._atoms[name] = struct.unpack_from("=I", self.look_up(_INTERN_ATOM, name), 8)[0]
        return self._atoms[name]

    def value(self, window: int, name: str) -> bytes:
        body = struct.pack("=5I", window, self.atom(name), 0, 0, MAX_PROPERTY_WORDS)
        reply = self.ask(_GET_PROPERTY, 0, body)
        if reply is None:
            return b""
        bits, count = struct.unpack_from("=xB14xI", reply)
        return reply[_REPLY_HEAD_BYTES:][: count * bits // 8]

    def numbers(self, window: int, name: str) -> list[int]:
        return list(memoryview(self.value(window, name)).cast("I"))

    def window(self, handle: int) -> Window:
        title = self.value(handle, "_NET_WM_NAME").decode(errors="replace")
        title = title or self.value(handle, "WM_NAME").decode("latin-1")
        return Window(handle, next(iter(self.numbers(handle, "_NET_WM_PID")), None), title)

    def tell_manager(self, window: int, message: str, first: int) -> None:
        event = struct.pack("=BBxx3I16x", _CLIENT_MESSAGE, 32, window, self.atom(message), first)
        self.send(_SEND_EVENT, 0, struct.pack("=II", self.root, _TO_WINDOW_MANAGER) + event)


@contextmanager
def _connected() -> Iterator[_Display]:
    screen = ctypes.c_int()
    link = ctypes.c_void_p(_xcb().xcb_connect(None, ctypes.byref(screen)))
    try:
        if _xcb().xcb_connection_has_error(link):
            raise ConnectionError("there is no X display")
        yield _Display(link, screen.value)
    finally:
        _xcb().xcb_disconnect(link)


def idle_seconds() -> float | None:
    with _connected() as display:
        present, opcode = display.look_up(_QUERY_EXTENSION, "MIT-SCREEN-SAVER")[8:10]
        root = struct.pack("=I", display.root)
        reply = display.ask(opcode, _SCREEN_SAVER_QUERY_INFO, root) if present else None
    return int(struct.unpack_from("=I", reply, 16)[0]) / 1000 if reply else None


def front_window() -> Window | None:
    with _connected() as display:
        active = display.numbers(display.root, "_NET_ACTIVE_WINDOW")
        return display.window(active[0]) if active and active[0] else None


def windows() -> list[Window]:
    with _connected() as display:
        return [display.window(each) for each in display.numbers(display.root, "_NET_CLIENT_LIST")]


def activate(handle: int) -> bool:
    with _connected() as display:
        if handle not in display.numbers(display.root, "_NET_CLIENT_LIST"):
            return False
        # Some window managers would otherwise drag the window to the workspace in view.
        for workspace in display.numbers(handle, "_NET_WM_DESKTOP"):
            if workspace != _ALL_DESKTOPS:
                display.tell_manager(display.root, "_NET_CURRENT_DESKTOP", workspace)
        display.tell_manager(handle, "_NET_ACTIVE_WINDOW", _FROM_PAGER)
        # A reply shows that the server has read the messages, so the link may close.
        return display.ask(_GET_INPUT_FOCUS, 0, b"") is not None
