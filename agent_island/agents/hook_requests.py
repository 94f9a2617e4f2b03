"""The requests that the hook has left, as statuses.

No hook fires when a prompt is answered, so a status lapses with the rollout's next activity.
"""

import asyncio
import time
from contextlib import suppress

from agent_island.agents.codex_requests import Report
from agent_island.agents.hook_spool import EVENT, spooled
from agent_island.core.session import Ask
from agent_island.core.verdict import Activity, Status
from agent_island.disk.files import open_shared, read_record, size_of
from agent_island.disk.lines import backward
from agent_island.formats.codex.approvals import person_decides
from agent_island.formats.fields import epoch, text
from agent_island.store.places import Places

LOOK_EVERY_S = 0.25
MAX_AGE_S = 7 * 86_400
MAX_FILE_BYTES = 64 * 2**10
MAX_TURN_BYTES = 64 * 2**20


async def follow_hooks(places: Places, report: Report) -> None:
    """Report each request, as None if no person is asked. Never ends."""
    seen: list[str] = []
    first_look = True
    while True:
        paths = spooled(places.state_dir)
        if paths != seen:
            new, seen = [path for path in paths if path not in seen], paths
            found = await asyncio.to_thread(_read, new, first_look)
            for thread_id, status in found.items():
                report(thread_id, status)
        first_look = False
        await asyncio.sleep(LOOK_EVERY_S)


def read_hooks(places: Places) -> dict[str, Status | None]:
    """What the spool holds now. Blocks."""
    return _read(spooled(places.state_dir), replayed=True)


def _read(paths: list[str], replayed: bool) -> dict[str, Status | None]:
    found: dict[str, Status | None] = {}
    for path in reversed(paths):
        try:
            request = read_record(path, MAX_FILE_BYTES) or {}
        except OSError:
            continue
        thread_id, at = text(request.get("threadId")), epoch(request.get("at"))
        if not (thread_id and at) or thread_id in found or time.time() - at > MAX_AGE_S:
            continue
        status = Status(
            Activity.WAITING,
            at,
            f"Codex's {EVENT} hook",
            Ask.APPROVAL,
            text(request.get("text")),
            replayed=replayed,
            lapses=True,
        )
        found[thread_id] = status if _asks_person(text(request.get("transcript"))) else None
    return found


def _asks_person(rollout: str | None) -> bool:
    """The hook also fires for what Codex's own reviewer decides. In doubt, a person is asked."""
    with suppress(OSError, ValueError), open_shared(rollout or "") as file:
        size = size_of(file)
        for line in backward(file, size, max(size - MAX_TURN_BYTES, 0)):
            if (answer := person_decides(line.data or b"")) is not None:
                return answer
    return True
