"""The operations of the local socket and of a peer's link, and a peer's rows."""

import asyncio
import json
import time
from contextlib import suppress

from agent_island.core import reply_size
from agent_island.core.errors import IslandError
from agent_island.link import rows
from agent_island.service.operations.table import OPERATIONS, handle_for
from agent_island.service.service import Service
from fuzz.oracles import check_session
from fuzz.samples import PLACES, transcripts
from fuzz.values import extremes, mutated, words_of
from tests.support.waiting import eventually

# These reach a service that a request names, or end the app.
LEFT_OUT = ("push_test", "quit")
ANSWER_WAITS_S = [0.02, 0.02, 0.001, 0.0001]  # A caller may hang up at any moment
START_LIMIT_S = 120.0  # Each module is instrumented as it is imported


def prepare():
    loop, ids = asyncio.new_event_loop(), [one.id for one in transcripts().values()]
    words = [*words_of("service/operations/*.py", "link/rows.py"), *ids * 20]
    escaped = []
    loop.set_exception_handler(lambda loop, context: escaped.append(context))

    async def start():
        service = Service(PLACES)
        await service.load()
        service.start()
        await eventually(lambda: service.snapshot.sessions.keys() >= set(ids), START_LIMIT_S)
        return service

    service = loop.run_until_complete(start())
    operations = [
        (who, name) for who, table in OPERATIONS.items() for name in table if name not in LEFT_OUT
    ]
    shared = rows.encode(rows.Shared(service.engine.find(ids[0]), answered=False))
    plausible = {"name": ids[0], "to": ids[1], "message": "Hello", "seconds": 5, "sinceSeconds": 60}
    plausible |= {
        "caller": {"threadId": ids[0]},
        "sessionId": ids[0],
        "agents": ids,
        "reason": "Why",
    }
    plausible |= {"agent": ids[0], "target_agent": ids[0], "action": "nudge", "max_lines": 9}
    plausible |= {"limit": 9, "filter": "", "on": True, "id": "A" * 52, "keys": []}

    for extreme in extremes(shared):
        if found := rows.decode(extreme, "box", time.time()):
            check_session(found.session)

    def check(source):
        caller, name = source.PickValueInList(operations)
        params = json.loads(json.dumps(mutated(source, plausible, words)))
        answer = handle_for(service, caller, "peer")(name, params, reply_size.serialise)
        wait_s = source.PickValueInList(ANSWER_WAITS_S)
        with suppress(IslandError, TimeoutError):
            reply_size.serialise(loop.run_until_complete(asyncio.wait_for(answer, wait_s)))
        if found := rows.decode(mutated(source, shared, words), "box", time.time()):
            check_session(found.session)
        assert not escaped, escaped[0]

    return check
