"""A peer's turns ring here: once, and only when they should."""

from contextlib import closing

import pytest

from agent_island.core.errors import IslandError
from agent_island.core.session import State
from agent_island.demo.writers import ClaudeSession
from agent_island.peers.naming import LinkState
from agent_island.peers.pairings import load_rung
from agent_island.warden.senders import PERSON, Sender
from tests.support.codex_daemon import needs_unix_sockets
from tests.support.peers import link, linked, machines
from tests.support.waiting import eventually
from tests.support.warden import InboxClaude


async def last_turn(box, laptop):
    """Whatever was going to ring has rung once a later turn has."""
    thread = box.thread("last").prompt().finish()
    await laptop.rings_for(thread)
    return thread.id


async def test_a_turn_rings_on_the_peer_under_its_machines_name(home):
    async with machines(home) as (laptop, box):
        thread = box.thread().prompt("Migrate").usage(500_000).finish("Migrated.")
        there, here = await box.rings_for(thread), await laptop.rings_for(thread)
        assert (here.name, here.wait.text) == (f"{there.name}@box", "Migrated.")
        assert [(w.rule, w.text) for w in here.warnings] == [
            (w.rule, w.text) for w in there.warnings
        ]
        assert str(here.warnings[0].obstacle) == "it runs on box; do that there"

        box.engine.set_progress(thread.id, (2, 5))
        await eventually(
            lambda: laptop.events.row(thread.id)["progress"] == {"done": 2, "agents": 5}
        )
        outcome = await laptop.service.open(thread.id)
        assert "it runs on box" in outcome.message
        assert outcome.command == f"agent-island open billing-{thread.id[-4:]}"
        assert laptop.rung() == [thread.id]


async def test_an_answer_on_either_side_clears_the_other(home):
    async with machines(home) as (laptop, box):
        thread = box.thread()
        for answer in laptop.engine.dismiss, box.engine.dismiss, thread.prompt:
            thread.prompt().finish()
            await laptop.rings_for(thread)
            await box.rings_for(thread)
            answer()
            await eventually(lambda: not (laptop.events.is_up or box.events.is_up))
        assert laptop.rung() == box.rung() == [thread.id] * 3


async def test_a_prompt_whose_status_came_first_rings_on_the_peer_after_an_answered_question(home):
    async with machines(home) as (laptop, box):
        session = ClaudeSession(box.places.claude_home).prompt().status("busy")
        call_id = session.question()
        session.status("waiting", "input needed")
        first = (await laptop.rings_for(session)).wait
        box.engine.dismiss()
        await eventually(lambda: not laptop.events.is_up)

        session.status("waiting", "permission prompt")
        await eventually(lambda: laptop.session(session).wait.keys != first.keys)
        session.result(call_id).call(command="make deploy")

        assert "make deploy" in (await laptop.rings_for(session)).wait.text
        assert laptop.rung() == [session.id] * 2


async def test_only_a_machines_own_interactive_sessions_are_shared(home):
    async with machines(home, 3) as (laptop, box, far):
        await link(box, far)
        await box.rings_for(far.thread("far").prompt().finish())
        box.thread("ci", source="exec", originator="codex_exec").prompt(trigger="exec").finish()
        parent = box.thread().prompt()
        child = parent.spawn().prompt().finish()
        await eventually(lambda: box.session(child))
        last = await last_turn(box, laptop)
        assert set(laptop.engine.snapshot.sessions) == {parent.id, last}


async def test_history_and_what_was_answered_there_do_not_ring_at_pairing(home):
    async with machines(home, paired=False) as (laptop, box):
        await box.stop()
        history = box.thread("history").prompt().finish()
        await box.start()
        await box.rings_for(answered := box.thread("answered").prompt().finish())
        box.engine.dismiss()
        await box.rings_for(waiting := box.thread("waiting").prompt().finish())
        await link(laptop, box)
        await laptop.rings_for(waiting)
        assert laptop.session(history).state is laptop.session(answered).state is State.YOUR_TURN
        assert laptop.rung() == [waiting.id]


async def test_a_muted_peer_only_marks_the_tray_and_its_own_snooze_does_not_silence_us(home):
    async with machines(home) as (laptop, box):
        box.engine.snooze(600)
        await last_turn(box, laptop)
        laptop.engine.dismiss()
        laptop.service.set_setting("alarm.muted_peers", ["box"])
        box.thread().prompt().finish()
        await eventually(lambda: laptop.engine.snapshot.queue)
        assert not laptop.events.is_up


