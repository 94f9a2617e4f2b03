"""The push: one for an unanswered alarm, none for an answered one, and the address kept secret."""

from dataclasses import replace

import pytest

from agent_island.core.errors import IslandError
from agent_island.core.pushing import MAX_PUSHES_AN_HOUR, SAME_ALARM_PAUSE_S, Schedule, compose
from agent_island.core.session import Provider, Reason, Session, State, Tier, Wait
from agent_island.demo.writers import CodexThread
from agent_island.network.push import checked_address
from agent_island.peers import pusher
from tests.support.instance import Served, ask, island
from tests.support.ntfy import TOPIC
from tests.support.peers import machines
from tests.support.waiting import eventually, until

pytestmark = pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # In apprise


def waiting(name, turn="1"):
    wait = Wait(Reason.TURN_FINISHED, frozenset({turn}), 0, "The password is out")
    return Session(name, name, Provider.CODEX, Tier.INTERACTIVE, State.YOUR_TURN, wait=wait)


def test_a_burst_is_pushed_once_whatever_snoozes_follow():
    schedule, first, second = Schedule(), waiting("a"), waiting("b")
    schedule.see([first], 10)
    schedule.see([second, first], 50)
    assert schedule.due_at(120) == 130
    schedule.mark_pushed(130)
    for alarm in [second, first], [], [second, first]:
        schedule.see(alarm, 200)
        assert schedule.due_at(120) is None


def test_the_time_runs_for_the_wait_that_is_still_unanswered():
    schedule = Schedule()
    schedule.see([waiting("a")], 0)
    schedule.see([waiting("b"), waiting("a")], 100)
    schedule.see([waiting("b")], 110)
    assert schedule.due_at(120) == 220


def test_a_wait_that_joins_a_pushed_alarm_is_pushed_after_a_long_pause():
    schedule = Schedule()
    schedule.see([waiting("a")], 0)
    schedule.mark_pushed(120)
    schedule.see([waiting("b"), waiting("a")], 130)
    assert schedule.due_at(120) == 120 + SAME_ALARM_PAUSE_S
    schedule.see([waiting("b")], 140)
    assert schedule.due_at(120) == 250


def test_pushes_past_the_hourly_limit_wait():
    schedule = Schedule()
    for turn in range(MAX_PUSHES_AN_HOUR):
        schedule.see([waiting("a", str(turn))], turn)
        schedule.mark_pushed(schedule.due_at(1))
    schedule.see([waiting("a", "more")], 20)
    assert schedule.due_at(1) == 3_601


def test_a_push_names_sessions_and_reasons_and_previews_only_when_asked():
    alarm = [replace(waiting(name), title="A prompt") for name in "abcdefg"]
    assert compose(alarm[:1], "box", False, 0) == ("Agent Island on box", "a: Your turn")
    assert compose(alarm[:1], "box", True, 0).body == "a: Your turn. The password is out"
    assert compose(alarm, "box", False, 0).body.endswith("e: Your turn\nand 2 more")


def test_an_address_is_taken_as_pasted_or_refused_without_being_repeated(ntfy):
    assert checked_address(f'\ufeff "{ntfy.address}"\r\n') == ntfy.address
    for typed in "", TOPIC, f"nope://{TOPIC}", f"{ntfy.address}\n{ntfy.address}", TOPIC * 200:
        with pytest.raises(IslandError) as refusal:
            checked_address(typed)
        assert TOPIC not in str(refusal.value)


async def test_a_failed_push_is_tried_three_times_then_audited_and_told(home, ntfy, monkeypatch):
    monkeypatch.setattr(pusher, "RETRY_PAUSES_S", (0.01, 0.01))
    async with machines(home, 1) as [box]:
        box.service.set_setting("push.after_seconds", 1)
        await box.service.pusher.set_address(ntfy.address)
        await box.restart()
        ntfy.statuses = [500] * 3
        session = await box.rings_for(box.thread().prompt().finish())
        [problem] = await eventually(lambda: box.engine.snapshot.problems)
        assert "the push to your phone does not work" in problem
        assert len(ntfy.pushes) == 3
        assert await box.audit() == [("push", session.name, "phone", "failed")]
        await box.service.pusher.test()
        await eventually(lambda: not box.engine.snapshot.problems)


def test_under_serve_only_the_unanswered_alarm_is_pushed_and_nothing_shows_the_address(
    places, ntfy
):
    places.codex_home.mkdir()
    with Served() as app:
        assert "no push address is set" in island("push", "test").stderr
        printed = [island("push", "set", stdin=f"{ntfy.address}\n"), island("push", ntfy.address)]
        assert [done.returncode for done in printed] == [0, 1]
        island("config", "set", "push.after_seconds", "2")

        answered = CodexThread(places.codex_home, "/home/user/answered").prompt().finish()
        until(lambda: app.is_up)
        answered.prompt()
        until(lambda: not app.is_up)
        left = CodexThread(places.codex_home, "/home/user/left").prompt().finish("Private words")
        until(lambda: ntfy.pushes)
        printed += [
            island(*words.split()) for words in ("push test", "doctor", "config get", "audit")
        ]

        assert ntfy.messages == [f"{app.row(left.id)['name']}: Your turn", pusher.TEST_TEXT]
        assert [row["status"] for row in ask("audit")["entries"]] == ["delivered"] * 2
        assert ask("push", "clear") == {"set": False, "keptIn": None}
    files = (path for path in places.config_file.parent.rglob("*") if path.is_file())
    assert not [path for path in files if TOPIC.encode() in path.read_bytes()]
    assert TOPIC not in "".join(done.stdout + done.stderr for done in printed)
