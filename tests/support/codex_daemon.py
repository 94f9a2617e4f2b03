"""A stand-in for Codex's daemon on a real socket, for faults that the real one will not show."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed

from agent_island.clients.codex.daemon.address import SOCKET
from agent_island.clients.codex.details import Details

needs_unix_sockets = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets")

ON_DAEMON = Details(on_daemon=True)
IDLE = {"type": "idle"}
ACTIVE = {"type": "active", "activeFlags": []}
ASKING = {"type": "active", "activeFlags": ["waitingOnApproval"]}


class RefusalError(Exception):
    code = -32_600


class OverloadError(RefusalError):
    code = -32_001


class StandIn:
    """A handler takes the params and returns the result. None leaves the call unanswered."""

    def __init__(self, threads):
        self.threads = threads
        self.written_at = 1_000
        self.received = []
        self.links = []
        self.handlers = {
            "thread/loaded/list": lambda _: {"data": list(self.threads)},
            "thread/read": self.read,
        }

    def read(self, params):
        status = self.threads[params["threadId"]]
        return {"thread": {"status": status, "updatedAt": self.written_at}}

    @property
    def methods(self):
        return [message.get("method") for message in self.received]

    async def send(self, message):
        *_, link = (one for one in self.links if one.close_code is None)
        await link.send(message if isinstance(message, str) else json.dumps(message))

    async def change(self, thread_id, status):
        self.threads[thread_id] = status
        params = {"threadId": thread_id, "status": status}
        await self.send({"method": "thread/status/changed", "params": params})

    async def serve(self, link):
        self.links.append(link)
        with suppress(ConnectionClosed):
            async for data in link:
                self.received.append(message := json.loads(data))
                if "id" in message and (answer := self._answer(message)):
                    await link.send(json.dumps({"id": message["id"], **answer}))

    def _answer(self, call):
        try:
            result = self.handlers.get(call["method"], lambda _: {})(call["params"])
        except (RefusalError, KeyError) as error:
            return {
                "error": {"code": getattr(error, "code", RefusalError.code), "message": str(error)}
            }
        return None if result is None else {"result": result}


def failing(error, times, handler):
    """A handler that raises the error at first."""
    errors = [error] * times

    def handle(params):
        if errors:
            raise errors.pop()
        return handler(params)

    return handle


def refuse(_params):
    raise RefusalError("not now")


def stand_in(codex_home, **threads):
    return listening(StandIn(threads), codex_home)


@asynccontextmanager
async def listening(daemon, codex_home):
    from websockets.asyncio.server import unix_serve

    link, socket = codex_home / SOCKET, codex_home.parent / "daemon"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(socket)
    async with unix_serve(daemon.serve, str(socket)):
        yield daemon


@asynccontextmanager
async def following(follow, place, **options):
    """Run a follower. Yields a function that waits for its next report."""
    reports = asyncio.Queue()
    task = asyncio.create_task(follow(place, lambda *report: reports.put_nowait(report), **options))
    await asyncio.sleep(0)  # Its first look
    try:
        yield lambda: asyncio.wait_for(reports.get(), 10)
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
