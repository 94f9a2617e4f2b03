"""Running coroutines from Qt's slots."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from agent_island.core.errors import IslandError
from agent_island.ui.lifetime import when_destroyed
from agent_island.ui.notice import Notice

FAILED = "That did not work"

_running: set[asyncio.Task[None]] = set()  # The loop holds its tasks only weakly


def start(
    work: Coroutine[Any, Any, object],
    parent: QWidget | None = None,
    on_error: Callable[[str], object] | None = None,
) -> asyncio.Task[None]:
    """Run a coroutine from a slot. An IslandError goes to `on_error`, or else to a notice."""

    async def guarded() -> None:
        try:
            await work
        except IslandError as error:
            if on_error:
                on_error(str(error))
            else:
                Notice(FAILED, str(error), parent=parent).present()

    def on_done(task: asyncio.Task[None]) -> None:
        _running.discard(task)
        work.close()  # It never began if the task was cancelled at once
        if not task.cancelled() and (error := task.exception()):
            name = getattr(work, "__qualname__", "of a window")
            context = {"message": f"The task {name} failed", "exception": error}
            task.get_loop().call_exception_handler(context)

    task = asyncio.ensure_future(guarded())
    _running.add(task)
    task.add_done_callback(on_done)
    return task


class OneTask:
    """The place for a widget's one task at a time, which ends when the widget is deleted."""

    def __init__(self, owner: QObject) -> None:
        self._task: asyncio.Task[None] | None = None
        when_destroyed(owner, self.cancel)

    @property
    def is_running(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(
        self, work: Coroutine[Any, Any, object], on_error: Callable[[str], object] | None = None
    ) -> None:
        self.cancel()
        self._task = start(work, on_error=on_error)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()
            self._task = None
