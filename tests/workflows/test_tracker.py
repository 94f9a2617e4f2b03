import asyncio
import shutil
import threading
import time
from dataclasses import replace

import pytest

from agent_island.core.session import Tier
from agent_island.loop.jobs import NoAnswerError
from agent_island.workflows import tracker
from agent_island.workflows.follower import RunFollower
from agent_island.workflows.tracker import Workflows
from tests.support.waiting import eventually
from tests.support.workflows import Disk, item, read_events, states


class Rig:
    def __init__(self, home):
        self.events, self.progress = [], []
        self.task = None
        self.disk = Disk(home, time.time() - 60)
        self.workflows = Workflows(self.events.append, lambda *told: self.progress.append(told))

    def tell(self, **fields):
        self.task = self.task or asyncio.create_task(self.workflows.run())
        self.workflows.sessions_changed({"s1": self.disk.session(**fields)})

    def begin(self):
        self.disk.launch()
        self.disk.start("a")
        self.tell()

    async def until_asleep(self):
        await eventually(lambda: not self.workflows._wake.is_set())

    def endings(self):
        return [(e["state"], e["reason"]) for e in self.events if e["event"] == "workflow_ended"]


@pytest.fixture
def rig(home, monkeypatch):
    monkeypatch.setattr(tracker, "LOOK_INTERVAL_S", 0.005)
    return Rig(home)


async def test_a_run_is_followed_to_its_end_and_then_nothing_ticks(rig):
    rig.begin()
    await eventually(lambda: rig.events)
    rig.disk.start("b")
    await eventually(lambda: rig.progress[-1] == ("s1", (0, 2)))
    rig.disk.succeed("a")
    await eventually(lambda: rig.progress[-1] == ("s1", (1, 2)))
    rig.disk.pause(item(1, "done", label="a"), item(2, "progress", label="b"))
    await rig.until_asleep()
    rig.tell()
    await rig.until_asleep()

    assert rig.endings() == [("cancelled", "paused")]
    assert rig.events[-2]["workflowAgentsFull"]
    assert rig.progress == [("s1", (0, 1)), ("s1", (0, 2)), ("s1", (1, 2)), ("s1", None)]
    agents = read_events(rig.events)["w1"]["workflowAgents"]
    assert [agent["state"] for agent in agents] == ["completed", "cancelled"]


async def test_a_run_that_ended_before_the_start_is_shown_but_not_sent(rig):
    rig.disk.launch()
    rig.disk.file_ending("completed", item(1, "done", label="a"))
    rig.tell()
    await rig.until_asleep()
    for live in (True, False):
        (run,) = await rig.workflows.runs(rig.disk.session(live=live))
        assert states(run) == [("a", "completed")]
        rig.workflows.sessions_changed({"s1": None})

    assert rig.events == rig.progress == []


async def test_a_run_that_came_and_went_between_two_looks_is_sent_once(rig):
    rig.disk.launch()
    rig.disk.now = time.time() + 0.002
    rig.disk.file_ending("completed")
    await eventually(lambda: time.time() > rig.disk.now + 0.002)
    for live in (False, True):
        rig.tell(live=live)
        await rig.until_asleep()

    assert [event["event"] for event in rig.events] == ["workflow", "workflow_ended"]


@pytest.mark.parametrize("loss", ["process", "session", "files"])
async def test_a_run_that_is_lost_still_ends(rig, loss):
    rig.begin()
    await eventually(lambda: rig.events)
    if loss == "process":
        rig.tell(live=False)
    elif loss == "session":
        rig.workflows.sessions_changed({"s1": None})
    else:  # On Windows, a folder cannot go while a file in it is being read
        folder = rig.disk.folder
        await eventually(lambda: shutil.rmtree(folder, ignore_errors=True) or not folder.exists())
    await rig.until_asleep()

    assert rig.endings() == [("cancelled", None)]


async def test_a_new_agent_makes_its_parent_be_looked_at(rig):
    rig.tell()
    await rig.until_asleep()
    rig.disk.launch()
    marks = {"tier": Tier.SUBAGENT, "parent_id": "s1", "in_workflow": True}
    child = replace(rig.disk.session(), session_id="a", **marks)
    rig.workflows.sessions_changed({"a": child})
    await eventually(lambda: rig.events)

    assert rig.events[0]["taskId"] == "w1"


async def test_a_look_that_fails_is_logged_and_the_next_one_works(rig, monkeypatch, caplog):
    with monkeypatch.context() as broken:
        broken.setattr(RunFollower, "runs", lambda *_: 1 / 0)
        rig.begin()
        await rig.until_asleep()
    rig.disk.write(type="assistant")
    rig.tell()
    await eventually(lambda: rig.events)

    assert "Could not follow the workflows of s1" in caplog.text


@pytest.mark.parametrize(("its_home", "limit_s"), [("/elsewhere", 100), (None, 0.5)])
async def test_a_folder_that_hangs_stops_no_other_session(rig, monkeypatch, its_home, limit_s):
    released, entered, real = threading.Event(), [], RunFollower.runs

    def runs(follower, session, now):
        if session.session_id == "hung":
            entered.append(None)
            released.wait()
        return real(follower, session, now)

    monkeypatch.setattr(RunFollower, "runs", runs)
    monkeypatch.setattr(tracker, "LOOK_LIMIT_S", limit_s)
    usual = rig.disk.session()
    hung = replace(usual, session_id="hung", home=its_home or usual.home, path="/none/a.jsonl")
    try:
        rig.workflows.sessions_changed({"hung": hung})
        rig.tell()
        await eventually(lambda: entered)
        rig.begin()
        await eventually(lambda: rig.progress == [("s1", (0, 1))])
        if not its_home:
            with pytest.raises(NoAnswerError):
                await rig.workflows.runs(hung)
        assert len(entered) == 1
    finally:
        released.set()
    await eventually(lambda: not rig.workflows._followed["hung"].in_use.locked())
    assert await rig.workflows.runs(hung) == []


async def test_following_starts_again_after_it_has_ended(rig):
    rig.tell()
    await rig.until_asleep()
    rig.task.cancel()
    await asyncio.wait([rig.task])
    rig.task = None
    rig.begin()

    await eventually(lambda: rig.events)


async def test_a_session_is_not_looked_at_for_each_line_of_an_ordinary_subagent(rig):
    rig.tell()
    await rig.until_asleep()
    child = replace(rig.disk.session(), session_id="a", tier=Tier.SUBAGENT, parent_id="s1")

    rig.workflows.sessions_changed({"a": child, "s1": rig.disk.session(kin_at_work=1)})

    assert not rig.workflows._wake.is_set()


@pytest.mark.parametrize("news", ["agent", "timer"])
async def test_a_quiet_run_rests_until_an_agent_writes_or_its_timer_fires(rig, monkeypatch, news):
    monkeypatch.setattr(tracker, "QUIET_AFTER_S", 0)
    monkeypatch.setattr(tracker, "QUIET_INTERVAL_S", 0.2 if news == "timer" else 3_600)
    rig.begin()
    await eventually(lambda: rig.events)
    await rig.until_asleep()

    rig.disk.succeed("a")
    if news == "agent":
        marks = {"tier": Tier.SUBAGENT, "parent_id": "s1", "in_workflow": True}
        rig.workflows.sessions_changed({"a": replace(rig.disk.session(), session_id="a", **marks)})

    await eventually(lambda: rig.progress[-1] == ("s1", (1, 1)))
    (run,) = await rig.workflows.runs(rig.disk.session())
    assert states(run) == [("a", "completed")]
