"""The alarm and the UI, while the Sessions window searches and adds up all of S10."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

from agent_island.demo.writers import ClaudeSession
from benchmarks.figure import Figure
from benchmarks.history import history
from benchmarks.processes import environment
from benchmarks.tray_app import run_tray_app
from tests.support.places import scratch_places
from tests.support.x11 import x11_screen

TURNS = 20
TICK_S = 0.005
PHRASES = "the cache returns no naïve answer", "naïve module"


def measure(scratch: Path, scale: int = 10) -> Iterator[Figure]:
    with x11_screen() as screen:
        variables = environment(history(scratch, scale)) | {"DISPLAY": screen.env["DISPLAY"]}
        command, root = [sys.executable, "-m", __name__], Path(__file__).parents[1]
        found = json.loads(subprocess.check_output(command, env=variables, cwd=root))
    for what, (p95_s, stall_s) in found.items():
        yield Figure(f"During {what}: last line to alarm, p95", p95_s, "s", 0.4)
        yield Figure(f"During {what}: longest stall of the UI", 1_000 * stall_s, "ms", 100)


@asynccontextmanager
async def _watched() -> AsyncIterator:
    from agent_island.app import running

    async with running(scratch_places()) as service:
        task = asyncio.create_task(_time_both(service))
        yield service
        await task


async def _time_both(service) -> None:
    from PySide6.QtWidgets import QApplication

    from agent_island.ui.sessions.window import SessionsWindow

    writer = ClaudeSession(scratch_places().claude_home).prompt()
    try:
        await service.set_setting("alarm.sound", False)
        await service.set_setting("alarm.style", "banner")
        await service.ready()
        await _turns(service, writer, lambda turn: None, 2)  # The first banner loads its modules
        (window,) = (w for w in QApplication.topLevelWidgets() if isinstance(w, SessionsWindow))

        def search(turn: int) -> None:
            if not window.sidebar.searching.is_under_way:
                window.sidebar.filter.setText(PHRASES[window.sidebar.filter.text() == PHRASES[0]])

        def add_up(turn: int) -> None:
            if not turn or window.usage.total.isVisible():
                (scratch_places().state_dir / "usage-cache.db").unlink(missing_ok=True)
                window.sidebar.usage_wanted.emit()
                window.usage.period.setCurrentIndex(window.usage.period.count() - 1)
                window.usage.period.activated.emit(0)

        found = {"a search": await _turns(service, writer, search, TURNS)}
        window.sidebar.filter.clear()
        print(json.dumps(found | {"usage": await _turns(service, writer, add_up, TURNS)}))
    finally:
        writer.path.unlink()
        service.stopped.set()


async def _turns(service, writer, keep_busy: Callable[[int], None], count: int) -> list[float]:
    delays, stalls = [], [0.0]

    async def until(condition: Callable[[], object]) -> None:
        while not condition():
            before = time.monotonic()
            await asyncio.sleep(TICK_S)
            stalls.append(time.monotonic() - before - TICK_S)

    rung_at: list[float] = []
    stop = service.on_event(lambda event: event["event"] == "alarm" and rung_at.append(time.time()))
    for turn in range(count):
        asyncio.get_running_loop().call_soon(keep_busy, turn)
        await until(lambda end=time.monotonic() + 0.4: time.monotonic() > end)
        writer.finish()
        written_at = time.time()
        await until(lambda: service.snapshot.alarm)
        delays.append(rung_at[-1] - written_at)
        writer.prompt()
        await until(lambda: not service.snapshot.alarm)
    stop()
    return [statistics.quantiles(delays, n=20)[-1], max(stalls)]


if __name__ == "__main__":
    run_tray_app(_watched, show_sessions=True)
