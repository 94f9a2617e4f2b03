"""Calls that may block for as long as a person ignores a prompt."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def off_loop(call: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, it never keeps the app from quitting."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="secrets and push", daemon=True).start()
    return await asyncio.wrap_future(result)


def on_loop(call: Callable[[T], object]) -> Callable[[T], object]:
    """A function by which any thread has this one called on the running loop."""
    loop = asyncio.get_running_loop()
    return lambda value: loop.call_soon_threadsafe(call, value)
