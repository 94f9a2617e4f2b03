"""Search, usage and earlier sessions for the windows. To cancel a call ends its process."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar

from agent_island.core.errors import IslandError
from agent_island.core.page import Hit
from agent_island.core.session import Session
from agent_island.history.amounts import Amounts
from agent_island.history.values import (
    WORKER_COMMAND,
    Costs,
    Earlier,
    Failed,
    Matched,
    News,
    OnProgress,
    Overview,
    Progress,
    Searched,
)
from agent_island.link.values import decode_value
from agent_island.loop.jobs import Job
from agent_island.loop.off_loop import on_loop
from agent_island.machine.own_command import own_command

WHAT = "the reading of the transcripts"
NICENESS = 10

_T = TypeVar("_T")


class Lookups:
    """Each method raises IslandError."""

    def __init__(self, hung: Callable[[], Collection[str]]) -> None:
        self._hung = hung

    async def search(
        self,
        typed: str,
        limit: int,
        on_match: Callable[[Session, Hit], None],
        on_progress: OnProgress,
        *,
        all_tiers: bool,
    ) -> Searched:
        arguments = typed, all_tiers, limit
        return await self._ask(Searched, "search", arguments, on_progress, on_match)

    async def earlier(self, start: tuple[float, str] | None, known: Collection[str]) -> Earlier:
        return await self._ask(Earlier, "earlier", (start, list(known)))

    async def costs(self, ids: Collection[str], on_progress: OnProgress) -> dict[str, Amounts]:
        return dict((await self._ask(Costs, "costs", (list(ids),), on_progress)).by_session)

    async def overview(self, since: float, on_progress: OnProgress) -> Overview:
        return await self._ask(Overview, "overview", (since,), on_progress)

    async def _ask(
        self,
        kind: type[_T],
        task: str,
        arguments: tuple[object, ...],
        on_progress: OnProgress = lambda done: None,
        on_match: Callable[[Session, Hit], None] = lambda session, hit: None,
    ) -> _T:
        def take(news: News) -> None:
            if isinstance(news, Progress) and not worker.is_unwanted:
                on_progress(news.done)
            elif isinstance(news, Matched) and not worker.is_unwanted:
                on_match(news.session.session(), news.hit)

        request = {"task": task, "arguments": arguments, "hung": list(self._hung())}
        worker, done = _Worker(json.dumps(request).encode(), on_loop(take)), asyncio.Event()
        job = Job(WHAT, worker.run, on_loop(done.set))
        try:
            await done.wait()
        finally:
            worker.end()
        if isinstance(last := job.result(), kind):
            return last
        raise IslandError(last.cause if isinstance(last, Failed) else f"{WHAT} failed; try again")


class _Worker:
    def __init__(self, request: bytes, tell: Callable[[News], None]) -> None:
        self.is_unwanted = False
        self._request, self._tell = request, tell
        self._process: subprocess.Popen[bytes] | None = None

    def run(self) -> News | None:
        """Returns its last news."""
        last, pipe, flags = None, subprocess.PIPE, 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        command, nowhere = own_command(WORKER_COMMAND), subprocess.DEVNULL
        try:
            with subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=nowhere, creationflags=flags
            ) as process:
                self._process = process
                assert process.stdin
                assert process.stdout
                if self.is_unwanted:
                    process.kill()
                elif sys.platform != "win32":
                    with suppress(OSError):
                        os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS)
                process.stdin.write(self._request)
                process.stdin.close()
                for line in process.stdout:
                    self._tell(last := decode_value(News, json.loads(line)))
        except (OSError, ValueError) as error:
            raise IslandError(f"{WHAT} failed ({error}); try again") from error
        return last

    def end(self) -> None:
        self.is_unwanted = True
        if self._process:
            self._process.kill()
