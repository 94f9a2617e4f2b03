"""Sessions that stand at their prompt, each with a process of its own."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from agent_island.demo.writers import ClaudeSession, CodexThread

PROJECTS = 25


@contextmanager
def open_sessions(user_folder: Path, count: int) -> Iterator[None]:
    """Half are Claude Code's, with a status file, and half are Codex's, with a lock."""
    locks = user_folder / ".codex" / "thread-writer-locks"
    locks.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for number in range(count):
            project = user_folder / f"project-{number // 2 % PROJECTS}"
            project.mkdir(exist_ok=True)
            if number % 2:
                pid = _start(stack, project, "cat")
                session = ClaudeSession(user_folder / ".claude", str(project))
                session.prompt().finish().status("idle", pid=pid)
            else:
                thread = CodexThread(user_folder / ".codex", str(project)).prompt().finish()
                _start(stack, project, "flock", "--no-fork", locks / f"{thread.id}.lock", "cat")
        time.sleep(1)  # For the last locks to be taken
        yield


def _start(stack: ExitStack, project: Path, *command: str | Path) -> int:
    """It ends when its input is closed."""
    variables = {"PATH": os.environ["PATH"]}
    process = subprocess.Popen(command, cwd=project, env=variables, stdin=subprocess.PIPE)
    return stack.enter_context(process).pid
