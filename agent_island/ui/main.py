"""Runs Qt and asyncio as one loop, until the service is told to stop."""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, closing

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from agent_island.core.errors import IslandError
from agent_island.desktop import system
from agent_island.service.service import Service, StopCause
from agent_island.store.resources import resource
from agent_island.ui import lost_display, theme
from agent_island.ui.error_reports import ErrorReports
from agent_island.ui.event_loop import EventLoop
from agent_island.ui.preflight import usable_platform
from agent_island.ui.shell import Shell
from agent_island.version import APP_NAME, APP_TITLE

# Qt gives up the GIL in many calls, and by default waits 5 ms for it each time a watcher is busy.
SWITCH_INTERVAL_S = 0.0005

Start = Callable[[], AbstractAsyncContextManager[Service]]


class Application(QApplication):
    quit_wanted = Signal()

    def event(self, event: QEvent) -> bool:
        """Qt's own way to quit, as at log-out, would stop the loop before the clean-up."""
        if event.type() != QEvent.Type.Quit:
            return super().event(event)
        self.quit_wanted.emit()
        return True


def run(start: Start, *, show_sessions: bool = False) -> None:
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    system.current().prepare_app()
    if platform := usable_platform():
        lost_display.log_when_lost()
    app = Application([APP_NAME, *(("-platform", platform) if platform else ())])
    app.setApplicationName(APP_TITLE)
    app.setDesktopFileName(APP_NAME)
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    app.setQuitOnLastWindowClosed(False)
    app.setQuitLockEnabled(False)
    theme.follow_system(app)
    gc.freeze()  # A full collection would otherwise walk all of Qt's bindings, and stall the UI
    loop = EventLoop(app)
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(_show(app, loop, start, show_sessions))
    if loop.left_by_qt.done():
        raise IslandError("the connection to the display is lost, so the app has ended")


async def _show(app: Application, loop: EventLoop, start: Start, show_sessions: bool) -> None:
    async with start() as service:
        app.quit_wanted.connect(service.quit)
        loop.left_by_qt.add_done_callback(lambda _: service.end(StopCause.UNWANTED))
        _stop_on_signals(service.quit)
        with closing(ErrorReports(service.log_dir)), closing(Shell(service)) as shell:
            shell.begin(show_sessions=show_sessions)
            await service.until_ended()


def _stop_on_signals(stop: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        else:
            loop.add_signal_handler(number, stop)
