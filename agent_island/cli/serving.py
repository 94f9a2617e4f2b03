"""The engine with no windows, printing its events."""

import asyncio
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial

from agent_island.cli.event_lines import EventLines
from agent_island.cli.output import emit, warn
from agent_island.core.errors import IslandError
from agent_island.core.wire import Json
from agent_island.loop.off_loop import on_loop
from agent_island.service.service import Service, StopCause

MAX_BACKLOG = 500_000  # Events that wait to be printed, while the output is being read
MAX_STALLED_BACKLOG = 20_000  # The same, once nothing has been read for STALLED_S
STALLED_S = 10.0
LAST_PRINT_WAIT_S = 2.0  # For each line

Start = Callable[[], AbstractAsyncContextManager[Service]]


def serve(start: Start, *, as_json: bool) -> None:
    """Raises IslandError if its output fails."""
    events, problems = Printer(), Printer()
    try:
        asyncio.run(_serve(start, emit if as_json else EventLines().print, events, problems))
    finally:
        finished = [events.finish(), problems.finish()]
    if not all(finished):
        os._exit(0)  # All is cleaned up, and Python would wait to flush the blocked stream
    if events.failure:
        raise events.failure


async def _serve(
    start: Start, print_event: Callable[[Json], None], events: "Printer", problems: "Printer"
) -> None:
    loop = asyncio.get_running_loop()
    async with start() as service:
        stop = on_loop(service.quit)
        events.on_failure = on_loop(partial(service.end, StopCause.UNWANTED))
        for number in (signal.SIGINT, signal.SIGTERM):
            if sys.platform == "win32":
                signal.signal(number, lambda *_: stop())
            else:
                loop.add_signal_handler(number, stop)

        def on_event(event: Json) -> None:
            if not events.put(partial(print_event, event)):
                text = "events were dropped, because the output was not read; read it, or restart"
                service.set_problem("output", text)

        def on_problem(text: str) -> None:
            problems.put(partial(warn, text))

        service.on_event(on_event)
        service.on_problem(on_problem)
        for text in service.snapshot.problems:
            on_problem(text)
        await service.until_ended()


class Printer:
    """It prints on a thread of its own, so that a reader who stops reading stops nothing else."""

    def __init__(self) -> None:
        self.failure: IslandError | OSError | None = None
        self.on_failure: Callable[[], object] = lambda: None
        self._backlog: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._printing_since: float | None = None
        self._thread = threading.Thread(target=self._run, name="print", daemon=True)
        self._thread.start()

    def put(self, print_line: Callable[[], None]) -> bool:
        """False if it is dropped."""
        limit = MAX_STALLED_BACKLOG if self._blocked_s() > STALLED_S else MAX_BACKLOG
        if has_room := self._backlog.qsize() < limit:
            self._backlog.put(print_line)
        return has_room

    def finish(self) -> bool:
        """Print the rest, for as long as it is read. False if the reader has stopped."""
        self._backlog.put(None)
        while self._thread.is_alive() and (left_s := LAST_PRINT_WAIT_S - self._blocked_s()) > 0:
            self._thread.join(left_s)
        return not self._thread.is_alive()

    def _blocked_s(self) -> float:
        since = self._printing_since
        return 0.0 if since is None else time.monotonic() - since

    def _run(self) -> None:
        try:
            while print_line := self._backlog.get():
                self._printing_since = time.monotonic()
                print_line()
                self._printing_since = None
        except (IslandError, OSError) as error:
            self.failure, self._printing_since = error, None
            self.on_failure()
