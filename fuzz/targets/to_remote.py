"""What is asked of a remote. It answers each request once, and reads as this machine would."""

import asyncio
from contextlib import suppress
from functools import partial

from agent_island.clients.registry import CLIENTS, history_of
from agent_island.core.answers import Allow, Offer
from agent_island.core.errors import IslandError
from agent_island.core.requests import Command
from agent_island.far.operations import Operations
from agent_island.ipc.rpc import Answering
from agent_island.link import lines
from agent_island.link.values import encode_value
from agent_island.remotes.handles import RemoteHistory
from fuzz.homes import sessions_in
from fuzz.links import linked, new_engine, new_loop
from fuzz.oracles import LoggedFaults
from fuzz.samples import copilot_events, gemini_chat, opencode_rows, transcripts
from fuzz.values import in_pieces, mutated, words_of

# Left out are `follow`, which comes once, and those that write to the terminal of any process.
OPERATIONS = {
    "acknowledge": {"keys": ["a"]},
    "read": {"method": "older", "arguments": [None, 5]},
    "runs": {"known": 1},
    "cancel": {},
    "compact": {},
    "deliver": {"text": "Hello", "sender": "me"},
    "offer": {},
    "answer": {"offer": encode_value(Offer(Command("ls"), {})), "answer": encode_value(Allow())},
    "reply": {"text": "Go on"},
    "unknown": {},
}
NUMBERS = [0, 1, 5, -1, 4_096, 2**31, 2**63 - 1]
ANSWER_LIMIT_S = 20.0


def prepare():
    lines.FLOOD_LINES = float("inf")  # A fuzzer is a flood
    for write in (transcripts, gemini_chat, copilot_events, opencode_rows):
        write()
    own = [session for client in CLIENTS for session in sessions_in(client).values()]
    pages = {one.session_id: history_of(one).older(None, 3) for one in own}
    cursors = [cursor for page in pages.values() for cursor in (page.before, page.after) if cursor]
    words, (loop, escaped) = words_of("far/operations.py", "core/answers.py"), new_loop()
    logged, tasks = LoggedFaults(), []

    async def start():
        remote, near, far = linked(engine := new_engine())
        far_end = Answering(far, Operations(lambda: far.is_behind).handle, far.close)
        tasks.extend(map(asyncio.create_task, (far_end.run(), remote.follow(), far.keep_alive())))
        while len(engine.snapshot.sessions) < len(own):
            await asyncio.sleep(0.01)
        return remote, near

    remote, near = loop.run_until_complete(start())

    def reading(source, session):
        page = pages[session.session_id]
        text = source.ConsumeUnicodeNoSurrogates(source.ConsumeIntInRange(0, 6))
        cursor = source.PickValueInList([page.before or "", page.after or "", *cursors[:2]])
        if not source.ConsumeIntInRange(0, 2):
            cursor = text.join(piece.decode() for piece in in_pieces(source, cursor.encode()))
        size, seqs = source.ConsumeIntInRange(1, 9), [entry.seq for entry in page.entries]
        call_id = session.wait and session.wait.call_id
        return source.PickValueInList(
            [
                ("page", cursor),
                ("older", cursor, size),
                ("newer", cursor, size),
                ("text", source.PickValueInList(seqs + NUMBERS)),
                ("request", source.PickValueInList([call_id or "", text])),
                ("find", source.PickValueInList(["Fix", text]), cursor or None),
                ("context_sizes",),
            ]
        )

    async def check_reading(session, method, *arguments):
        there, here = RemoteHistory(remote, session), history_of(session)
        read = partial(_outcome, method, arguments)
        logged.faults.clear()
        assert await asyncio.to_thread(read, there) == read(here), (method, arguments)
        assert not logged.faults, logged.faults[0]

    async def check_request(operation, params):
        """A request of the wrong shape is the app's own fault, so it need only be refused."""
        with suppress(IslandError):
            await asyncio.wait_for(remote.ask(operation, object, **params), ANSWER_LIMIT_S)

    def check(source):
        session, noise = source.PickValueInList(own), source.ConsumeBytes(8)
        near.write(b"\n" + source.PickValueInList([b"", b"{", b'{"id":[]}']) + noise)
        operation = source.PickValueInList(list(OPERATIONS))
        params = mutated(source, {"session": session.session_id, **OPERATIONS[operation]}, words)
        params.pop("operation", None)  # That is the name of an argument of `ask`
        loop.run_until_complete(check_request(operation, params))
        loop.run_until_complete(check_reading(session, *reading(source, session)))
        assert not escaped, escaped[0]
        assert not any(task.done() for task in tasks), tasks

    return check


def _outcome(method, arguments, history):
    try:
        return getattr(history, method)(*arguments)
    except IslandError as error:
        return type(error)
