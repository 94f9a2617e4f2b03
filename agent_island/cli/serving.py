"""The engine with no windows, printing its events."""

import asyncio
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress

from agent_island.cli.event_lines import EventLines
from agent_island.cli.output import emit, warn
from agent_island.core.wire import Json
from agent_island.service.service import Service

MAX_UNPRINTED_EVENTS = 20_000
LAST_PRINT_WAIT_S = 1.0

Start = Callable[[], AbstractAsyncContextManager[Service]]


def serve(start: Start, *, as_json: bool) -> None:
    asyncio.run(_serve(start, emit if as_json else EventLines().print))


async def _serve(start: Start, print_event: Callable[[Json], None]) -> None:
    loop = asyncio.get_running_loop()
    async with start() as service:

        def stop(*_: object) -> None:
            with suppress(RuntimeError):  # The loop has closed
                loop.call_soon_threadsafe(service.stopped.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            if sys.platform == "win32":
                signal.signal(number, stop)
            else:
                loop.add_signal_handler(number, stop)
        printer = _Printer(print_event, stop)
        service.engine.subscribe(printer.put)
        service.engine.on_problem(warn)
        await service.stopped.wait()
    printer.finish()


class _Printer:
    """It prints on a thread of its own, so that a reader who stops reading stops nothing else."""

    def __init__(self, print_event: Callable[[Json], None], on_closed: Callable[[], None]) -> None:
        self._print, self._on_closed = print_event, on_closed
        self._events: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="print", daemon=True)
        self._thread.start()

    def put(self, event: Json) -> None:
        if self._events.qsize() < MAX_UNPRINTED_EVENTS:
            self._events.put(event)

    def finish(self) -> None:
        self._events.put(None)
        self._thread.join(LAST_PRINT_WAIT_S)
        if self._thread.is_alive():
            os._exit(0)  # All is cleaned up, and Python would wait to flush the blocked stream

    def _run(self) -> None:
        while event := self._events.get():
            try:
                self._print(event)
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                self._on_closed()
