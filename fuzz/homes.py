"""What must hold as a client's home is listed, shown and summed, whatever is in its files."""

import json
import time
from collections.abc import Iterable

from agent_island.clients.registry import CLIENTS, DEFAULT_SETTINGS, REMEDIES, history_of
from agent_island.core.page import Entry, Kind, Page, page_reply
from agent_island.core.reply_size import serialise
from agent_island.core.requests import summary
from agent_island.core.roster import Roster
from agent_island.core.session import Session, State
from agent_island.core.sighting import SourceOptions
from agent_island.link.values import decode_value, encode_value
from agent_island.transcripts.passages import Passage
from fuzz.oracles import check_session, check_times

ALL_RECORDS = 1_000
LAST_PROMPT, LAST_ERROR = "The last prompt", "The last error"


def sessions_in(client_id: str) -> dict[str, Session]:
    client, roster = CLIENTS[client_id], Roster(DEFAULT_SETTINGS, REMEDIES)
    source = client.source(str(client.default_home()), SourceOptions(reads_projects=False))
    for sighting in source.survey(0.0).seen:
        roster.see(sighting)
    roster.refresh(time.time())
    if roster.failures:
        raise roster.failures[0]
    for session in roster.sessions.values():
        check_session(session)
    return dict(roster.sessions)


def check_shown(session: Session, page_records: int) -> Page:
    """Its pages hold each entry once, whatever their size, and can cross a remote's link.

    Returns all of them as one.
    """
    history = history_of(session)
    whole = history.older(None, ALL_RECORDS)
    check_times(whole)
    serialise(page_reply({}, whole))
    assert decode_value(Page, json.loads(json.dumps(encode_value(whole)))).after == whole.after
    assert [one.seq for one in whole.entries] == sorted({one.seq for one in whole.entries})

    pages = [history.older(None, page_records)]
    while pages[0].before:
        pages.insert(0, history.older(pages[0].before, page_records))
    assert [entry for page in pages for entry in page.entries] == list(whole.entries)
    if pages[1:]:
        rest = history.newer(pages[1].before, ALL_RECORDS)
        assert pages[0].entries + rest.entries == whole.entries
    for entry in pages[-1].entries[:1]:
        assert history.text(entry.seq) == entry.text
    if session.wait and session.wait.call_id and (request := history.request(session.wait.call_id)):
        summary(request)
    assert all(size >= 0 for size in history.context_sizes())
    return whole


def check_passages(passages: Iterable[Passage]) -> None:
    """Each field has its declared type, or a remote's page would be refused."""
    for passage in passages:
        entry = passage.entry(0, None, with_request=True)
        assert decode_value(Entry, json.loads(json.dumps(encode_value(entry)))).kind is entry.kind
        if entry.request:
            summary(entry.request)


def check_summed(client_id: str) -> None:
    client = CLIENTS[client_id]
    archive = client.archive(str(client.default_home()))
    for stored in archive.listing():
        check_times(stored)
        for call in archive.tally(stored, None).calls:
            check_times(call)
            assert min(call[1].tokens) >= 0


def check_next_turn(client_id: str, writer) -> None:
    """Whatever came before, a turn that fails now leaves its error for the person."""
    writer.interrupt().prompt(LAST_PROMPT).fail(LAST_ERROR)
    session = sessions_in(client_id)[writer.id]
    seen = session.state, session.wait and session.wait.text
    assert seen == (State.ERROR, LAST_ERROR), (client_id, seen, session.state_evidence)
    last = history_of(session).older(None, 2).entries[-1]
    assert (last.kind, last.text) == (Kind.ERROR, LAST_ERROR)
