"""A stand-in for Codex's daemon on a real socket, for faults that the real one will not show."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed

from agent_island.agents.codex_daemon import SOCKET

needs_unix_sockets = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets")

IDLE = {"type": "idle"}
ACTIVE = {"type": "active", "activeFlags": []}
ASKING = {"type": "active", "activeFlags": ["waitingOnApproval"]}


class RefusalError(Exception):
    pass


class StandIn:
    """A handler takes the params and returns the result. None leaves the call unanswered."""

    def __init__(self, threads):
        self.threads = threads
        self.received = []
        self.links = []
        self.handlers = {
            "thread/loaded/list": lambda _: {"data": list(self.threads)},
            "thread/read": lambda params: {"thread": {"status": self.threads[params["threadId"]]}},
        }

    @property
    def methods(self):
        return [message.get("method") for message in self.received]

    async def send(self, message):
        await self.links[-1].send(message if isinstance(message, str) else json.dumps(message))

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
            return {"error": {"code": -32600, "message": str(error)}}
        return None if result is None else {"result": result}


def refuse(_params):
    raise RefusalError("not now")


@asynccontextmanager
async def stand_in(codex_home, **threads):
    from websockets.asyncio.server import unix_serve

    daemon, link, socket = StandIn(threads), codex_home / SOCKET, codex_home.parent / "daemon"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(socket)
    async with unix_serve(daemon.serve, str(socket)):
        yield daemon


@asynccontextmanager
async def following(follow, place):
    """Run a follower. Yields a function that waits for its next report."""
    reports = asyncio.Queue()
    task = asyncio.create_task(follow(place, lambda *report: reports.put_nowait(report)))
    await asyncio.sleep(0)  # Its first look
    try:
        yield lambda: asyncio.wait_for(reports.get(), 10)
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
