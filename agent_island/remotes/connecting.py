"""Starting our engine on a remote."""

import asyncio
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from agent_island.core.errors import IslandError
from agent_island.desktop import programs
from agent_island.link.lines import ClosedError, FloodError, Lines
from agent_island.loop.jobs import Job
from agent_island.loop.off_loop import off_loop, on_loop
from agent_island.remotes import complaints, payload
from agent_island.remotes.saved import Target
from agent_island.remotes.transports import NeedsYouError, shell_command

PREPARE_LIMIT_S = 30.0
SHELL_LIMIT_S = 25.0  # Longer than ssh takes to give up on a host and its jump host
END_LIMIT_S = 1.0  # After its input has ended
MAX_COMPLAINT_BYTES = 4_096
COMPLAINT_PAUSE_S = 0.01  # After each read, so that a flood of them costs little


@asynccontextmanager
async def connected(target: Target, *, has_worked: bool) -> AsyncIterator[Lines]:
    """Raises IslandError, which is a NeedsYouError if it must not be tried again."""
    mark = secrets.token_hex(8)
    command, line = await off_loop(
        target.name,
        lambda: (shell_command(target), payload.start_line(mark, target.python)),
        PREPARE_LIMIT_S,
    )
    start = partial(
        programs.start_piped, command.words, variables=command.variables, unattended=True
    )
    try:
        child = await _started(target.name, start)
    except programs.ProgramError as error:
        raise NeedsYouError(str(error)) from error
    try:
        child.lines.write(line)
        await _until_ready(child, target, mark, has_worked)
        child.lines.write(len(payload.archive()).to_bytes(4) + payload.archive())
        yield child.lines
    except FloodError as error:
        raise NeedsYouError(f"{error}; look at what prints there") from error
    except ClosedError as error:
        await child.until_ended()
        raise IslandError(complaints.last_words(child.complaint) or str(error)) from error
    finally:
        await child.close()


async def _started(name: str, start: Callable[[], "subprocess.Popen[bytes]"]) -> "_Child":
    """A start cannot be cancelled, so a command that is no longer wanted is ended after it."""
    starting = asyncio.create_task(off_loop(name, start, PREPARE_LIMIT_S))
    try:
        return _Child(await asyncio.shield(starting))
    except asyncio.CancelledError:
        with suppress(IslandError, TimeoutError):
            await _Child(await asyncio.wait_for(starting, END_LIMIT_S)).close()
        raise


async def _until_ready(child: "_Child", target: Target, mark: str, has_worked: bool) -> None:
    printed = ""  # wsl.exe complains on its output
    try:
        async with asyncio.timeout(SHELL_LIMIT_S):
            while not (line := (await child.lines.next_line()).decode(errors="replace")).startswith(
                mark
            ):
                printed = line
    except TimeoutError:
        raise complaints.hung(
            target, child.complaint, SHELL_LIMIT_S, has_worked=has_worked
        ) from None
    except ClosedError:
        await child.until_ended()
        raise complaints.ended(target, child.complaint or printed, child.status) from None
    child.complaint = ""  # A banner says nothing of why the link later ends
    verdict, _, found = line.removeprefix(mark).strip().partition(" ")
    if verdict != "ready":
        raise complaints.no_python(target, found)


class _Child:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        assert process.stdin
        self.lines = Lines(process.stdout, process.stdin)
        self.complaint = ""  # The end of its error output
        self.status: int | None = None
        self._process, self._ended = process, asyncio.Event()
        Job("a remote's complaints", self._listen, on_loop(self._ended.set))

    async def until_ended(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(END_LIMIT_S):
                await self._ended.wait()

    async def close(self) -> None:
        """The end of its input ends our engine there. To kill `docker exec` would not."""
        self.lines.close()
        try:
            await self.until_ended()
        finally:
            if self.status is None:
                self._process.kill()
            if self.status is None and sys.platform != "win32":
                with suppress(OSError):  # It leads a group of its own, with any jump host's ssh
                    os.killpg(self._process.pid, signal.SIGKILL)

    def _listen(self) -> None:
        assert self._process.stderr
        with suppress(OSError), self._process.stderr as stream:
            while block := os.read(stream.fileno(), MAX_COMPLAINT_BYTES):
                said = self.complaint + block.decode(errors="replace")
                self.complaint = said[-MAX_COMPLAINT_BYTES:]
                time.sleep(COMPLAINT_PAUSE_S)
        self.status = self._process.wait()
