"""Another process's console. Only a process with none of its own, as the tray app, can join it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from agent_island.desktop.native import failing_as
from agent_island.desktop.windows.win32 import call, text_from

_lock = threading.Lock()


@contextmanager
def _attached(pid: int) -> Iterator[None]:
    with _lock:
        if not call("AttachConsole", pid):
            raise OSError("the console cannot be joined")
        try:
            yield
        finally:
            call("FreeConsole")


@failing_as(None)
def title_of(pid: int) -> str:
    with _attached(pid):
        return text_from("GetConsoleTitleW")


@failing_as(False)
def ring(pid: int) -> bool:
    """Windows Terminal marks the tab in which a bell rings."""
    with _attached(pid):
        screen = os.open("CONOUT$", os.O_RDWR)
        try:
            return os.write(screen, b"\a") == 1
        finally:
            os.close(screen)
