"""Dialling a peer. Each side dials the other, and asks only over the link that it dialled."""

import asyncio
import errno
import logging
import ssl
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

from websockets.asyncio.client import connect
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from agent_island.core.errors import IslandError
from agent_island.ipc.web_socket import WebSocketChannel
from agent_island.link.requests import Link
from agent_island.peers.identity import Identity
from agent_island.peers.naming import MACOS_ADVICE, Address, id_of

PORT_HEADER = "Agent-Island-Port"
UNPAIRED_CODE = 4_001
MAX_FRAME_BYTES = 2 * 2**20
OPEN_WAIT_S = 4.0

OPTIONS: dict[str, Any] = {
    "subprotocols": ["agent-island.peer.v1"],
    "max_size": MAX_FRAME_BYTES,
    "max_queue": 4,
    "compression": None,
    "ping_interval": 5.0,
    "ping_timeout": 10.0,
    "open_timeout": OPEN_WAIT_S,
    "close_timeout": 0.5,
    "logger": logging.Logger("websockets", logging.CRITICAL),  # It would log whole messages
}


class RefusedError(IslandError):
    """The peer is there, and does not let us in."""

    def __init__(self, *, certain: bool) -> None:
        super().__init__("it has not paired with this instance; give it this instance's ID")
        self.certain = certain  # A refusal by TLS looks like any broken connection


def _closed(error: ConnectionClosed) -> IslandError:
    if error.rcvd and error.rcvd.code == UNPAIRED_CODE:
        return RefusedError(certain=True)
    return IslandError("the link dropped")


def other_end(connection: Connection) -> str | None:
    """The ID of the instance whose key the handshake proved."""
    secured = connection.transport.get_extra_info("ssl_object")
    certificate = secured.getpeercert(binary_form=True) if secured else None
    return id_of(certificate) if certificate else None


async def locate(peer_id: str, addresses: Sequence[Address]) -> tuple[Address, bytes]:
    """The first address to show the certificate with this ID, and that certificate."""
    if not addresses:
        raise IslandError(
            "it has not been seen; switch LAN discovery on there, or give its address"
        )
    attempts = [asyncio.create_task(_certificate_at(address, peer_id)) for address in addresses]
    try:
        for attempt in asyncio.as_completed(attempts):
            if not isinstance(found := await attempt, str):
                return found
        raise IslandError(attempts[0].result())
    finally:
        for task in attempts:
            task.cancel()


@asynccontextmanager
async def dialled(
    identity: Identity, own_port: int, address: Address, certificate: bytes
) -> AsyncIterator[Link]:
    """A link to the holder of this certificate, and to nobody else. Raises IslandError."""
    context = await identity.load_context(server=False)
    context.load_verify_locations(cadata=certificate)
    try:
        connection = await connect(
            f"wss://{address}/",
            ssl=context,
            host=address.host,  # With these two given, no redirect can lead elsewhere
            port=address.port,
            proxy=None,
            user_agent_header=None,
            additional_headers={PORT_HEADER: str(own_port)},
            **OPTIONS,
        )
    except InvalidStatus as error:
        if error.response.status_code == HTTPStatus.FORBIDDEN:
            raise RefusedError(certain=True) from error
        raise IslandError("it does not speak this version's link; upgrade both") from error
    except (OSError, ValueError, WebSocketException) as error:
        raise RefusedError(certain=False) from error
    try:
        if other_end(connection) != id_of(certificate):
            raise IslandError(f"another instance answers at {address}")
        yield Link(WebSocketChannel(connection, _closed))
    finally:
        connection.transport.abort()


async def _certificate_at(address: Address, peer_id: str) -> tuple[Address, bytes] | str:
    """The address and its certificate, or the reason why not. Nothing of ours is sent."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    loop = asyncio.get_running_loop()
    try:
        async with asyncio.timeout(OPEN_WAIT_S):
            transport, _ = await loop.create_connection(asyncio.Protocol, *address, ssl=context)
    except (OSError, UnicodeError) as error:
        # This is how macOS refuses a program the local network.
        barred = sys.platform == "darwin" and getattr(error, "errno", 0) == errno.EHOSTUNREACH
        advice = "check that it runs with LAN discovery on, and that its firewall admits that port"
        return f"nothing answers at {address}; {MACOS_ADVICE if barred else advice}"
    certificate = transport.get_extra_info("ssl_object").getpeercert(binary_form=True)
    transport.abort()
    if not certificate or id_of(certificate) != peer_id:
        return f"another instance answers at {address}; compare the ID with the one shown there"
    return address, certificate
