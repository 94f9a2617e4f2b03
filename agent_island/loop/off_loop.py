"""Leaving the asyncio loop for a call that may block, and coming back to it."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

from agent_island.loop.clock import until_next_beat_s
from agent_island.loop.jobs import Job

T = TypeVar("T")
P = ParamSpec("P")


async def off_loop(what: str, call: Callable[[], T], limit_s: float) -> T:
    """The call's result. Raises NoAnswerError, which names `what`, once the limit has passed."""
    done = asyncio.Event()
    job = Job(what, call, on_loop(done.set))
    with suppress(TimeoutError):
        async with asyncio.timeout(limit_s):
            await done.wait()
    return job.result()


async def next_value(probe: Callable[[], T], known: T, every_s: float) -> T:
    """The first value other than `known`. The loop sleeps meanwhile, however long that takes."""
    done, cancelled = asyncio.Event(), threading.Event()

    def poll() -> T:
        while (value := probe()) == known and not cancelled.wait(until_next_beat_s(every_s)):
            pass
        return value

    job = Job("a poll", poll, on_loop(done.set))
    try:
        await done.wait()
    finally:
        cancelled.set()
    return job.result()


def on_loop(call: Callable[P, object]) -> Callable[P, None]:
    """A function by which any thread has this one called on the running loop."""
    loop = asyncio.get_running_loop()

    def schedule(*arguments: P.args, **keywords: P.kwargs) -> None:
        with suppress(RuntimeError):  # The loop has closed
            loop.call_soon_threadsafe(lambda: call(*arguments, **keywords))

    return schedule
