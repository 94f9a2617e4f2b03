"""Waiting for a change on disk without waking the loop, or hanging it along with a drive."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


async def next_value(probe: Callable[[], T], known: T, every_s: float) -> T:
    """The first value other than `known`. The probe runs on a thread that never delays an exit."""
    found: Future[T] = Future()
    over = threading.Event()

    def poll() -> None:
        with suppress(InvalidStateError):  # Nobody waits any more
            try:
                while (value := probe()) == known:
                    if over.wait(every_s):
                        return
            except Exception as error:
                found.set_exception(error)
            else:
                found.set_result(value)

    threading.Thread(target=poll, name="poll", daemon=True).start()
    try:
        return await asyncio.wrap_future(found)
    finally:
        over.set()
