"""The tray app inside a benchmark's own process, for what cannot be seen from outside."""

import gc
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from agent_island.cli.allocator import share_one_heap
from agent_island.cli.main import YOUNG_OBJECTS
from agent_island.ui.bindings import load_qt


def run_tray_app(
    start: Callable[[], AbstractAsyncContextManager], *, show_sessions: bool = False
) -> None:
    """With the process set up as the command does it."""
    gc.set_threshold(YOUNG_OBJECTS)
    share_one_heap()
    load_qt()
    from agent_island.ui.main import run

    run(start, show_sessions=show_sessions)
