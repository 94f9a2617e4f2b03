"""What is posted to the plugin's socket. Only the person's answer ever comes back as a decision."""

import asyncio
import json
import time
from contextlib import asynccontextmanager, suppress

from agent_island.clients.claude.plugin import SOCKET
from agent_island.clients.claude.plugin.answerer import ClaudeAnswerer
from agent_island.clients.client import AnsweringApp
from agent_island.core.answers import Allow, Choose, Deny, Picked, fits
from agent_island.core.errors import IslandError
from agent_island.core.reply_size import serialise
from agent_island.core.requests import Command, summary
from agent_island.demo.writers import ClaudeSession, stamp
from agent_island.ipc.endpoint import endpoint_file, endpoint_in
from fuzz.homes import sessions_in
from fuzz.links import new_engine, new_loop
from fuzz.oracles import LoggedFaults, check_line, check_times
from fuzz.samples import PLACES, QUESTION
from fuzz.values import extremes, in_pieces, mutated, words_of
from tests.support.plugin import RULE

CALLS = [
    ("Bash", {"command": "make", "description": "Build"}),
    ("Edit", {"file_path": "/a.py", "old_string": "a", "new_string": "b"}),
    ("AskUserQuestion", {"questions": [QUESTION]}),
    ("ExitPlanMode", {"plan": "Go"}),
    ("mcp__loud__shout", {"words": "Hey"}),
]
LOOK_S, SURE_S = 0.02, 20.0  # For what may never come, and for what must


def prepare():
    (loop, escaped), logged = new_loop(), LoggedFaults()
    words = words_of("clients/claude/plugin/*.py", "clients/claude/requests.py")
    plugin = loop.run_until_complete(Plugin(words).start())
    for extreme in extremes(plugin.news):
        loop.run_until_complete(plugin.check_news(extreme))

    def check(source):
        part = source.PickValueInList([plugin.check_bytes, plugin.check_hook, plugin.check_mod])
        loop.run_until_complete(part(source))
        assert not escaped, escaped[0]
        assert not logged.faults, logged.faults[0]

    return check


