"""The requests that the hook has left, as statuses.

No hook fires when a prompt is answered, so a status lapses with the rollout's next activity at
the latest.
"""

import asyncio
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from agent_island.agents.codex_requests import Report
from agent_island.agents.hook_answers import AnswerWatch
from agent_island.agents.hook_spool import BELL, EVENT, spooled
from agent_island.core.session import Ask
from agent_island.core.verdict import Activity, Status
from agent_island.disk.files import open_shared, read_record, size_of
from agent_island.disk.lines import backward
from agent_island.formats.codex.approvals import person_decides
from agent_island.formats.fields import epoch, text, whole
from agent_island.store.places import Places

LOOK_EVERY_S = 0.25
UNPROMPTED_LOOK_S = 30.0  # In case the bell has been deleted
MAX_AGE_S = 7 * 86_400
MAX_FILE_BYTES = 64 * 2**10
MAX_TURN_BYTES = 64 * 2**20


class _Request(NamedTuple):
    status: Status
    answer: AnswerWatch


async def follow_hooks(places: Places, report: Report) -> None:
    """Report each request, and None if no person is asked or its prompt has closed. Never ends."""
    seen: list[str] = []
    unanswered: dict[str, _Request | None] = {}
    first_look = True
    with _bell(places) as rung:
        while True:
            paths = spooled(places.state_dir)
            if paths != seen:
                new, seen = [path for path in paths if path not in seen], paths
                for thread_id, request in (await asyncio.to_thread(_read, new, first_look)).items():
                    report(thread_id, request.status if request else None)
                    unanswered[thread_id] = request
            _withdraw_answered(unanswered, report)
            first_look = False
            if rung is None or unanswered:
                await asyncio.sleep(LOOK_EVERY_S)
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(UNPROMPTED_LOOK_S):
                        await rung.wait()
                rung.clear()


def _withdraw_answered(unanswered: dict[str, _Request | None], report: Report) -> None:
    for thread_id, request in list(unanswered.items()):
        if request and request.answer.prompt_closed(time.time()):
            report(thread_id, None)
        elif request and not request.answer.is_over:
            continue
        del unanswered[thread_id]


@contextmanager
def _bell(places: Places) -> Iterator[asyncio.Event | None]:
    """An event that the hook sets, or None where there are no named pipes."""
    rung = None
    with ExitStack() as stack:
        if sys.platform != "win32":
            with suppress(OSError):
                path = places.private_dir() / BELL
                path.unlink(missing_ok=True)
                os.mkfifo(path, 0o600)
                # Open for writing too, or it would read as ended after the first hook.
                pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
                stack.callback(os.close, pipe)
                loop, rung = asyncio.get_running_loop(), asyncio.Event()
                loop.add_reader(pipe, _hear, pipe, rung)
                stack.callback(loop.remove_reader, pipe)
        yield rung


def _hear(pipe: int, rung: asyncio.Event) -> None:
    with suppress(BlockingIOError):
        os.read(pipe, MAX_FILE_BYTES)
    rung.set()


def read_hooks(places: Places) -> dict[str, Status | None]:
    """What the spool holds now. Blocks."""
    requests = _read(spooled(places.state_dir), replayed=True)
    return {key: request.status if request else None for key, request in requests.items()}


def _read(paths: list[str], replayed: bool) -> dict[str, _Request | None]:
    found: dict[str, _Request | None] = {}
    for path in reversed(paths):
        try:
            kept = read_record(path, MAX_FILE_BYTES) or {}
        except OSError:
            continue
        thread_id, at = text(kept.get("threadId")), epoch(kept.get("at"))
        if not (thread_id and at) or thread_id in found or time.time() - at > MAX_AGE_S:
            continue
        evidence, command = f"Codex's {EVENT} hook", text(kept.get("text"))
        status = Status(
            Activity.WAITING, at, evidence, Ask.APPROVAL, command, replayed=replayed, lapses=True
        )
        rollout = text(kept.get("transcript")) or ""
        answer = AnswerWatch(thread_id, whole(kept.get("parentPid")) or -1, rollout, at)
        found[thread_id] = _Request(status, answer) if _asks_person(rollout) else None
    return found


def _asks_person(rollout: str) -> bool:
    """The hook also fires for what Codex's own reviewer decides. In doubt, a person is asked."""
    with suppress(OSError, ValueError), open_shared(rollout) as file:
        size = size_of(file)
        for line in backward(file, size, max(size - MAX_TURN_BYTES, 0)):
            if (answer := person_decides(line.data or b"")) is not None:
                return answer
    return True
