"""The two clocks that the engine goes by, and the beat that all polling keeps."""

import sys
import time

_FIRST_BEAT = time.monotonic()


def next_beat(every_s: float, tick: float) -> float:
    """When next to wake, by the monotonic clock. Polls that wake together cost half as much."""
    return _FIRST_BEAT + ((tick - _FIRST_BEAT) // every_s + 1) * every_s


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
