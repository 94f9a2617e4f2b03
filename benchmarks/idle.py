"""What `serve` and the tray app cost while they wait, and while three sessions work."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from agent_island.demo.stage import skip_welcome
from agent_island.demo.writers import ClaudeSession, CodexThread
from agent_island.store.places import Places
from agent_island.transcripts.sweeps import RAREST_SWEEP_S
from benchmarks.figure import Figure
from benchmarks.history import history
from benchmarks.open_sessions import open_sessions
from benchmarks.processes import ISLAND, cpu_share, environment, resident_mib, served
from tests.support.waiting import until
from tests.support.x11 import x11_screen

SETTLE_S = 5
IDLE_S = RAREST_SWEEP_S  # So that it holds at least one sweep of every file
BUSY_S = 30
OPEN_SESSIONS = {50: 0.3, 500: 1.0}  # Each count with its target


def measure(scratch: Path) -> Iterator[Figure]:
    small, large = history(scratch), history(scratch, 10)
    with ExitStack() as stack:
        pids = {
            "S1": stack.enter_context(served(environment(small))).process.pid,
            "S10": stack.enter_context(served(environment(large))).process.pid,
            "tray": _tray_app(stack, small).pid,
        }
        pids |= {count: _with_open_sessions(stack, small, count) for count in OPEN_SESSIONS}
        time.sleep(SETTLE_S)
        with ExitStack() as timing:
            shares = {key: timing.enter_context(cpu_share(pid)) for key, pid in pids.items()}
            time.sleep(IDLE_S)
        cpu = {key: share for key, (share,) in shares.items()}
        memory = {key: resident_mib(pid) for key, pid in pids.items()}
    yield Figure("serve, idle, S1: CPU", cpu["S1"], "%", 0.1)
    yield Figure("serve, idle, S1: memory", memory["S1"], "MiB", 36)
    yield Figure("serve, idle, S10: CPU", cpu["S10"], "%", 0.2)
    yield Figure("serve, idle, S10: memory over S1", memory["S10"] - memory["S1"], "MiB", 15)
    yield Figure("Tray app, idle, S1: CPU", cpu["tray"], "%", 0.1)
    yield Figure("Tray app, idle, S1: memory", memory["tray"], "MiB", 88)
    for count, target in OPEN_SESSIONS.items():
        yield Figure(f"serve, idle, S1 and {count} open sessions: CPU", cpu[count], "%", target)
    busy = _busy(small)
    yield Figure("serve, three sessions that each finish a turn a second: CPU", busy, "%", 1.5)


def _with_open_sessions(stack: ExitStack, history_home: Path, count: int) -> int:
    home = history_home.with_name(f"open-{count}")
    shutil.copytree(history_home, home, copy_function=os.link, ignore=_own_folders)
    stack.enter_context(open_sessions(home, count))
    app = stack.enter_context(served(environment(home)))
    live = {one["session"]["sessionId"] for one in app.named("session") if one["session"]["live"]}
    assert len(live) == count
    return app.process.pid


def _own_folders(folder: str, names: list[str]) -> list[str]:
    """Those of the apps that are running on the history."""
    return [name for name in names if Path(folder, name, "state").is_dir()]


def _tray_app(stack: ExitStack, home: Path) -> subprocess.Popen:
    variables = environment(home)
    own = Path(variables["AGENT_ISLAND_HOME"])
    skip_welcome(Places(own, own / "state", own))  # So no window opens
    screen = stack.enter_context(x11_screen())
    process = screen.start(ISLAND, env=variables | {"QT_QPA_PLATFORM": "xcb"})
    until((own / "state" / "link.json").exists, 60)
    return process


def _busy(home: Path) -> float:
    writers = [
        CodexThread(home / ".codex"),
        CodexThread(home / ".codex"),
        ClaudeSession(home / ".claude"),
    ]
    try:
        with served(environment(home)) as app:
            _work(writers, SETTLE_S)  # The first alarm imports the desktop's code
            with cpu_share(app.process.pid) as share:
                _work(writers, BUSY_S)
            until(lambda: len(app.waits()) == (SETTLE_S + BUSY_S) * len(writers))
    finally:
        for writer in writers:
            writer.path.unlink(missing_ok=True)
    return share[0]


def _work(writers: list[CodexThread | ClaudeSession], seconds: int) -> None:
    for writer in writers * seconds:
        writer.prompt()
        time.sleep(1 / len(writers))
        writer.result(writer.call(cmd="make"), "x" * 2_000).finish()