async def test_a_turn_held_for_its_supervisor_rings_on_the_peer_only_when_released(home):
    async with machines(home) as (laptop, box):
        thread = box.thread().prompt()
        await eventually(lambda: box.session(thread))
        await box.service.warden.set_auto_continue(thread.id, True)
        thread.finish()
        await eventually(box.rung)
        last = await last_turn(box, laptop)
        assert laptop.session(thread).state is State.YOUR_TURN
        assert laptop.rung() == [last]
        box.engine.release(thread.id)
        await laptop.rings_for(thread)


async def test_a_dropped_link_loses_and_repeats_nothing(home):
    async with machines(home) as (laptop, box):
        await laptop.rings_for(before := box.thread("before").prompt().finish())
        await box.disconnect()
        await eventually(lambda: not laptop.session(before).is_reachable)
        assert laptop.events.is_up
        laptop.engine.dismiss()
        await box.rings_for(during := box.thread("during").prompt().finish())

        await box.connect()
        await laptop.rings_for(during)
        await eventually(lambda: box.engine.is_acknowledged(before.id))
        assert laptop.session(before).is_reachable
        assert laptop.rung() == [before.id, during.id]


async def test_a_snoozed_turn_still_rings_after_its_machine_restarts(home):
    async with machines(home) as (laptop, box):
        laptop.engine.snooze(600)
        thread = box.thread().prompt().finish()
        await eventually(laptop.rung)
        await box.restart()
        await eventually(lambda: box.session(thread).wait.replayed)
        await linked(laptop, box)
        laptop.engine.snooze(None)
        await laptop.rings_for(thread)
        assert laptop.rung() == [thread.id]


async def test_after_our_restart_only_what_never_rang_here_rings(home):
    async with machines(home) as (laptop, box):
        await laptop.rings_for(box.thread("before").prompt().finish())
        await eventually(lambda: load_rung(laptop.places.state_dir))
        await laptop.stop()
        await box.rings_for(during := box.thread("during").prompt().finish())
        await laptop.start()
        await laptop.rings_for(during)
        assert laptop.rung() == [during.id]


async def test_two_peers_with_one_name_are_told_apart_for_good(home):
    async with machines(home, 3) as (laptop, first, second):
        await link(laptop, second)
        names = {first.id: "box", second.id: f"box-{second.id[:4].lower()}"}
        assert {one.peer_id: one.profile.name for one in laptop.lan.listings()} == names
        await laptop.lan.unpair("box")
        await laptop.restart()
        assert (await laptop.stands(second, LinkState.LINKED)).profile.name == names[second.id]


@needs_unix_sockets
async def test_a_message_reaches_a_peers_agent_under_its_rules_and_both_audit_it(home):
    async with machines(home) as (laptop, box):
        warden = laptop.service.warden
        with closing(InboxClaude(box.places.claude_home, "/home/user/billing")) as claude:
            [agent] = await eventually(warden.post.peers.agents)
            name = box.session(claude).name
            assert agent.keys() == box.service.warden.agent_rows()[0].keys()
            assert agent["name"] == f"{name}@box"

            sent = await laptop.service.actions.send(
                Sender("docs-1a2b"), agent["name"], "Schema is ready"
            )
            assert sent.status == "delivered"
            assert "from the agent docs-1a2b@box, not from your user" in claude.texts[0]
            await box.service.warden.deregister(name)
            assert (
                await laptop.service.actions.send(PERSON, agent["name"], "Later")
            ).status == "held"
            await eventually(lambda: not warden.post.peers.agents())

        assert await laptop.audit() == [
            ("message", "docs-1a2b", f"{name}@box", "delivered"),
            ("message", "user", f"{name}@box", "held"),
        ]
        assert [row for row in await box.audit() if row[0] == "message"] == [
            ("message", "docs-1a2b@box", name, "delivered"),
            ("message", "user@box", name, "held"),
        ]
        for to, cause in (
            ("a@b@box", "not relayed"),
            ("a@nas", "use one of: box"),
            ("nobody@box", "box: no"),
        ):
            with pytest.raises(IslandError, match=cause):
                await laptop.service.actions.send(PERSON, to, "Hello")


async def test_trying_to_open_a_peers_session_clears_it_on_neither_machine(home):
    async with machines(home) as (laptop, box):
        session = await laptop.rings_for(box.thread().prompt().finish())

        assert not (await laptop.service.open(session.session_id)).done

        for machine in (laptop, box):
            await eventually(lambda machine=machine: machine.engine.snapshot.unseen)


async def test_a_peer_on_the_first_release_is_told_to_upgrade(home, monkeypatch):
    monkeypatch.setattr("agent_island.link.feed.__version__", "0.1.0")
    async with machines(home) as (laptop, _):
        await eventually(laptop.service.lan.outdated)

        [listing] = laptop.service.lan.listings()
        checks = await laptop.service.checks()

    assert "drops the sessions" in listing.detail
    assert [one.remedy for one in checks if one.name == "Peer"] == ["Upgrade Agent Island there."]
