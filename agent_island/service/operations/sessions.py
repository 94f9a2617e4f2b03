"""Operations on the sessions, the alarm and the app itself."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import asdict

from agent_island.core.durations import MAX_SNOOZE_S
from agent_island.core.errors import IslandError
from agent_island.core.json_events import opening_events
from agent_island.core.names import find, find_loosely, fitting
from agent_island.core.queue import counts_of
from agent_island.core.roster import listed, warned_runs
from agent_island.core.session import Rule
from agent_island.core.wire import Json, iso, row
from agent_island.service.operations.request import Request
from agent_island.service.service import Service, StopCause


async def sessions(service: Service, request: Request) -> Json:
    since = service.clock.wall() - request.number("sinceSeconds")
    shown = listed(service.sessions, since, all_tiers=request.flag("all"))
    rows = [row(session, service.snapshot.acknowledged) for session in shown]
    return {"sessions": rows, "warnedRuns": [one.name for one in warned_runs(service.sessions)]}


async def resolve(service: Service, request: Request) -> Json:
    look_up = find_loosely if request.flag("loosely") else find
    session = look_up(service.sessions, request.text("name"))
    return {
        "sessionId": session.session_id,
        "name": session.name,
        "peer": session.peer,
        "remote": session.remote,
    }


async def fits_loosely(service: Service, request: Request) -> Json:
    return {"fits": bool(fitting(service.sessions, request.text("name")))}


async def status(service: Service, request: Request) -> Json:
    """With `follow`, it sends the same at each change, and returns when the app ends."""
    sent: Json | None = None

    def now() -> Json:
        counts = counts_of(service.snapshot, service.clock.wall())._asdict()
        return counts | {"snoozedUntil": iso(service.snapshot.snoozed_until), "running": True}

    def send_if_changed(_: object = None) -> None:
        nonlocal sent
        if (current := now()) != sent:
            request.notify(sent := current)

    if request.flag("follow"):
        send_if_changed()
        await _until_ended(service, service.on_snapshot(send_if_changed))
    return now()


async def watch(service: Service, request: Request) -> Json:
    for event in opening_events(service.snapshot):
        request.notify(event)
    await _until_ended(service, service.on_event(request.notify))
    return {}


async def _until_ended(service: Service, unsubscribe: Callable[[], None]) -> None:
    try:
        await service.until_ended()
    finally:
        unsubscribe()


async def dismiss(service: Service, request: Request) -> Json:
    unseen = [session.session_id for session in service.snapshot.unseen]
    service.dismiss()
    service.answer_notices(notice.subject for notice in service.snapshot.notices)
    return {"dismissed": unseen, "stillBlocked": len(service.snapshot.queue)}


async def dismiss_one(service: Service, request: Request) -> Json:
    def standing() -> tuple[bool, bool]:
        queued = any(one.session_id == session_id for one in service.snapshot.queue)
        return queued, session_id in service.snapshot.acknowledged

    session_id = service.engine.find(request.text("name")).session_id
    before = standing()
    service.dismiss_one(session_id)
    service.answer_notices((session_id, rule) for rule in Rule)
    after = standing()
    dismissed = [session_id] if after != before else []
    return {"dismissed": dismissed, "keptRunning": [], "stillBlocked": int(after[0])}


async def snooze(service: Service, request: Request) -> Json:
    service.snooze(request.number("seconds", 0, MAX_SNOOZE_S) or None)
    return {"snoozedUntil": iso(service.snapshot.snoozed_until)}


async def why(service: Service, request: Request) -> Json:
    return service.why(service.engine.find(request.text("name")).session_id)


async def reload(service: Service, request: Request) -> Json:
    await service.reload_settings()
    return {}


async def show_window(service: Service, request: Request) -> Json:
    if service.on_show:
        asyncio.get_running_loop().call_soon(service.on_show)
    return {"shown": service.on_show is not None}


async def show_queue(service: Service, request: Request) -> Json:
    if service.on_show_queue is None:
        raise IslandError("`agent-island serve` has no windows; `agent-island ls` lists what waits")
    asyncio.get_running_loop().call_soon(service.on_show_queue)
    return {}


async def facts(service: Service, request: Request) -> Json:
    return asdict(service.facts())


async def quit_app(service: Service, request: Request) -> Json:
    """If an installer asks, and not the person, the next run carries on with the alarm."""
    service.end(StopCause.QUIT if request.flag("byPerson") else StopCause.UNWANTED)
    return {"pid": os.getpid(), "at": service.clock.wall()}
