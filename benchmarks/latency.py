"""From a turn's last line to the `alarm` event of `serve`, and to the card on the screen, on S1."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, nullcontext
from pathlib import Path

from agent_island.demo.stage import skip_welcome
from agent_island.demo.writers import ClaudeSession, CodexThread
from benchmarks.figure import Figure
from benchmarks.history import history
from benchmarks.processes import ISLAND, environment, served
from benchmarks.tray_app import run_tray_app
from tests.support.instance import Served
from tests.support.places import scratch_places
from tests.support.waiting import until
from tests.support.x11 import Screen, x11_screen

TURNS = 40
FLOOD_BYTES = 10**9
FLOOD_LINE_BYTES = 5_000  # Short lines are the most work for their size
LOOK_EVERY_S = 0.002  # At the screen
PAINT_LIMIT_S = 20
UNTOUCHED_S = 6  # The start of a screen counts as input, soon after which an alarm is a banner
WHITE = b"\xff\xff\xff\0" * 20  # Pixels of the light card. Nothing else on the screen has them


def measure(scratch: Path) -> Iterator[Figure]:
    home = history(scratch)
    yield from _to_first_paint(home)
    for name, events, flood, target_s in (
        ("with file events", True, False, 0.5),
        ("polling only", False, False, 0.8),
        ("while another transcript gains 1 GB", True, True, 0.5),
    ):
        variables = environment(home)
        change = [ISLAND, "config", "set", "watch.file_events", str(events)]
        subprocess.run(change, env=variables, check=True, capture_output=True)
        writers = [CodexThread(home / ".codex").prompt(), ClaudeSession(home / ".claude").prompt()]
        flooded = CodexThread(home / ".codex").prompt()
        try:
            with served(variables) as app:
                delays = [
                    turn_delay_s(app, writers[n % 2], flooded if flood else None)
                    for n in range(TURNS)
                ]
        finally:
            for writer in (*writers, flooded):
                writer.path.unlink(missing_ok=True)
        yield Figure(f"Last line to alarm, p95, {name}", _p95(delays), "s", target_s)


def _to_first_paint(home: Path) -> Iterator[Figure]:
    """In the tray app, until the X server has the card's pixels. Its first alarm counts too."""
    writers = [CodexThread(home / ".codex").prompt(), ClaudeSession(home / ".claude").prompt()]
    command, root, turns = (sys.executable, "-m", __name__), Path(__file__).parents[1], []
    try:
        with x11_screen() as screen, _looking_at(screen) as until_card:
            app = screen.start(*command, env=environment(home), cwd=root, stdout=subprocess.PIPE)
            with app.stdout as said:
                said.readline()
                time.sleep(UNTOUCHED_S)
                for number in range(TURNS):
                    writer = writers[number % 2]
                    time.sleep(random.uniform(0.3, 0.55))  # At every phase of the polling
                    writer.finish()
                    written_at, painted_at = time.time(), until_card(True)
                    rung_at = float(said.readline())
                    turns.append((rung_at - written_at, painted_at - rung_at))
                    time.sleep(0.3)  # The card goes on to show the reply
                    writer.prompt()
                    until_card(False)
    finally:
        for writer in writers:
            writer.path.unlink(missing_ok=True)
    wholes, (engine_parts, paint_parts) = list(map(sum, turns)), zip(*turns, strict=True)
    yield Figure("Last line to the card's first paint, p95", _p95(wholes), "s", 0.3)
    yield Figure("The same, until the engine rings", _p95(engine_parts), "s")
    yield Figure("The same, from then until the paint", _p95(paint_parts), "s")
    yield Figure("Last line to the card's first paint, the first alarm", wholes[0], "s")


@contextmanager
def _looking_at(screen: Screen) -> Iterator[Callable[[bool], float]]:
    """Gives a function that waits for the card to be there, or gone, and returns the time."""
    import xcffib.xproto

    connection = xcffib.connect(screen.display)
    root = connection.setup.roots[0]
    middle_row = 0, root.height_in_pixels // 2, root.width_in_pixels, 1

    def until_card(is_there: bool) -> float:
        deadline = time.time() + PAINT_LIMIT_S
        while time.time() < deadline:
            pixmap = xcffib.xproto.ImageFormat.ZPixmap
            image = connection.core.GetImage(pixmap, root.root, *middle_row, 0xFFFFFF).reply()
            if (WHITE in image.data.buf()) == is_there:
                return time.time()
            time.sleep(LOOK_EVERY_S)
        raise TimeoutError("the card did not come, or did not go")

    try:
        yield until_card
    finally:
        connection.disconnect()


@asynccontextmanager
async def _printing_rings() -> AsyncIterator:
    """Prints a line once it is ready, and then the time of each alarm."""
    from agent_island.app import running

    def on_event(event: dict) -> None:
        if event["event"] in ("ready", "alarm"):
            print(time.time(), flush=True)

    skip_welcome(places := scratch_places())
    async with running(places) as service:
        service.on_event(on_event)
        yield service


def _p95(delays: Sequence[float]) -> float:
    return statistics.quantiles(delays, n=20)[-1]


def turn_delay_s(
    app: Served, writer: CodexThread | ClaudeSession, flooded: CodexThread | None = None
) -> float:
    with _flooding(flooded) if flooded else nullcontext():
        time.sleep(random.uniform(0.05, 0.3))  # So that turns end at every phase of the polling
        writer.finish()
        written_at = time.time()
        until(lambda: app.is_up)
    writer.prompt()
    until(lambda: not app.is_up)
    return app.named("alarm")[-1]["at"] - written_at


@contextmanager
def _flooding(thread: CodexThread) -> Iterator[None]:
    """A gigabyte for each turn, as fast as the disk takes it."""
    size = thread.path.stat().st_size
    record = thread.record("response_item", {"type": "reasoning", "text": "x" * FLOOD_LINE_BYTES})
    block = (json.dumps(record).encode() + b"\n") * 200

    def write() -> None:
        for _ in range(FLOOD_BYTES // len(block)):
            thread.append(block)

    with ThreadPoolExecutor() as pool:
        flood = pool.submit(write)
        yield
        flood.result()
    os.truncate(thread.path, size)


if __name__ == "__main__":
    run_tray_app(_printing_rings)
