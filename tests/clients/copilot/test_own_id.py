"""A record's `agentId` makes it a subagent's, unless it names the session itself."""

from agent_island.clients.registry import CLIENTS
from tests.clients.copilot.actor import Session
from tests.support.instance import ask


def test_a_session_is_never_replaced_by_a_subagent_of_the_same_id():
    session = Session(CLIENTS["copilot"].default_home(), "/src/billing").prompt()
    twin = Session(session.home, session.cwd, root=session)
    twin.id = session.id
    twin.write("assistant.turn_start")
    session.fail()

    rows = ask("ls", "--all")["sessions"]

    assert [(row["tier"], row["state"]) for row in rows] == [("interactive", "error")]
