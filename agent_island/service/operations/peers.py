"""The person's operations on peers and the push, and all that a peer may ask."""

import asyncio
from contextlib import suppress
from dataclasses import asdict

from agent_island.core.errors import IslandError
from agent_island.core.fields import text
from agent_island.core.wire import Json
from agent_island.link.rows import read_keys
from agent_island.machine.name import own_name
from agent_island.peers.naming import LinkState
from agent_island.service.operations.request import Request
from agent_island.service.service import Service
from agent_island.warden.senders import UNIDENTIFIED, Sender

FIRST_DIAL_WAIT_S = 2.0


async def peers(service: Service, request: Request) -> Json:
    lan = service.lan
    await lan.started()
    return {
        "self": {"id": lan.own_id, "name": own_name(), "port": lan.port, "discovery": lan.is_on},
        "peers": [listing.as_json() for listing in lan.listings()],
    }


async def pair(service: Service, request: Request) -> Json:
    """It waits a moment for the first dial, so that the person hears how that went."""
    lan, changed = service.lan, asyncio.Event()
    await lan.started()
    peer_id = await service.warden.shielded(
        lan.pair(request.text("id"), text(request.params.get("address")))
    )
    listing = lan.listing(peer_id)
    stop_observing = lan.on_change(lambda _: changed.set())
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(FIRST_DIAL_WAIT_S):
                while lan.port and listing.link_state is LinkState.UNREACHABLE:
                    await changed.wait()
                    changed.clear()
                    listing = lan.listing(peer_id) if lan.name_of(peer_id) else listing
    finally:
        stop_observing()
    return {"self": {"id": lan.own_id}, "peer": listing.as_json()}


async def unpair(service: Service, request: Request) -> Json:
    return {"id": await service.warden.shielded(service.lan.unpair(request.text("id")))}


async def push_status(service: Service, request: Request) -> Json:
    keeping = await service.pusher.stored_keeping()
    return {"set": keeping is not None, "keptIn": keeping}


async def push_set(service: Service, request: Request) -> Json:
    goes_to = await service.warden.shielded(service.pusher.set_address(request.text("address")))
    return await push_status(service, request) | {"goesTo": goes_to}


async def push_clear(service: Service, request: Request) -> Json:
    await service.warden.shielded(service.pusher.clear())
    return await push_status(service, request)


async def push_test(service: Service, request: Request) -> Json:
    await service.pusher.test()
    return await push_status(service, request)


async def follow(service: Service, request: Request) -> Json:
    await service.feed.follow(request.notify)


async def acknowledge(service: Service, request: Request) -> Json:
    service.feed.acknowledge(request.text("sessionId"), read_keys(request.params.get("keys")))
    return {}


async def send(service: Service, request: Request) -> Json:
    """The machine in the sender's name is the one that the link proved, whatever the peer says."""
    if not (peer := service.lan.name_of(request.peer_id or "")):
        raise IslandError("only a paired peer may send")
    agent = request.params.get("from", "")
    agent = None if agent is None else text(agent) or UNIDENTIFIED.agent
    sender = Sender(agent, peer=peer)
    return asdict(await service.actions.send(sender, request.text("to"), request.text("message")))
