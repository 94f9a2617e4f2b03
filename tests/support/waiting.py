"""Waiting on a condition."""

import asyncio
import time

PATIENCE_S = 15.0
LOOK_S = 0.01


def until(condition, seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(LOOK_S)
    return value


async def eventually(condition, seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(LOOK_S)
    return value
