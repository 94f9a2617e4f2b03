"""A live session whose workflow has 5,000 agents, of which none is writing."""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from agent_island.demo.writers import ClaudeSession, TranscriptWriter
from benchmarks.figure import Figure
from benchmarks.processes import cpu_share, environment, served
from benchmarks.tray_app import run_tray_app
from tests.support.places import scratch_places
from tests.support.waiting import until
from tests.support.workflows import SCRIPT, launch_result
from tests.support.x11 import x11_screen

AGENTS = 5_000
UNFINISHED = 16, AGENTS  # Claude Code runs a few at a time. The second is the worst case
QUIET_FOR_S = 60  # Already, at the start. Until then the board counts seconds
SETTLE_S = 10
MEASURE_S = 30
LOAD_LIMIT_S = 120


def measure(scratch: Path) -> Iterator[Figure]:
    for unfinished in UNFINISHED:
        home = scratch / str(unfinished)
        write_workflow(home / ".claude", unfinished)
        with ExitStack() as stack:
            app = stack.enter_context(served(environment(home)))
            until(lambda app=app: app.named("workflow"), LOAD_LIMIT_S)
            tray_app = _tray_app_at_board(stack, home)
            time.sleep(SETTLE_S)
            with cpu_share(app.process.pid) as cpu, cpu_share(tray_app.pid) as tray_cpu:
                time.sleep(MEASURE_S)
            assert not app.named("workflow_ended")
        name = f"A quiet workflow of {AGENTS:,} agents, {unfinished:,} of them unfinished"
        yield Figure(f"{name}: CPU of serve", cpu[0], "%", 1)
        yield Figure(f"{name}: CPU of the tray app, showing its board", tray_cpu[0], "%", 1)


def write_workflow(home: Path, unfinished: int) -> ClaudeSession:
    """The session is live for as long as this process is."""

    def then() -> float:
        return time.time() - QUIET_FOR_S

    session, launch = ClaudeSession(home, now=then).prompt("Audit every module"), launch_result()
    files = session.path.with_suffix("")
    script = files / "workflows" / "scripts" / f"audit-{launch['runId']}.js"
    script.parent.mkdir(parents=True)
    script.write_text(SCRIPT)
    session.result(session.call("Workflow", script=SCRIPT), scriptPath=str(script), **launch)
    session.finish("The audit is running.", pendingWorkflowCount=1).status("idle")
    folder = files / "subagents" / "workflows" / launch["runId"]
    journal = TranscriptWriter("", folder / "journal.jsonl", then).append({"type": "launched"})
    for number in range(AGENTS):
        agent_id, label = f"a{number:016x}", f"scan-{number}"
        agent = ClaudeSession(
            home, now=then, isSidechain=True, agentId=agent_id, sessionId=session.id
        )
        agent.path = folder / agent.path.name
        meta = {"agentType": "workflow-subagent", "description": label}
        agent.path.with_suffix(".meta.json").write_text(json.dumps(meta))
        entry = {"key": label, "agentId": agent_id}
        journal.append({"type": "started", "label": label, "phase": "Scan", **entry})
        call_id = agent.prompt(f"Scan module {number}").call(command="make lint")
        if number < AGENTS - unfinished:
            agent.result(call_id).finish("Clean.")
            journal.append({"type": "result", "result": "Clean.", **entry})
    return session


def _tray_app_at_board(stack: ExitStack, home: Path) -> subprocess.Popen:
    screen, root = stack.enter_context(x11_screen()), Path(__file__).parents[1]
    command = sys.executable, "-m", __name__
    process = screen.start(*command, env=environment(home), cwd=root, stdout=subprocess.PIPE)
    with process.stdout as said:
        assert said.readline(), "the board was not shown"
    return process


@asynccontextmanager
async def _watched() -> AsyncIterator:
    from agent_island.app import running

    async with running(scratch_places()) as service:
        task = asyncio.create_task(_show_board(service))
        task.add_done_callback(lambda _: task.exception() and service.quit())
        yield service
        await task


async def _show_board(service) -> None:
    """Prints a line once the board lists every agent."""
    from PySide6.QtWidgets import QApplication

    from agent_island.ui.sessions.window import SessionsWindow

    await service.ready()
    (window,) = (w for w in QApplication.topLevelWidgets() if isinstance(w, SessionsWindow))
    tabs = window.detail.tabs
    async with asyncio.timeout(LOAD_LIMIT_S):
        while tabs.workflow.rows.rowCount() < AGENTS:
            tabs.setCurrentWidget(tabs.workflow)
            await asyncio.sleep(0.5)
    assert tabs.workflow.view.isVisible()
    print(flush=True)


if __name__ == "__main__":
    run_tray_app(_watched, show_sessions=True)
