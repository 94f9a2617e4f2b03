"""JSON-RPC on a WebSocket."""

from collections.abc import Callable

from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed

from agent_island.core.errors import IslandError
from agent_island.ipc.rpc import Answering, Handle


class WebSocketChannel:
    def __init__(
        self, connection: Connection, error_for: Callable[[ConnectionClosed], IslandError]
    ) -> None:
        """`error_for` gives what to raise once the connection has closed."""
        self._connection, self._error_for = connection, error_for

    async def send(self, message: bytes) -> None:
        try:
            await self._connection.send(message, text=True)
        except ConnectionClosed as error:
            raise self._error_for(error) from error

    async def receive(self) -> bytes:
        try:
            return await self._connection.recv(decode=False)
        except ConnectionClosed as error:
            raise self._error_for(error) from error


async def answer_on(connection: Connection, handle: Handle) -> None:
    """Answer its requests until the connection ends."""
    channel = WebSocketChannel(connection, lambda _: IslandError("the connection has closed"))
    await Answering(channel, handle, connection.transport.abort).run()
