"""Codex's daemon, as far as answering needs it: it holds threads, asks, and acts on the answer."""

import json
import os
import time
from contextlib import suppress
from itertools import count

from websockets.exceptions import ConnectionClosed

from agent_island.clients.codex.daemon.offers import COMMAND
from agent_island.demo.writers import CodexThread
from tests.soak.week.clock import touch
from tests.support.codex_daemon import ACTIVE, ASKING, IDLE, StandIn


class Daemon(StandIn):
    """It holds one thread at a time."""

    def __init__(self, home):
        super().__init__({})
        self.home, self.thread = home, None
        self.heard = []  # The answers and prompts that have reached it
        self._lock = self._request = None
        self._ids = count(1)
        for folder in ("app-server-daemon", "thread-writer-locks"):
            (home / folder).mkdir(parents=True)
        (home / "app-server-daemon" / "daemon.pid").write_text(json.dumps({"pid": os.getpid()}))

    async def open_thread(self):
        if self.thread:
            touch(self.home, self.thread.interrupt().path)
            await self._tell("thread/closed")
            self.threads.clear()
            self.close()
        self.thread = CodexThread(self.home, "/src/billing", time.time)
        self._lock = (self.home / "thread-writer-locks" / f"{self.thread.id}.lock").open("w")
        import fcntl  # Windows has none, and collects this file too

        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def close(self):
        if self._lock:
            os.unlink(self._lock.name)
            self._lock.close()

    async def ask(self, command):
        self.thread.prompt()
        params = {"threadId": self.thread.id, "turnId": self.thread.turn_id, "command": command}
        params |= {"itemId": self.thread.call(cmd=command)}
        params |= {"availableDecisions": ["accept", "acceptForSession", "cancel"]}
        self._request = {"id": next(self._ids), "method": COMMAND, "params": params}
        self.written_at = int(time.time())
        await self._set(ASKING)

    async def finish(self):
        self.thread.prompt().finish()
        await self._set(IDLE)

    async def serve(self, link):
        self.links.append(link)
        with suppress(ConnectionClosed):
            async for data in link:
                await self._take(link, json.loads(data))
        self.links.remove(link)

    async def _take(self, link, message):
        method = message.get("method")
        if method is None:
            await self._obey(message)
        elif "id" in message:
            await link.send(json.dumps({"id": message["id"], **self._answer(message)}))
        if method == "thread/resume" and self._request:
            await link.send(json.dumps(self._request))
        elif method == "turn/start":
            self.heard.append(words := message["params"]["input"][0]["text"])
            self.thread.prompt(words)
            await self._set(ACTIVE)

    async def _obey(self, answer):
        asked, self._request = self._request, None
        assert answer["id"] == asked["id"]
        self.heard.append(decision := answer["result"]["decision"])
        status = "declined" if decision == "cancel" else "completed"
        item = {"type": "CommandExecution", "id": asked["params"]["itemId"], "status": status}
        self.thread.append(self.thread.event("item_completed", item=item)).result(item["id"])
        if decision == "cancel":
            self.thread.interrupt()
        await self._set(IDLE if decision == "cancel" else ACTIVE)

    async def _set(self, status):
        self.threads[self.thread.id] = status
        await self._tell("thread/status/changed", status=status)

    async def _tell(self, method, **params):
        notice = {"method": method, "params": {"threadId": self.thread.id, **params}}
        for link in list(self.links):
            with suppress(ConnectionClosed):
                await link.send(json.dumps(notice))
