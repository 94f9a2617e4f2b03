"""SQLite lets any column hold any value. A row whose key makes no sense costs only itself."""

import time

import pytest

from agent_island.clients.registry import CLIENTS
from tests.clients.opencode.actor import Session
from tests.support.instance import ask

ODD = [None, -1, 2**63 - 1, 1e308, "text", b"\xff"]


@pytest.mark.parametrize("column", ["id", "session_id", "time_created", "time_updated"])
def test_the_rest_is_listed_shown_and_summed(column):
    session = Session(CLIENTS["opencode"].default_home(), "/src/billing")
    for place, value in enumerate(ODD):
        session.prompt(f"Odd {place}").finish(tokens=0)
        last = "(SELECT max(rowid) FROM message)"
        session.sql(f"UPDATE message SET {column} = ? WHERE rowid = {last}", value)
    session.prompt("Sound").finish("It is done", tokens=900)

    [row] = ask("ls")["sessions"]

    assert row["state"] == "your_turn"
    assert [one["text"] for one in ask("show", session.id)["events"][-2:]] == [
        "Sound",
        "It is done",
    ]
    assert [one["inputTokens"] for one in ask("usage", "--by", "day")["rows"]] == [900]
    [stored] = CLIENTS["opencode"].archive(str(session.home)).listing()
    assert stored.written_at == pytest.approx(time.time(), abs=60)
