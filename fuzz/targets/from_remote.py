"""What a remote sends: its lines, its updates and its replies. It may say anything."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import replace

from agent_island.clients.registry import history_of
from agent_island.core.answers import Offer
from agent_island.core.errors import IslandError
from agent_island.core.events import RateLimit
from agent_island.core.messages import not_sent
from agent_island.core.page import Page, page_reply
from agent_island.core.reply_size import serialise
from agent_island.core.requests import summary
from agent_island.core.session import Rule, UsageWarning
from agent_island.engine.warning_watch import Meter
from agent_island.link.far_values import Viewer, Whereabouts
from agent_island.link.lines import ClosedError, Lines
from agent_island.link.requests import GARBLED
from agent_island.link.values import decode_value, encode_value
from agent_island.link.whole_rows import encode_whole
from fuzz.homes import ALL_RECORDS, sessions_in
from fuzz.links import NAME, linked, new_engine, new_loop, pipe
from fuzz.oracles import LoggedFaults, check_line, check_session, check_times
from fuzz.samples import copilot_events, transcripts
from fuzz.values import extremes, in_pieces, mutated, words_of

LAST_ID = "the-last"


def prepare():
    (loop, escaped), logged = new_loop(), LoggedFaults()
    transcripts()
    asking_id, clients = copilot_events().id, ("copilot", "codex", "claude")
    sessions = [one for client in clients for one in sessions_in(client).values()]
    sessions.sort(key=lambda one: one.session_id != asking_id)
    words = words_of("link/*.py", "remotes/remote.py", "core/session.py", "core/requests.py")
    words += [one.session_id for one in sessions]
    updates, replies = _updates(sessions), _replies(sessions[0])
    last = {"sessions": [encode_whole(replace(sessions[0], session_id=LAST_ID))]}

    def run(checking):
        loop.run_until_complete(checking)
        assert not escaped, escaped[0]
        assert not logged.faults, logged.faults[0]

    for update in updates[:2]:
        for extreme in extremes(update):
            run(_check_updates([extreme], last))
    for kind, reply in replies:
        for extreme in extremes(reply) if kind is not Page else ():
            _check_reply(kind, extreme)

    def check(source):
        match source.ConsumeIntInRange(0, 3):
            case 0:
                pieces = [
                    b"\n",
                    b"{",
                    b"}\n",
                    b"\r\n",
                    b"{}",
                    source.ConsumeBytes(9),
                    b"x" * 70_000,
                ]
                count = source.ConsumeIntInRange(0, 9)
                data = b"".join(source.PickValueInList(pieces) for _ in range(count))
                run(_check_lines(in_pieces(source, data)))
            case 1:
                kind, reply = source.PickValueInList(replies)
                _check_reply(kind, mutated(source, reply, words))
            case _:
                count = source.ConsumeIntInRange(1, 4)
                some = [
                    mutated(source, source.PickValueInList(updates), words) for _ in range(count)
                ]
                run(_check_updates(some, last))

    return check


def _updates(sessions):
    now, first = time.time(), sessions[0]
    warnings = tuple(UsageWarning(rule, 9, 5, "", "", "") for rule in Rule)
    warnings += (UsageWarning(Rule.CONTEXT_TOKENS, 9, 5, "", "", "", None, "kin"),)
    usage = replace(first.usage, subagents_at_least=9, tokens_at_least=9)
    warned = replace(first, warnings=warnings, usage=usage, progress=(1, 2), to_dos=(1, 2))
    meter = Meter("codex", RateLimit("codex", 300, 95.0, now + 3_600), now)
    rest = {"now": now, "meters": encode_value([meter]), "problems": ["a disk hangs"]}
    tokens = {"tokens": [[first.session_id, 99, 99]], "gone": [sessions[1].session_id]}
    updates = [
        {"sessions": [encode_whole(warned)], "now": now},
        tokens | rest,
        {"offerChanged": first.session_id},
        *({"sessions": [encode_whole(one)], **rest} for one in sessions),
    ]
    return json.loads(json.dumps(updates))


def _replies(session):
    history = history_of(session)
    page = history.older(None, ALL_RECORDS)
    requests = [entry.request for entry in page.entries if entry.request]
    values = [
        *(replace(page, entries=(entry,)) for entry in page.entries),
        *(Offer(request, {"id": 1}, "allow it") for request in requests),
        history.find("Fix"),
        not_sent(IslandError("it is closed")),
        Whereabouts((Viewer(7, True, ("::1", 1, "::1", 22)),), ".vscode-server", ("tmux",)),
    ]
    sent = json.loads(json.dumps(encode_value(values)))
    assert [decode_value(type(one), its) for one, its in zip(values, sent, strict=True)] == values
    return [(type(one), its) for one, its in zip(values, sent, strict=True)]


async def _check_lines(pieces):
    """Each whole line that starts as an object comes once, however the bytes are cut."""
    (source, far_sink), (far_source, sink) = pipe(), pipe()
    lines, received = Lines(source, sink), []

    def write():
        with far_sink, far_source:
            for piece in pieces:
                far_sink.write(piece)
                far_sink.flush()

    writing = asyncio.create_task(asyncio.to_thread(write))
    with suppress(ClosedError):
        while True:
            received.append(await lines.receive())
    await writing
    assert received == [line for line in b"".join(pieces).split(b"\n")[:-1] if line[:1] == b"{"]


def _check_reply(kind, sent):
    """It is refused, or is a value that can be shown and is the same after another crossing."""
    try:
        value = decode_value(kind, sent)
    except IslandError:
        return
    assert type(value) is kind
    check_times(value)
    again = json.dumps(encode_value(value))
    assert json.dumps(encode_value(decode_value(kind, json.loads(again)))) == again
    if kind is Page:
        serialise(page_reply({}, value))
    elif kind is Offer:
        summary(value.request)


async def _check_updates(updates, last):
    """All that it shows is safe and marked as the remote's, and a sound update still arrives."""
    engine = new_engine()
    remote, near, far = linked(engine)
    engine.on_event(serialise)
    snapshots = []
    engine.on_snapshot(snapshots.append)
    for update in (*updates, last):
        await far.send(json.dumps({"method": "event", "params": update}).encode())
    await far.send(json.dumps({"id": 0, "error": {"message": "the end"}}).encode())
    [ending] = await asyncio.gather(remote.follow(), return_exceptions=True)
    engine.step()
    for one in (near, far, engine):
        one.close()
    if not isinstance(ending, IslandError):
        raise ending
    assert str(ending) == GARBLED or LAST_ID in engine.snapshot.sessions
    for snapshot in snapshots:
        check_times(snapshot.limits)
        for text in (*snapshot.problems, *(one.text for one in snapshot.notices)):
            check_line(text)
    for session in {id(one): one for seen in snapshots for one in seen.sessions.values()}.values():
        check_session(session)
        assert (session.remote, session.name.rpartition("@")[2]) == (NAME, NAME)
        assert (session.path, session.home, session.process) == (None, None, None)
