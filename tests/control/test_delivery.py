import asyncio
import json
import sys
from dataclasses import replace

import pytest

from agent_island.agents import codex_daemon
from agent_island.agents.codex_queue import find_program
from agent_island.control.messages import deliver, has_shown, mark
from agent_island.core.errors import IslandError
from agent_island.core.session import Process, Provider, State
from tests.support.codex_daemon import ACTIVE, IDLE, needs_unix_sockets, refuse, stand_in

pytestmark = pytest.mark.usefixtures("impatient")

TEXT = 'From docs: "go on"\n& café'
PEER = {"origin": {"kind": "peer"}}


def codex_prompt(text):
    item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def claude_prompt(text, **fields):
    return {"type": "user", "message": {"content": f"A peer says:\n{text}\n\nNote"}, **fields}


ENQUEUED = {"type": "queue-operation", "operation": "enqueue", "content": TEXT}
JOINED = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": TEXT, **PEER}}
HELD = {"type": "system", "content": "Held peer message from docs"}
DROPPED = {"type": "system", "content": "Dropped a peer message from docs: identical to the last"}


def told(receipt):
    return receipt.status.value, receipt.may_have_arrived


@pytest.fixture
def claude(session, home):
    process = Process(1, 1.0, inbox=str(home / "inbox"))
    return replace(session, provider=Provider.CLAUDE, on_daemon=False, process=process)


@needs_unix_sockets
@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        ([ENQUEUED, claude_prompt(TEXT, **PEER)], ("delivered", True)),
        ([ENQUEUED, JOINED], ("delivered", True)),
        ([ENQUEUED], ("queued", True)),
        ([HELD], ("queued", True)),
        ([DROPPED], ("failed", False)),
        ([claude_prompt(TEXT), claude_prompt(f"{TEXT}!", **PEER)], ("failed", True)),
    ],
)
def test_claudes_transcript_decides_the_receipt(claude, write, effect, expected):
    write(claude_prompt(TEXT, **PEER))
    frames = []

    async def take(reader, writer):
        frames.append(json.loads(await reader.readline()))
        write(*effect)
        writer.close()

    async def scenario():
        async with await asyncio.start_unix_server(take, claude.process.inbox):
            return await deliver(claude, TEXT, "docs")

    assert told(asyncio.run(scenario())) == expected
    assert [(f["session_id"], f["from"], f["message"]["content"]) for f in frames] == [
        ("one", "docs", TEXT)
    ]


def test_a_message_with_no_route_is_known_not_to_have_arrived(claude, session, monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))
    for unreachable in (claude, session, replace(session, live=False)):
        assert told(asyncio.run(deliver(unreachable, TEXT, "docs"))) == ("failed", False)


@needs_unix_sockets
@pytest.mark.parametrize(
    ("status", "behaviour", "expected"),
    [
        (IDLE, "shows", ("delivered", True)),
        (IDLE, "stores", ("queued", True)),
        (ACTIVE, "stores", ("queued", True)),
        (IDLE, "refuses", ("failed", False)),
        (IDLE, "hangs", ("failed", True)),
    ],
)
def test_codexs_rollout_decides_the_receipt(
    places, session, write, monkeypatch, status, behaviour, expected
):
    monkeypatch.setattr(codex_daemon, "CALL_LIMIT_S", 1.0)
    handlers = {
        "shows": lambda params: write(codex_prompt(params["input"][0]["text"])),
        "stores": lambda _: write(codex_prompt("Something else")),
        "refuses": refuse,
        "hangs": lambda _: None,
    }

    async def scenario():
        async with stand_in(places.codex_home, one=status) as daemon:
            daemon.handlers["thread/queue/add"] = handlers[behaviour]
            daemon.handlers["thread/queue/start"] = refuse
            return await deliver(session, TEXT, "docs")

    assert told(asyncio.run(scenario())) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_codexs_own_copy_gets_the_message_as_one_argument(places, session, monkeypatch, home):
    program = places.codex_home / "packages" / "standalone" / "current" / "codex"
    program.parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\nprintf "%s|" "$@" > "$CODEX_HOME/given"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    working = replace(session, on_daemon=False, state=State.WORKING)

    assert told(asyncio.run(deliver(working, TEXT, "docs"))) == ("queued", True)
    assert (places.codex_home / "given").read_text() == f"queue|--thread=one|--message={TEXT}|"


@pytest.mark.skipif(sys.platform != "win32", reason="batch files are Windows' own")
def test_a_message_never_goes_through_a_batch_file(places, home, monkeypatch):
    (home / "codex.cmd").write_text("@echo off")
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(IslandError, match="not found"):
        find_program(places.codex_home)

    vendor = "node_modules/@openai/codex/node_modules/@openai/codex-win32-x64/vendor/x86_64/bin"
    (home / vendor).mkdir(parents=True)
    (home / vendor / "codex.exe").touch()
    assert find_program(places.codex_home) == home / vendor / "codex.exe"


def test_a_message_has_shown_only_as_a_whole_record_past_the_mark(session, write, transcript):
    write(codex_prompt(TEXT))
    after = mark(session)
    with transcript.open("a") as file:
        file.write(f"garbage\n{json.dumps(codex_prompt(TEXT))}")
    assert not asyncio.run(has_shown(session, TEXT, after))

    with transcript.open("a") as file:
        file.write("\n")
    assert asyncio.run(has_shown(session, TEXT, after))
