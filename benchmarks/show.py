"""`show` on a transcript of 2 GB, as a whole process with no app running."""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.figure import Figure

TRANSCRIPT_BYTES = 2 * 10**9
CALLS_IN_A_TURN = 150  # More than a page, so that the turn's prompt has to be looked for
RUNS = 5
SESSION_ID = "01a2ae33-511c-7622-8986-fd6db6e86e91"
OUTPUT = "the build reads each file and checks one value ✓\n" * 60
COMMAND = [str(Path(sysconfig.get_path("scripts"), "agent-island")), "show", SESSION_ID, "--json"]
# A child's peak starts at its parent's, so the parent has to be a small process.
LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
wall_s = time.perf_counter() - began
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(wall_s, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""

Record = dict[str, Any]


def measure(scratch: Path) -> Iterator[Figure]:
    homes = ("HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "AGENT_ISLAND_HOME")
    environment = os.environ | dict.fromkeys(homes, str(scratch))
    # An installed package is compiled, so the first run may leave its bytecode for the others.
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch / "pyc")}
    rollout = f"sessions/2026/01/01/rollout-2026-01-01T00-00-00-{SESSION_ID}.jsonl"
    header = {"type": "session_meta", "payload": {"id": SESSION_ID, "cwd": "/build"}}
    for client, name, head, turn in (
        ("Codex", rollout, [header], _codex_turn()),
        ("Claude Code", f"projects/-build/{SESSION_ID}.jsonl", [], _claude_turn()),
    ):
        path = scratch / name
        path.parent.mkdir(parents=True)
        try:
            _write(path, _lines(head), _lines(list(turn)))
            _run(environment)
            walls_s, peaks_mib = zip(*(_run(environment) for _ in range(RUNS)), strict=True)
        finally:
            path.unlink(missing_ok=True)
        yield Figure(f"show, 2 GB of {client}: time", statistics.median(walls_s), "s", 0.3)
        yield Figure(f"show, 2 GB of {client}: peak memory", max(peaks_mib), "MiB", 60)


def _run(environment: dict[str, str]) -> tuple[float, float]:
    output = subprocess.check_output([sys.executable, "-c", LAUNCHER, *COMMAND], env=environment)
    reply, figures = output.splitlines()
    page = json.loads(reply)
    assert (len(page["events"]), page["turnOpener"]["text"]) == (200, "Check the build")
    wall_s, peak_mib = map(float, figures.split())
    return wall_s, peak_mib


def _write(path: Path, head: bytes, turn: bytes) -> None:
    with path.open("wb") as file:
        file.write(head)
        while file.tell() < TRANSCRIPT_BYTES:
            file.write(turn)
        os.fsync(file.fileno())


def _lines(records: list[Record]) -> bytes:
    """All dated now, which is the worst case for the count of the last hour's subagents."""
    now = {"timestamp": datetime.now(UTC).isoformat()}
    lines = (json.dumps(record | now, separators=(",", ":")) + "\n" for record in records)
    return "".join(lines).encode()


def _codex_turn() -> Iterator[Record]:
    def record(envelope: str, kind: str, **fields: object) -> Record:
        return {"type": envelope, "payload": {"type": kind, **fields}}

    def message(kind: str, text: str) -> Record:
        return record(
            "event_msg", "item_completed", item={"type": kind, "content": [{"text": text}]}
        )

    yield record("event_msg", "task_started", turn_id="1")
    yield message("UserMessage", "Check the build")
    for call_id in map(str, range(CALLS_IN_A_TURN)):
        call = {"name": "exec_command", "arguments": '{"cmd":"make"}', "call_id": call_id}
        yield record("response_item", "function_call", **call)
        yield record("response_item", "function_call_output", call_id=call_id, output=OUTPUT)
        yield record("event_msg", "token_count", info={"last_token_usage": {"total_tokens": 9}})
    yield message("AgentMessage", "It passes.")
    yield record("event_msg", "task_complete", turn_id="1")


def _claude_turn() -> Iterator[Record]:
    def record(role: str, block: Record, **fields: object) -> Record:
        message = {"role": role, "content": [block], **fields}
        return {"type": role, "message": message, "sessionId": SESSION_ID, "cwd": "/build"}

    usage = {"input_tokens": 9}
    yield record("user", {"type": "text", "text": "Check the build"})
    for call_id in map(str, range(CALLS_IN_A_TURN)):
        call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": "make"}}
        yield record("assistant", call, stop_reason="tool_use", usage=usage)
        yield record("user", {"type": "tool_result", "tool_use_id": call_id, "content": OUTPUT})
    reply = {"type": "text", "text": "It passes."}
    yield record("assistant", reply, stop_reason="end_turn", usage=usage)
