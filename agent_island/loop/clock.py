"""The two clocks that the engine goes by, and the beat that all polling keeps."""

import itertools
import sys
import threading
import time

# Polls cost least when one follows close upon another. Far apart, each finds the processor's caches
# cold; at the same instant, they hand Python's lock back and forth. So each thread has a slot.
SLOT_S, SLOTS = 0.001, 16

_STARTED_AT, _slots = time.monotonic(), itertools.cycle(range(SLOTS))


class _OwnBeat(threading.local):
    def __init__(self) -> None:
        self.first_beat = _STARTED_AT + next(_slots) * SLOT_S


_own = _OwnBeat()


def next_beat(every_s: float, tick: float) -> float:
    """When this thread should next wake, by the monotonic clock."""
    first = _own.first_beat
    return first + ((tick - first) // every_s + 1) * every_s


def until_next_beat_s(every_s: float) -> float:
    tick = time.monotonic()
    return next_beat(every_s, tick) - tick


class Clock:
    def wall(self) -> float:
        return time.time()

    def steady(self) -> float:
        """Seconds that never jump, and that go on while the machine sleeps."""
        if sys.platform == "linux":
            seconds = time.clock_gettime(time.CLOCK_BOOTTIME)
        elif sys.platform == "darwin":
            seconds = time.clock_gettime(time.CLOCK_MONOTONIC)
        else:
            seconds = time.monotonic()
        return seconds

    def minute_of_day(self) -> int:
        local = time.localtime(self.wall())
        return local.tm_hour * 60 + local.tm_min
