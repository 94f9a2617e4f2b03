"""The operations that act on a session."""

from dataclasses import asdict

from agent_island.core.errors import IslandError
from agent_island.core.fields import text
from agent_island.core.outcome import Outcome
from agent_island.core.wire import Json
from agent_island.service.actions import cancel_outcome
from agent_island.service.operations.callers import sender_of
from agent_island.service.operations.request import Request
from agent_island.service.service import Service
from agent_island.service.visits import Visit
from agent_island.warden.fleet import MAX_TARGETS


async def open_session(service: Service, request: Request) -> Json:
    engine, sender = service.engine, await sender_of(service, request)
    session = engine.next_to_open() if request.flag("next") else engine.find(request.text("name"))
    return await _reply(service, service.actions.open(sender, session))


async def cancel(service: Service, request: Request) -> Json:
    sender, session = await sender_of(service, request), service.engine.find(request.text("name"))
    return await _reply(service, cancel_outcome(*await service.actions.cancel(sender, [session])))


async def compact(service: Service, request: Request) -> Json:
    sender, session = await sender_of(service, request), service.engine.find(request.text("name"))
    return await _reply(service, await service.actions.compact(sender, session))


async def send(service: Service, request: Request) -> Json:
    to, message = request.text("to"), request.text("message")
    return asdict(await service.actions.send(await sender_of(service, request), to, message))


async def bulk_stop(service: Service, request: Request) -> Json:
    names, reason = request.params.get("agents"), request.text("reason")
    if not (isinstance(names, list) and 0 < len(names) <= MAX_TARGETS and all(map(text, names))):
        raise IslandError(f"'agents' must be a list of 1 to {MAX_TARGETS} names")
    sender = await sender_of(service, request)
    found = [await service.warden.find(name) for name in names]
    targets = list({session.session_id: session for session in found}.values())
    entries = await service.actions.cancel(sender, targets, reason)
    return {
        "outcomes": [
            {"agent": entry.recipient, "status": entry.status, "reason": entry.reason}
            for entry in entries
        ]
    }


async def _reply(service: Service, result: Outcome | Visit) -> Json:
    """An outcome, or the visit that the command is to carry out."""
    if isinstance(result, Visit) and result.session.machine:  # A command cannot find it by itself
        result = await service.carry_out(result)
    if isinstance(result, Outcome):
        return {"outcome": result._asdict()}
    return {
        "sessionId": result.session.session_id,
        "compactCommand": result.compact_command,
        "tmuxSocket": result.session.tmux_socket,  # Only the app has seen it open
    }
