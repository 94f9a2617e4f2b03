"""How the C library hands out memory, for a process that runs all day."""

import sys

M_ARENA_MAX = -8  # From glibc's malloc.h


def share_one_heap() -> None:
    """Call it before any thread starts.

    glibc gives each thread a heap of its own, and each keeps what its thread has freed. That spares
    threads from waiting for each other, which ours do anyway, for Python's lock.
    """
    if sys.platform == "linux":
        import ctypes

        if set_option := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has none
            set_option(M_ARENA_MAX, 1)
