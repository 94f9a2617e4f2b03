"""The hook as `setup` writes it, as a whole process: Codex holds its prompt back for this long."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from agent_island.clients.codex.hook.spool import EVENT, spooled
from agent_island.disk.spool import STATE_OPTION
from agent_island.machine.own_command import own_command
from benchmarks.figure import Figure

RUNS = 15


def measure(scratch: Path) -> Iterator[Figure]:
    for name, command in (("a command", "rm -r build"), ("a 5 MB patch", "+ a line\n" * 550_000)):
        state_dir = scratch / name
        request = {
            "session_id": "one",
            "hook_event_name": EVENT,
            "tool_input": {"command": command},
        }
        payload = json.dumps(request, separators=(",", ":")).encode()
        hook = own_command("hook", STATE_OPTION, str(state_dir))
        walls_s = []
        for _ in range(RUNS):
            began = time.perf_counter()
            subprocess.run(hook, input=payload, check=True)
            walls_s.append(time.perf_counter() - began)
        assert len(spooled(state_dir)) == RUNS
        yield Figure(f"`hook` for {name}", statistics.median(walls_s), "s", at_most=0.1)
