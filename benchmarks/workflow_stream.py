"""`workflow --stream --json` on a run of 500 agents, with a whole snapshot every 16 ms."""

import json
import os
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from benchmarks.figure import Figure

AGENTS = 500
LINES = 300
INTERVAL_S = 0.016
COMMAND = [
    str(Path(sysconfig.get_path("scripts"), "agent-island")),
    "workflow",
    "--stream",
    "--json",
]


def measure(scratch: Path) -> Iterator[Figure]:
    first, *lines = _snapshots()
    homes = ("HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "AGENT_ISLAND_HOME")
    environment = os.environ | dict.fromkeys(homes, str(scratch))
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(COMMAND, stdin=pipe, stdout=pipe, env=environment) as child,
        ThreadPoolExecutor(1) as reader,
    ):
        assert child.stdin and child.stdout  # noqa: PT018
        _send(child.stdin, first)
        child.stdout.readline()
        arrivals = reader.submit(_arrivals, child.stdout)
        due = [time.monotonic() + number * INTERVAL_S for number in range(LINES)]
        for at, line in zip(due, lines, strict=True):
            time.sleep(max(at - time.monotonic(), 0))
            _send(child.stdin, line)
        child.stdin.close()
        events = arrivals.result()[:LINES]

    lags_ms = sorted((at - sent) * 1000 for sent, (at, _) in zip(due, events, strict=True))
    output_bytes = sum(size for _, size in events)
    yield Figure("Workflow stream, 500 agents: median lag", lags_ms[LINES // 2], "ms", 100)
    yield Figure("Workflow stream, 500 agents: longest lag", lags_ms[-1], "ms", 500)
    yield Figure("Workflow stream: input for each change", sum(map(len, lines)) / LINES, "bytes")
    yield Figure("Workflow stream: output for each change", output_bytes / LINES, "bytes", 400)


def _send(pipe: IO[bytes], line: bytes) -> None:
    pipe.write(line)
    pipe.flush()


def _arrivals(pipe: IO[bytes]) -> list[tuple[float, int]]:
    return [(time.monotonic(), len(line)) for line in pipe]


def _snapshots() -> Iterator[bytes]:
    """Each one after the first finishes one more agent."""
    agents = [_agent(index) for index in range(1, AGENTS + 1)]
    for number in range(LINES + 1):
        usage = {"total_tokens": 9_000 * number, "duration_ms": 16 * number}
        line = {"type": "system", "subtype": "task_progress", "task_id": "w1", "usage": usage}
        yield json.dumps(line | {"workflow_progress": agents}).encode() + b"\n"
        agents[number] |= {
            "state": "done",
            "tokens": 9_000,
            "resultPreview": f"File {number} is fine.",
        }


def _agent(index: int) -> dict[str, Any]:
    return {
        "type": "workflow_agent",
        "index": index,
        "label": f"review-{index}",
        "phaseIndex": 1,
        "phaseTitle": "Review",
        "agentId": f"a{index:016x}",
        "model": "claude-opus-5-6",
        "state": "progress",
        "queuedAt": 1_798_000_000_000,
        "startedAt": 1_798_000_000_000 + index,
        "attempt": 1,
        "promptPreview": f"Review file {index} for missing permission checks. " * 4,
    }