class Plugin:
    """Claude Code's end of it, with the app's real end on its real socket."""

    def __init__(self, words):
        self._words, self._writer = words, ClaudeSession(PLACES.claude_home).prompt()
        self._start, sessions = self._writer.path.read_bytes(), sessions_in("claude")
        self._session, self._sessions = sessions[self._writer.id], sessions
        limit = {"kind": "five_hour", "percentUsed": 95.0, "resetsAt": stamp(time.time() + 3_600)}
        self._mod = {"modId": "one", "sessionId": self._writer.id}
        self.news = self._mod | {"error": "It is busy", "rateLimits": [limit]}

    async def start(self):
        self._engine, self._changed = new_engine(), asyncio.Event()
        self._engine.on_event(serialise)
        self._linked, is_up = set(), asyncio.Event()
        app = AnsweringApp(
            lambda: self._sessions,
            lambda session_id: self._changed.set(),
            lambda key, is_linked: (self._linked.add if is_linked else self._linked.discard)(key),
            lambda limit: self._engine.take_limit("claude", limit, time.time()),
            lambda problem: is_up.set(),
        )
        self._answerer = ClaudeAnswerer("claude", PLACES, app)
        self._serving = asyncio.create_task(self._answerer.run())
        await is_up.wait()
        self._endpoint = endpoint_in(endpoint_file(PLACES, SOCKET))
        return self

    async def check_bytes(self, source):
        """Whatever is done to a request, one without the token is told nothing."""
        pieces = in_pieces(source, self._request("/news", self._mod))
        noise = [b"", b"\r\n", b"Transfer-Encoding: chunked\r\n", source.ConsumeBytes(6)]
        data = b"".join(piece + source.PickValueInList(noise) for piece in pieces)
        reader, writer = await asyncio.open_unix_connection(self._endpoint.socket)
        writer.write(data)
        writer.write_eof()
        with suppress(ConnectionError):
            reply = await asyncio.wait_for(reader.read(), SURE_S)
            assert not reply or self._endpoint.token.encode() in data
            assert b"decision" not in reply
        writer.close()

    async def check_hook(self, source):
        """An offer shows what the hook asks, and the hook gets the answer that was given."""
        tool, arguments = source.PickValueInList(CALLS)
        arguments = mutated(source, arguments, self._words)
        self._writer.path.write_bytes(self._start)
        self._writer.call(tool, **{key: arguments[key] for key in arguments if key != "name"})
        asked = {"session_id": self._writer.id, "tool_name": tool, "tool_input": arguments}
        asked = mutated(source, asked | {"permission_suggestions": [RULE]}, self._words)
        self._changed.clear()
        async with self._posted("/request", asked) as reply:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), LOOK_S)
            assert not (reply.done() and "decision" in reply.result())
            with suppress(IslandError):
                await self._answer(source, asked, await self._answerer.offer(self._session), reply)
        async with asyncio.timeout(SURE_S):  # Its hook has gone, and so must its offer
            with suppress(IslandError):
                while await self._answerer.offer(self._session):
                    await asyncio.sleep(0)

    async def _answer(self, source, asked, offer, reply):
        summary(offer.request)
        assert asked["session_id"] == self._writer.id
        if isinstance(offer.request, Command):
            assert offer.request.line == asked["tool_input"]["command"]
        picks = tuple(Picked(("A",), "1") for _ in getattr(offer.request, "questions", ()))
        every = Allow(), Allow(with_grant=True), Deny(), Deny("No"), Choose(picks)
        answer = source.PickValueInList([one for one in every if fits(one, offer)])
        answering = asyncio.create_task(self._answerer.answer(self._session, offer, answer))
        decision = (await asyncio.wait_for(reply, SURE_S))["decision"]
        answering.cancel()
        assert decision["behavior"] == ("deny" if isinstance(answer, Deny) else "allow")
        assert ("updatedPermissions" in decision) == (answer == Allow(with_grant=True))

    async def check_mod(self, source):
        """An order goes only to the mod of its session, whatever another says."""
        other = mutated(source, {"modId": "other", "sessionId": "other"}, self._words)
        other = {key: "other" if one == self._mod.get(key) else one for key, one in other.items()}
        self._writer.path.write_bytes(self._start)
        async with (
            self._posted("/orders", other) as others,
            self._posted("/orders", self._mod) as own,
        ):
            await self.check_news(self._mod)  # Once this is answered, both have been heard
            replying = asyncio.create_task(self._answerer.reply(self._session, "Go on"))
            order = (await asyncio.wait_for(own, SURE_S))["order"]
            assert (order["text"], others.done()) == ("Go on", False)
        news = mutated(source, self.news | {"orderId": order["id"]}, self._words)
        await self.check_news(news | {"modId": "one"})  # Or another mod would claim the session
        try:
            await asyncio.wait_for(replying, LOOK_S)
            raise AssertionError("a reply counts as delivered, and is not in the transcript")
        except (IslandError, TimeoutError) as error:
            check_line(str(error))

    async def check_news(self, news):
        async with self._posted("/news", news) as reply:
            assert await asyncio.wait_for(reply, SURE_S) == {"proof": self._endpoint.proof}
        self._engine.step()
        check_times(self._engine.snapshot.limits)
        assert all(one.peak <= 100 for one in self._engine.snapshot.episodes)

    def _request(self, path, record):
        body, token = json.dumps(record), self._endpoint.token
        head = f"Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}"
        return f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode()

    @asynccontextmanager
    async def _posted(self, path, record):
        """Yields the task that reads the reply. It hangs up at the end."""
        reader, writer = await asyncio.open_unix_connection(self._endpoint.socket)
        writer.write(self._request(path, record))

        async def read():
            return json.loads((await reader.read()).partition(b"\r\n\r\n")[2])

        reply = asyncio.create_task(read())
        try:
            yield reply
        finally:
            reply.cancel()
            writer.close()
