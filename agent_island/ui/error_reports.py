"""An error that nothing caught is logged and shown, and the app carries on."""

import asyncio
import logging
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from agent_island.store.logs import what_failed
from agent_island.ui import words
from agent_island.ui.notice import Notice

MAX_SHOWN_ERRORS = 5

log = logging.getLogger(__name__)


class ErrorReports(QObject):
    _happened = Signal(str, str)

    def __init__(self, log_dir: Path) -> None:
        super().__init__()
        self._log_dir = log_dir
        self._shown: set[str] = set()
        self._loop = asyncio.get_running_loop()
        self._former = sys.excepthook, threading.excepthook, self._loop.get_exception_handler()
        # Queued, because the error may come from another thread, or from the middle of a paint.
        self._happened.connect(self._show, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = lambda kind, error, trace: self._record(error)
        threading.excepthook = lambda details: self._record(details.exc_value)
        self._loop.set_exception_handler(self._on_loop_error)

    def close(self) -> None:
        sys.excepthook, threading.excepthook, handler = self._former
        self._loop.set_exception_handler(handler)

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        self._record(context.get("exception"), what_failed(context))

    def _record(self, error: BaseException | None, what: str = "An error was not caught") -> None:
        log.error("%s", what, exc_info=error)
        if error is None:
            return
        # An error's own text may quote a transcript, so only its kind and place are shown.
        place = ""
        for frame, line in traceback.walk_tb(error.__traceback__):
            place = f" in {Path(frame.f_code.co_filename).name}, line {line}"
        self._happened.emit(what, f"{type(error).__name__}{place}")

    def _show(self, what: str, error: str) -> None:
        if error in self._shown or len(self._shown) >= MAX_SHOWN_ERRORS:
            return
        self._shown.add(error)
        folder = words.short_path(str(self._log_dir))
        message = f"{what}: {error}. The app carries on, and its log is in {folder}"
        Notice("Something went wrong", message).present(take_keyboard=False)
