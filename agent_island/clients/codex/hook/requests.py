"""The requests that the hook has left, as statuses.

No hook fires when a prompt is answered, so a status lapses at the latest when the rollout shows
that its call has ended.
"""

import asyncio
import errno
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from agent_island.clients.client import ReportStatus
from agent_island.clients.codex.approvals import person_decides
from agent_island.clients.codex.hook.answers import AnswerWatch
from agent_island.clients.codex.hook.bell import Bell
from agent_island.clients.codex.hook.spool import BELL, EVENT, FOLDER, spooled
from agent_island.core.durations import DAY_S
from agent_island.core.fields import Record, epoch, text, whole
from agent_island.core.records import parse
from agent_island.core.session import Ask
from agent_island.core.verdict import Activity, Status
from agent_island.disk.files import open_shared, read_record, size_of
from agent_island.disk.lines import backward
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.off_loop import next_value, off_loop
from agent_island.store.places import Places

LOOK_EVERY_S = 0.25
UNPROMPTED_LOOK_S = 2.0  # While a bell tells of requests. That bell may have been deleted
FOLDER_LIMIT_S = 5.0
ROLLOUT_LIMIT_S = 1.0  # Then the request rings, whoever decides it
PROCESSES_LIMIT_S = 1.0
MAX_AGE_S = 7 * DAY_S
MAX_FILE_BYTES = 64 * 2**10
MAX_TURN_BYTES = 64 * 2**20

OnProblem = Callable[[str | None], None]


class _Request(NamedTuple):
    status: Status
    rollout: str
    answer: AnswerWatch


class _Sight(NamedTuple):
    """What the state folder shows."""

    paths: list[str]
    bell_inode: int | None
    obstacle: str | None  # Why the hook cannot store a request, unless a bell makes up for it


async def follow_hooks(
    places: Places, report: ReportStatus, on_problem: OnProblem | None = None
) -> None:
    """Report each request, and None if no person is asked or its prompt has closed. Never ends.

    `on_problem` is told when requests are being lost, and None when they no longer are.
    """
    follower = _Follower(places, report, on_problem or (lambda problem: None))
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(follower.follow_requests())
            tasks.create_task(follower.follow_answers())
    finally:
        follower.bell.close()


