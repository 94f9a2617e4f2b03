"""50 live sessions and 500 subagents, all writing, with the Sessions window open."""

import asyncio
import json
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

from agent_island.demo.writers import ClaudeSession
from benchmarks.figure import Figure
from benchmarks.processes import environment
from benchmarks.tray_app import run_tray_app
from tests.support.instance import Events
from tests.support.places import scratch_places
from tests.support.x11 import x11_screen

SESSIONS, SUBAGENTS_EACH = 50, 10
SECONDS = 30
WRITE_EVERY_S = 2.0  # For each subagent
TURN_S = 10.0  # For each session, half of which it waits
TICK_S = 0.005
WARM_UP_S = 3.0


def measure(scratch: Path) -> Iterator[Figure]:
    with x11_screen() as screen:
        variables = environment(scratch / "crowd") | {"DISPLAY": screen.env["DISPLAY"]}
        command = [sys.executable, "-m", __name__, "watch"]
        found = json.loads(
            subprocess.check_output(command, env=variables, cwd=Path(__file__).parents[1])
        )
    assert found["finished"] > SESSIONS
    name = f"{SESSIONS} sessions and {SESSIONS * SUBAGENTS_EACH} subagents writing"
    yield Figure(f"{name}: alarms missed or doubled", found["wrong"], "", 0)
    yield Figure(f"{name}: longest stall of the UI", found["stall_s"] * 1_000, "ms", 80)


def _write() -> None:
    """Prints the id of each session whose turn it finishes."""
    home, chance = scratch_places().claude_home, random.Random(1)
    sessions = [
        ClaudeSession(home, f"/home/user/p{n}").prompt().status("busy") for n in range(SESSIONS)
    ]
    children = [one.spawn().prompt() for one in sessions for _ in range(SUBAGENTS_EACH)]
    steps = []
    for writers, period_s in ((sessions, TURN_S / 2), (children, WRITE_EVERY_S)):
        for writer in writers:
            first_s = chance.uniform(0, period_s)
            steps += [(first_s + n * period_s, n, writer) for n in range(int(SECONDS / period_s))]
    print(flush=True)
    sys.stdin.readline()
    began = time.monotonic()
    for at_s, number, writer in sorted(steps, key=lambda step: step[0]):
        time.sleep(max(began + at_s - time.monotonic(), 0))
        if "agentId" in writer.fields:
            writer.tokens += 500
            writer.result(writer.call(command="make"), "x" * 2_000)
        elif number % 2:
            writer.status("busy").prompt()
        else:
            print(writer.finish().status("idle").id)
    print(flush=True)
    sys.stdin.readline()  # The sessions are live for as long as this process is


@asynccontextmanager
async def _watched(writer: subprocess.Popen) -> AsyncIterator:
    from agent_island.app import running

    async with running(scratch_places()) as service:
        events = Events()
        service.engine.on_event(lambda event: event["event"] == "waiting" and events.add(event))
        task = asyncio.create_task(_time_the_loop(service, writer, events))
        yield service
        await task


async def _time_the_loop(service, writer: subprocess.Popen, events: Events) -> None:
    await service.ready()
    await asyncio.sleep(WARM_UP_S)
    print(file=writer.stdin, flush=True)
    reading = asyncio.create_task(
        asyncio.to_thread(lambda: list(iter(writer.stdout.readline, "\n")))
    )
    stall_s = 0.0
    while not reading.done():
        before = time.monotonic()
        await asyncio.sleep(TICK_S)
        stall_s = max(stall_s, time.monotonic() - before - TICK_S)
    await asyncio.sleep(WARM_UP_S)
    finished = Counter(line.strip() for line in reading.result())
    rung = Counter(session_id for session_id, _ in events.waits())
    wrong = (finished - rung).total() + (rung - finished).total()
    print(json.dumps({"finished": finished.total(), "wrong": wrong, "stall_s": stall_s}))
    service.stopped.set()


def _watch() -> None:
    command = [sys.executable, "-m", "benchmarks.crowd", "write"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as writer:
        writer.stdout.readline()
        run_tray_app(lambda: _watched(writer), show_sessions=True)


if __name__ == "__main__":
    {"watch": _watch, "write": _write}[sys.argv[1]]()
