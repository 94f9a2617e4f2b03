"""The asyncio loop that Qt runs."""

from asyncio import Future, Handle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import qasync
import shiboken6
from PySide6.QtCore import QCoreApplication


class EventLoop(qasync.QEventLoop):  # type: ignore[misc]
    """From Python 3.15, asyncio passes each socket's `context`, which qasync 0.28 does not take.

    It is left out, since nothing in the app uses context variables.
    """

    def __init__(self, app: QCoreApplication) -> None:
        super().__init__(app)
        # asyncio looks up host names in this pool. qasync's own would start ten threads at once.
        self.set_default_executor(ThreadPoolExecutor())
        self.left_by_qt: Future[None] = self.create_future()
        self._is_stopping = False

    def run_forever(self) -> None:
        """Once its X server has gone, Qt leaves the loop after each pass. The clean-up needs it."""
        self._is_stopping = False
        super().run_forever()
        while not self._is_stopping:
            if not self.left_by_qt.done():
                self.left_by_qt.set_result(None)
            super().run_forever()

    def stop(self) -> None:
        self._is_stopping = True
        super().stop()

    def _add_reader(
        self, fd: int, callback: Callable[..., object], *args: object, context: object = None
    ) -> None:
        super()._add_reader(fd, callback, *args)

    def _add_writer(
        self, fd: int, callback: Callable[..., object], *args: object, context: object = None
    ) -> None:
        super()._add_writer(fd, callback, *args)

    def _add_callback(self, handle: Handle, delay: float = 0) -> Handle:
        """Qt may deliver a thread's call after the loop has closed."""
        if not self.is_closed():
            super()._add_callback(handle, delay)
        return handle

    def close(self) -> None:
        """qasync leaves its timers running, and Qt crashes if another thread then frees them."""
        was_open = not self.is_closed()
        super().close()
        if was_open:
            shiboken6.delete(self._timer)