class _Follower:
    def __init__(self, places: Places, report: ReportStatus, on_problem: OnProblem) -> None:
        self.bell = Bell(places.state_dir / BELL)
        self._places, self._report, self._on_problem = places, report, on_problem
        self._began_at = time.time()
        self._read: set[str] = set()
        self._unanswered: dict[str, AnswerWatch] = {}
        self._asked = asyncio.Event()
        self._is_first_look = True
        self._problem: str | None = None

    async def follow_requests(self) -> None:
        while True:
            await self._take([parse(line) or {} for line in self.bell.take_lines()], replayed=False)
            try:
                sight, records = await off_loop("the state folder", self._look, FOLDER_LIMIT_S)
                if sight.bell_inode is None or sight.bell_inode != self.bell.inode:
                    await self._reopen_bell()
            except NoAnswerError as error:
                self._set_problem(str(error))
                await asyncio.sleep(UNPROMPTED_LOOK_S)
                continue
            # With a bell, a request that cannot be stored still reaches us.
            self._set_problem(sight.obstacle if self.bell.inode is None else None)
            self._read = (self._read & set(sight.paths)) | records.keys()
            await self._take(records.values(), replayed=self._is_first_look)
            self._is_first_look = False
            await self._wait_for_change(sight, retry=len(self._read) < len(sight.paths))

    async def follow_answers(self) -> None:
        while await self._asked.wait():
            await asyncio.sleep(LOOK_EVERY_S)
            for thread_id, answer in list(self._unanswered.items()):
                look = partial(answer.prompt_closed, time.time())
                try:
                    is_closed = await off_loop("the list of processes", look, PROCESSES_LIMIT_S)
                except NoAnswerError:
                    is_closed, answer.is_over = False, True
                if self._unanswered.get(thread_id) is answer and (is_closed or answer.is_over):
                    del self._unanswered[thread_id]
                    if is_closed:
                        self._report(thread_id, None)
            if not self._unanswered:
                self._asked.clear()

    async def _take(self, records: Iterable[Record], *, replayed: bool) -> None:
        history_until = self._began_at if replayed else float("-inf")
        for thread_id, request in _requests(records, history_until).items():
            asks_person = True
            with suppress(NoAnswerError):
                look = partial(_asks_person, request)
                asks_person = await off_loop("a Codex rollout", look, ROLLOUT_LIMIT_S)
            self._report(thread_id, request.status if asks_person else None)
            self._unanswered.pop(thread_id, None)
            if asks_person:
                self._unanswered[thread_id] = request.answer
                self._asked.set()

    async def _reopen_bell(self) -> None:
        self.bell.close()
        if sys.platform != "win32" and not self._places.is_read_only:
            with suppress(OSError):
                pipe, inode = await off_loop("the state folder", self.bell.open, FOLDER_LIMIT_S)
                self.bell.listen(pipe, inode)

    async def _wait_for_change(self, sight: _Sight, *, retry: bool) -> None:
        """Wait for a ring, or for a change that rang no bell."""
        every_s = LOOK_EVERY_S if self.bell.inode is None else UNPROMPTED_LOOK_S
        waits = [
            asyncio.ensure_future(self.bell.rung.wait()),
            asyncio.ensure_future(next_value(self._sight, sight, every_s)),
        ]
        try:
            limit_s = UNPROMPTED_LOOK_S if retry or self._problem else None
            await asyncio.wait(waits, timeout=limit_s, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

    def _set_problem(self, obstacle: str | None) -> None:
        problem = obstacle and (
            f"Approvals that come through Codex's hook do not ring: {obstacle}. "
            f"Check {self._places.state_dir}."
        )
        if problem != self._problem:
            self._problem = problem
            self._on_problem(problem)

    def _look(self) -> tuple[_Sight, dict[str, Record]]:
        """Blocks."""
        if not self._places.is_read_only:
            with suppress(OSError):  # Then the sight names it
                self._places.private_dir()
        sight = self._sight()
        return sight, _records(path for path in sight.paths if path not in self._read)

    def _sight(self) -> _Sight:
        """Blocks."""
        state_dir, inode = self._places.state_dir, self.bell.inode_on_disk()
        has_bell = inode is not None and inode == self.bell.inode
        obstacle = None if has_bell or self._places.is_read_only else _obstacle(str(state_dir))
        return _Sight(spooled(state_dir), inode, obstacle)


def _obstacle(state_dir: str) -> str | None:
    spool = os.path.join(state_dir, FOLDER)
    folder = spool if os.path.lexists(spool) else state_dir
    if not os.path.isdir(folder):
        return "the state folder cannot be made"
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        return "the state folder cannot be written"
    try:
        return None if shutil.disk_usage(folder).free else "the disk is full"
    except OSError as error:
        return os.strerror(error.errno or errno.EIO)


def read_hooks(places: Places) -> dict[str, Status | None]:
    """What the spool holds now. Blocks."""
    requests = _requests(_records(spooled(places.state_dir)).values(), float("inf"))
    return {key: one.status if _asks_person(one) else None for key, one in requests.items()}


def _records(paths: Iterable[str]) -> dict[str, Record]:
    """A file that cannot be read now is left out."""
    records = {}
    for path in paths:
        with suppress(OSError):
            records[path] = read_record(path, MAX_FILE_BYTES) or {}
    return records


def _requests(records: Iterable[Record], history_until: float) -> dict[str, _Request]:
    """Each thread's last request."""
    found = {}
    for record in records:
        thread_id, at = text(record.get("threadId")), epoch(record.get("at"))
        if not (thread_id and at) or time.time() - at > MAX_AGE_S:
            continue
        command, rollout = text(record.get("text")), text(record.get("transcript")) or ""
        status = Status(
            Activity.WAITING,
            at,
            f"Codex's {EVENT} hook",
            Ask.APPROVAL,
            command,
            replayed=at <= history_until,
            lapses=True,
            is_fallback=True,  # It also fires for the daemon's threads, and the daemon knows better
        )
        parent_pid = whole(record.get("parentPid")) or 0
        answer = AnswerWatch(thread_id, parent_pid, rollout, command or "", at)
        found[thread_id] = _Request(status, rollout, answer)
    return found


def _asks_person(request: _Request) -> bool:
    """The hook also fires for what Codex's own reviewer decides. In doubt, a person is asked."""
    with suppress(OSError, ValueError), open_shared(request.rollout) as file:
        size = size_of(file)
        for line in backward(file, size, max(size - MAX_TURN_BYTES, 0)):
            if (answer := person_decides(line.data or b"", request.status.since)) is not None:
                return answer
    return True
