"""What the app carries over a crash, an upgrade and a quit."""

import asyncio
import json
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from agent_island.core.memory import Memory, Note, Recollection
from agent_island.core.ring_rules import Decision, Ruling
from agent_island.core.session import Process, Reason, Session, State, Tier, Wait
from agent_island.demo.writers import ClaudeSession, CodexThread
from agent_island.ipc.client import call
from agent_island.service import continuity
from agent_island.store.alarm_memory import FILE_NAME, load_memory
from tests.support.instance import Served, ask
from tests.support.ringing import others_ringing, rang_for, ruled
from tests.support.service import started
from tests.support.waiting import eventually, until

NOW = 1_800_000_000.0
RANG = Decision(Ruling.RANG, "it waits")


def saved(places):
    return load_memory(places.state_dir)[0] or Memory(0, 0)


def live(places):
    return ClaudeSession(places.claude_home).prompt().status("busy")


@pytest.mark.parametrize("end", ["crash", "upgrade", "signal"])
def test_only_a_run_that_was_not_quit_is_carried_on(places, end):
    unanswered, dismissed, meanwhile = live(places), live(places), live(places)
    unproven = CodexThread(places.codex_home).prompt()
    with Served() as first:
        dismissed.status("waiting", "permission prompt")
        until(lambda: first.is_up)
        ask("dismiss")
        unanswered.finish()
        until(lambda: len(saved(places).notes) == 2)
        if end == "crash":
            first.kill()
        elif end == "upgrade":
            call(places, "quit", {})
            first.process.wait()
        elif sys.platform == "win32":
            pytest.skip("Windows has no signal to send")
    meanwhile.finish()
    unproven.finish()

    with Served() as second:
        last = ClaudeSession(places.claude_home).prompt().finish()
        until(lambda: (last.id, "turn_finished") in second.waits())
        owed = set() if end == "signal" else {unanswered.id, meanwhile.id}

        assert {key for key, _ in second.waits()} == {last.id, *owed}
        assert "before the app restarted" in ask("why", dismissed.id)["alarm"]["evidence"]


async def test_a_snooze_outlasts_even_a_quit(places):
    async with started(places) as service:
        service.engine.snooze(3_600)
        until_then = service.engine.snapshot.snoozed_until
        service.stopped.set()
    async with started(places) as service:
        one = ClaudeSession(places.claude_home).prompt().finish()

        assert "snoozed" in await ruled(service, one, "held")
        assert service.engine.snapshot.snoozed_until == pytest.approx(until_then, abs=1)


@pytest.mark.parametrize("is_closed", [False, True])
async def test_why_and_the_log_tell_what_became_of_a_wait_before_the_restart(places, is_closed):
    if is_closed:
        (places.claude_home / "sessions").mkdir(parents=True)
    async with started(places) as service:
        service.engine.snooze(3_600)
        one = ClaudeSession(places.claude_home).prompt("A hushed plan").finish("A hushed reply")
        await ruled(service, one, "held")
        name = service.engine.find(one.id).name
        service.stopped.set()
    async with started(places) as service:
        assert "held (the alarm is snoozed)" in await ruled(service, one, "silent")
        assert service.engine.find(one.id).live is (False if is_closed else None)

    log = (places.log_dir / "agent-island.log").read_text()
    assert f"{name}, turn_finished: held (the alarm is snoozed)" in log
    assert "hushed" not in log + (places.state_dir / FILE_NAME).read_text()


async def test_it_is_written_on_change_and_not_otherwise(places):
    one = live(places)
    async with started(places) as service:
        before = await eventually(lambda: saved(places).saved_at)
        for tokens in (1_000, 2_000):
            one.tokens = tokens
            one.call()
            await eventually(lambda n=tokens: service.engine.find(one.id).usage.context_tokens == n)
        assert saved(places).saved_at == before

        one.finish()
        await eventually(lambda: saved(places).notes)


@pytest.mark.parametrize(
    ("saved_ago_s", "began_ago_s", "process_ago_s", "has_note", "is_owed"),
    [
        (60, 9_000, 10_000, True, True),
        (4_000, 9_000, 10_000, True, False),  # The last run may have ended over an hour ago
        (4_000, 600, 10_000, False, True),
        (9_000, 4_000, 10_000, False, False),
        (60, 600, 30, True, False),  # Resumed, as after a reboot
    ],
)
def test_an_alarm_is_owed_for_an_hour_and_to_the_same_process(
    saved_ago_s, began_ago_s, process_ago_s, has_note, is_owed
):
    wait = Wait(Reason.TURN_FINISHED, frozenset("k"), NOW - began_ago_s, replayed=True)
    process = Process(1, NOW - process_ago_s)
    session = Session(
        "s", "s", "codex", Tier.INTERACTIVE, State.YOUR_TURN, live=True, process=process
    )
    notes = (Note("s", wait.keys, RANG),) if has_note else ()
    recollection = Recollection.of(Memory(NOW - 20_000, NOW - saved_ago_s, notes=notes), NOW)

    assert recollection.is_owed(session, wait) is is_owed


def test_the_first_version_of_the_file_still_opens(places):
    places.private_dir()
    shutil.copy(Path(__file__).with_name("alarm-v1.json"), places.state_dir / FILE_NAME)
    note = Note("s", frozenset({"k"}), RANG, acknowledged=True)

    assert load_memory(places.state_dir) == (Memory(NOW, NOW + 1, True, NOW + 2, (note,)), None)


async def test_a_damaged_file_is_set_aside_and_the_alarm_still_rings(places):
    (places.private_dir() / FILE_NAME).write_text('{"version": 1, "wai')
    async with started(places) as service:
        await rang_for(service, ClaudeSession(places.claude_home).prompt().finish())
        await eventually(lambda: saved(places).notes)

    assert len(list(places.state_dir.glob(f"{FILE_NAME}.damaged-*"))) == 1


async def test_a_later_versions_file_is_named_and_left_as_it_is(places):
    path, content = places.private_dir() / FILE_NAME, json.dumps({"version": 2})
    path.write_text(content)
    async with started(places) as service:
        assert await others_ringing(service) == []
        assert "later version" in service.engine.snapshot.problems[0]

    assert path.read_text() == content


async def test_one_sessions_snooze_outlasts_a_restart(places):
    async with started(places) as service:
        service.snooze_one("web", 600)
        until_s = service.snapshot.own_snoozes["web"]

    async with started(places) as service:
        assert service.snapshot.own_snoozes == {"web": pytest.approx(until_s, abs=1)}


async def test_a_burst_is_saved_less_often_but_what_the_person_does_at_once(places, monkeypatch):
    monkeypatch.setattr(continuity, "BURST_SAVES", 2)
    monkeypatch.setattr(continuity, "BURST_PAUSE_S", 1_000.0)
    first, second = live(places), live(places)
    on_disk = partial(asyncio.to_thread, saved, places)
    async with started(places) as service:
        await rang_for(service, first.finish())
        await asyncio.to_thread(until, lambda: saved(places).notes)
        await rang_for(service, second.finish())
        assert len((await on_disk()).notes) == 1

        service.snooze(60)
        await asyncio.to_thread(until, lambda: saved(places).snoozed_until)
        service.engine.acknowledge(first.id)
        await asyncio.to_thread(until, lambda: any(one.acknowledged for one in saved(places).notes))
