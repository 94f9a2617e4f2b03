"""A private socket on which our plugin inside a client posts JSON, and may wait for the reply."""

import asyncio
import json
import os
import secrets
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import NoReturn

import h11

from agent_island.core.fields import Record
from agent_island.core.records import parse
from agent_island.ipc.endpoint import Endpoint
from agent_island.ipc.published import STATE_FOLDER, STATE_LIMIT_S, Published
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.off_loop import next_value, off_loop
from agent_island.store.places import Places

MAX_BODY_BYTES = 4 * 2**20
MAX_CONNECTIONS = 128
READ_BYTES = 2**16
READ_LIMIT_S = 5.0
LOOK_AGAIN_S = 2.0

# The path and the body. It is cancelled if the caller hangs up.
Handle = Callable[[str, Record], Awaitable[Record]]


async def serve_posts(
    places: Places,
    name: str,
    handle: Handle,
    report: Callable[[str | None], None],
    *,
    loopback: bool = sys.platform == "win32",
) -> NoReturn:
    """It listens anew if the state folder is deleted. `report` gets what is wrong, or None."""
    while True:
        try:
            await _serve(places, name, handle, report, loopback)
        except (OSError, NoAnswerError):
            report(f"cannot write in {places.state_dir}, so some answers cannot be given from here")
            await asyncio.sleep(LOOK_AGAIN_S)


async def _serve(
    places: Places, name: str, handle: Handle, report: Callable[[str | None], None], loopback: bool
) -> None:
    endpoint = Endpoint(
        token=secrets.token_urlsafe(), proof=secrets.token_urlsafe(), pid=os.getpid()
    )
    exchanges: set[asyncio.Task[None]] = set()

    def on_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        exchanges.add(task := asyncio.create_task(_exchange(endpoint, handle, reader, writer)))
        task.add_done_callback(exchanges.discard)
        task.add_done_callback(lambda _: writer.close())

    publish = partial(Published, places, name, endpoint, MAX_CONNECTIONS, loopback=loopback)
    published = await off_loop(STATE_FOLDER, publish, STATE_LIMIT_S)
    server = None
    try:
        server = await asyncio.start_server(on_connection, sock=published.socket)
        report(None)
        await next_value(published.is_intact, True, LOOK_AGAIN_S)
    finally:
        if server:
            server.close()
        for task in exchanges:
            task.cancel()
        await asyncio.gather(*exchanges, return_exceptions=True)
        with suppress(OSError, NoAnswerError):
            await off_loop(STATE_FOLDER, published.close, STATE_LIMIT_S)


async def _exchange(
    endpoint: Endpoint, handle: Handle, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    http = h11.Connection(h11.SERVER)
    with suppress(OSError, h11.ProtocolError):
        async with asyncio.timeout(READ_LIMIT_S):
            posted = await _posted(http, reader, f"Bearer {endpoint.token}".encode())
        if posted is None:
            return
        reply, hung_up = (
            asyncio.ensure_future(handle(*posted)),
            asyncio.ensure_future(_end_of(reader)),
        )
        try:
            await asyncio.wait([reply, hung_up], return_when=asyncio.FIRST_COMPLETED)
            if not reply.done():
                return
        finally:
            for task in (reply, hung_up):
                task.cancel()
        body = json.dumps(reply.result() | {"proof": endpoint.proof}).encode()
        headers = [("Content-Length", str(len(body))), ("Connection", "close")]
        for event in (h11.Response(status_code=HTTPStatus.OK, headers=headers), h11.Data(body)):
            writer.write(http.send(event))
        await writer.drain()


async def _posted(
    http: h11.Connection, reader: asyncio.StreamReader, authorization: bytes
) -> tuple[str, Record] | None:
    """None for a stranger, and for what is too large or no JSON object."""
    path, body = "", bytearray()
    while not isinstance(event := http.next_event(), h11.EndOfMessage):
        if event is h11.NEED_DATA:
            http.receive_data(await reader.read(READ_BYTES))
        elif isinstance(event, h11.Request):
            given = dict(event.headers).get(b"authorization", b"")
            if not secrets.compare_digest(given, authorization):
                return None
            path = event.target.decode(errors="replace")
        elif isinstance(event, h11.Data) and len(body) + len(event.data) <= MAX_BODY_BYTES:
            body += event.data
        else:
            return None
    record = parse(bytes(body))
    return None if record is None else (path, record)


async def _end_of(reader: asyncio.StreamReader) -> None:
    with suppress(OSError):
        await reader.read(1)
