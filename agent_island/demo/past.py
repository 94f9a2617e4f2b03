"""Sessions that ended before the demo, for its search, its chart of usage and "Earlier"."""

import os
import time
from pathlib import Path

from agent_island.core.durations import DAY_S
from agent_island.demo.scenes import CHORES
from agent_island.demo.writers import ClaudeSession

# Days ago, the folder, the task, and how many commands it took.
FINISHED = (
    (2, "billing", "Draft the new schema for invoices", 34),
    (3, "storefront", "Fix the flaky checkout test", 18),
    (4, "api-server", "Add rate limits to the login route", 41),
    (7, "search", "Profile the slow product query", 26),
    (8, "uploads", "Resume broken uploads", 47),
    (9, "docs-site", "Describe the new schema in the guide", 12),
    (11, "mobile", "Replace the old maps library", 38),
    (14, "platform", "Split the deploy script", 22),
    (16, "jobs", "Retry the nightly export", 30),
    (18, "storefront", "Translate the basket page", 15),
)


def write_past(claude_home: Path) -> None:
    for days, folder, task, commands in FINISHED:
        _write(claude_home, time.time() - days * DAY_S, folder, task, commands)


def _write(claude_home: Path, at: float, folder: str, task: str, commands: int) -> None:
    session = ClaudeSession(claude_home, f"/home/user/{folder}", lambda: at, gitBranch="main")
    session.new_tokens, session.output_tokens = 9_000, 3_000
    session.prompt(f"{task}.").title(task)
    for step in range(commands):
        session.tokens += session.new_tokens
        session.result(session.call(command=CHORES[step % len(CHORES)]))
    session.finish("That is done, and the tests pass.")
    os.utime(session.path, (at, at))
