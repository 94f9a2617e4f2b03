"""The local socket. Only this user can reach it."""

import json
import logging
import os
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from http import HTTPStatus
from typing import Any

from websockets.asyncio.server import ServerConnection, serve, unix_serve
from websockets.http11 import Request, Response

from agent_island.ipc.endpoint import MAX_REQUEST_BYTES, PROTOCOL, Endpoint, endpoint_file
from agent_island.ipc.rpc import Answering, Handle
from agent_island.store.atomic import write_atomically
from agent_island.store.places import Places

MAX_SOCKET_PATH_BYTES = 100  # macOS allows 103
OPEN_WAIT_S = 3.0
CLOSE_WAIT_S = 0.5


@asynccontextmanager
async def listening(
    places: Places, handle_for: Callable[[str], Handle], *, loopback: bool = sys.platform == "win32"
) -> AsyncIterator[None]:
    """Listen, for the holder of the home's lock. `handle_for` gets each connection's path.

    Raises OSError.
    """
    token = secrets.token_urlsafe() if loopback else None

    def admit(connection: ServerConnection, request: Request) -> Response | None:
        given = "".join(request.headers.get_all("Authorization")).encode(errors="replace")
        if token and not secrets.compare_digest(given, f"Bearer {token}".encode()):
            return connection.respond(HTTPStatus.FORBIDDEN, "Wrong token\n")
        return None

    async def answer(connection: ServerConnection) -> None:
        path = connection.request.path if connection.request else "/"
        await Answering(connection, handle_for(path)).run()

    # A debug log of the library's would hold whole messages.
    quiet = logging.Logger("websockets", logging.CRITICAL)
    options: dict[str, Any] = {
        "origins": [None],  # A web page always sends one
        "subprotocols": [PROTOCOL],
        "process_request": admit,
        "max_size": MAX_REQUEST_BYTES,
        "compression": None,
        "ping_interval": None,
        "close_timeout": CLOSE_WAIT_S,
        "open_timeout": OPEN_WAIT_S,
        "logger": quiet,
    }
    async with AsyncExitStack() as stack:
        path = places.private_dir() / "app.sock"
        if loopback:
            server = await stack.enter_async_context(serve(answer, "127.0.0.1", 0, **options))
            endpoint = Endpoint(port=next(iter(server.sockets)).getsockname()[1], token=token)
        else:
            if len(os.fsencode(path)) > MAX_SOCKET_PATH_BYTES:
                short = tempfile.TemporaryDirectory(prefix="agent-island-", dir="/tmp")
                path = path.parent / stack.enter_context(short) / path.name
            path.unlink(missing_ok=True)
            stack.callback(path.unlink, missing_ok=True)
            await stack.enter_async_context(unix_serve(answer, str(path), **options))
            path.chmod(0o600)
            endpoint = Endpoint(socket=str(path))
        write_atomically(endpoint_file(places), json.dumps(endpoint._asdict()).encode())
        stack.callback(endpoint_file(places).unlink, missing_ok=True)
        yield
