"""Messages for a Codex thread. They go through its queue, which Codex keeps on disk.

`turn/start` would steer a running turn instead, which cuts the model's reply short and loses the
message if the turn is then interrupted.
"""

import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from agent_island.agents.codex_daemon import Daemon, RefusedError
from agent_island.core.errors import IslandError
from agent_island.desktop import programs

COMMAND_LIMIT_S = 20.0
# An app that the desktop started lacks the shell's PATH. Codex keeps a copy of itself in its home.
OWN_COPIES = "packages/*/current"
NPM_PROGRAMS = "node_modules/@openai/codex/node_modules/@openai/codex-*/vendor/*/*/codex.exe"


async def add_on_daemon(daemon: Daemon, thread_id: str, message: str) -> None:
    """Raises RefusedError if nothing was stored, else DaemonError."""
    await daemon.call(
        "thread/queue/add",
        threadId=thread_id,
        input=[{"type": "text", "text": message}],
        clientUserMessageId=str(uuid4()),
    )
    # After an interrupt the queue stays paused until this call. A running turn refuses it.
    with suppress(RefusedError):
        await daemon.call("thread/queue/start", threadId=thread_id)


def add_by_command(program: Path, home: Path, thread_id: str, message: str) -> None:
    """For a thread that any process holds. Blocks. Raises ProgramError."""
    arguments = [str(program), "queue", f"--thread={thread_id}", f"--message={message}"]
    programs.run(arguments, variables={"CODEX_HOME": str(home)}, limit_s=COMMAND_LIMIT_S)


def find_program(home: Path) -> Path:
    """Raises IslandError."""
    folders = [None, *home.glob(OWN_COPIES)]
    for found in filter(None, (shutil.which("codex", path=folder) for folder in folders)):
        # Windows runs npm's batch launcher through cmd, which would obey parts of the message.
        if Path(found).suffix.lower() not in (".cmd", ".bat"):
            return Path(found)
        if program := next(Path(found).parent.glob(NPM_PROGRAMS), None):
            return program
    raise IslandError("the `codex` program was not found; add its folder to this app's PATH")
