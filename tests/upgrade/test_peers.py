"""The first release and this one as peers."""

import json

import pytest

from agent_island.version import __version__
from tests.support.releases import Machine, assert_kept, await_link, first_release, pair
from tests.support.waiting import until

pytestmark = pytest.mark.upgrade

PORTS = 24_901, 24_902


def rings_on_the_other(here, here_app, there, there_app):
    """A turn ends here, rings there as well, and is dismissed there."""
    thread = here.thread().prompt().usage(450_000).finish("All 12 tests pass.")
    until(lambda: here_app.is_up and there_app.is_up)
    waiting = there_app.named("waiting")[-1]
    assert (waiting["sessionId"], waiting["text"]) == (thread.id, "All 12 tests pass.")
    own, seen = (row_of(machine, thread) for machine in (here, there))
    assert seen["name"] == f"{own['name']}@{seen['peer']}"
    for key in ("title", "provider", "tier", "state", "cwd"):
        assert seen[key] == own[key]
    assert seen["usageStats"]["contextTokens"] == 450_000
    assert [warning["rule"] for warning in seen["usageWarnings"]] == ["contextTokens"]

    assert there.ask("dismiss")["dismissed"] == [thread.id]
    until(lambda: not here_app.is_up)

    thread.prompt().question("Which database?")
    until(lambda: here_app.is_up and there_app.is_up)
    assert there_app.waits()[-1] == (thread.id, "needs_input")
    here.run("dismiss")
    until(lambda: not there_app.is_up)


def carries_a_message(sender, receiver, session):
    name = until(lambda: row_of(sender, session))["name"]
    assert sender.ask("send", name, "Pull first ✓")["status"] == "delivered"
    assert session.texts[-1].endswith("\nPull first ✓")
    for machine in (sender, receiver):
        [newest] = machine.ask("audit", "--limit", "1")["entries"]
        assert (newest["action"], newest["status"]) == ("message", "delivered")


def row_of(machine, session):
    rows = machine.ask("ls")["sessions"]
    return next((row for row in rows if row["sessionId"] == session.id), None)


@pytest.mark.parametrize("old_begins", [True, False], ids=["old begins", "new begins"])
def test_they_find_each_other_pair_ring_and_carry_messages(old, new, claude_on, old_begins):
    one, other = (old, new) if old_begins else (new, old)
    for machine, port in zip((one, other), PORTS, strict=True):
        machine.switch_lan_on(port)
    session = claude_on(other)
    with one.serve() as one_app, other.serve() as other_app:
        one_id, other_id = one.own_id(), other.own_id()
        until(lambda: one.link_to(other_id) == other.link_to(one_id) == "unpaired", 30)
        one.run("pair", other_id)
        until(lambda: one.link_to(other_id) == "waiting")
        other.run("pair", one_id)
        await_link(one, other)
        versions = [machine.ask("peers")["peers"][0]["version"] for machine in (new, old)]
        assert versions == ["0.1.0", __version__]

        rings_on_the_other(one, one_app, other, other_app)
        carries_a_message(one, other, session)

        one.run("unpair", other_id)
        until(lambda: other.link_to(one_id) == "waiting")


def test_a_pairing_and_what_has_rung_outlast_the_upgrade_of_one(home, old, claude_on):
    stays = Machine(home / "stays", first_release())
    for machine, port in zip((old, stays), PORTS, strict=True):
        machine.switch_lan_on(port)
    sessions = claude_on(old), claude_on(stays)
    rung, pairings = old.state_dir / "peer-alarms.json", old.state_dir / "pairings.json"
    with stays.serve() as stays_app:
        with old.serve() as app:
            pair(old, stays)
            has_rung = stays.thread("api").prompt().finish()
            until(lambda: app.is_up and rung.exists() and has_rung.id in rung.read_text())
            peers = old.ask("peers")["peers"]
        stored = json.loads(pairings.read_text())
        has_not_rung = stays.thread("web").prompt().finish()
        until(lambda: len(stays_app.waits()) == 2)

        old.upgrade()
        with old.serve() as app:
            await_link(old, stays)
            [peer] = old.ask("peers")["peers"]
            assert "upgrade it" in peer["detail"]
            assert_kept(peers, [peer | {"detail": None}], free={"lastSeen", "agents"})
            until(lambda: app.is_up)
            assert old.ask("dismiss")["dismissed"] == [has_not_rung.id]
            stays.run("dismiss")
            until(lambda: not (app.is_up or stays_app.is_up))

            rings_on_the_other(old, app, stays, stays_app)
            carries_a_message(stays, old, sessions[0])
            carries_a_message(old, stays, sessions[1])
    assert json.loads(pairings.read_text()) == stored
