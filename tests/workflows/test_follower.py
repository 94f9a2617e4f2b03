from dataclasses import replace

import pytest

from agent_island.core.session import Machine, Process
from agent_island.demo.workflow import play_workflow
from agent_island.disk import lines
from agent_island.workflows.follower import MAX_SILENCE_S, RunFollower, progress_of, read_runs
from agent_island.workflows.run import COMPLETED, CUT_SHORT, FAILED, KILLED, PAUSED, Counts
from agent_island.workflows.tasks import OTHER_HALF_WAIT_S
from tests.support.workflows import Disk, append, item, states


@pytest.fixture
def disk(home):
    """A run with one agent done, one failed and one at work."""
    disk = Disk(home)
    disk.launch()
    for name in "abc":
        disk.start(name)
    disk.call("a", 500)
    disk.succeed("a")
    disk.fail("b")
    disk.call("c", 700, "make test")
    return disk


@pytest.fixture
def bytes_read(monkeypatch):
    sizes, read = [], lines._read
    monkeypatch.setattr(lines, "_read", lambda *a: sizes.append(len(data := read(*a))) or data)
    return sizes


def runs(disk, **session):
    return read_runs(disk.session(**session), disk.now)


def test_a_running_workflow_shows_what_the_disk_tells_and_no_more(disk):
    (run,) = runs(disk)
    done, failed, running = run.agents

    assert (run.task_id, run.run_id, run.name, run.ending) == ("w1", "wf_1", "audit", None)
    assert [phase.title for phase in run.phases] == ["Scan", "Report"]
    assert states(run) == [("a", "completed"), ("b", "failed"), ("c", "running")]
    assert run.counts == Counts(done=1, started=3, failed=1, queued=None)
    assert (run.tokens, run.tool_uses) == (1200, 2)
    assert (done.prompt, done.result, done.elapsed_ms, done.phase_index) == (
        "Do a",
        "Clean.",
        5000,
        1,
    )
    assert (failed.error, failed.tokens) == ("API Error: 500", None)
    assert (running.action, running.model, running.elapsed_ms) == ("make test", "claude-opus", None)
    assert progress_of(disk.session(), disk.now) == (1, 3)


def test_sessions_without_runs(home, disk):
    assert read_runs(replace(disk.session(), client="codex"), disk.now) == []
    assert (
        runs(disk, path=None)
        == runs(disk, machine=Machine("box"))
        == runs(disk, path=str(home / "x"))
        == []
    )


def test_an_agent_with_no_transcript_has_unknown_usage(disk):
    disk.agent("c").unlink()

    agent = runs(disk)[0].agents[2]

    assert (agent.state, agent.tokens, agent.tool_uses, agent.started_at) == (
        "running",
        *[None] * 3,
    )


def test_the_meta_file_gives_the_kind_and_the_model_before_any_reply(disk):
    disk.start("d", phase="Unplanned")
    append(disk.agent("d").with_suffix(".meta.json"), {"agentType": "Explore", "model": "haiku"})

    agent = runs(disk)[0].agents[3]

    assert (agent.kind, agent.model, agent.phase_index) == ("Explore", "haiku", 3)


def test_a_second_start_of_one_call_is_a_retry(disk):
    disk.start("c2", key="c")

    (run,) = runs(disk)

    assert [(agent.agent_id, agent.attempt) for agent in run.agents] == [
        ("a", 1),
        ("b", 1),
        ("c2", 2),
    ]


def test_results_are_previews(disk):
    disk.succeed("c", {"token": "hunter2hunter2", "note": "\x1b[2J" + "word " * 200})

    result = runs(disk)[0].agents[2].result

    assert len(result) <= 240
    assert "hunter2" not in result
    assert "\x1b" not in result


def test_the_final_file_outranks_the_journal_for_the_counts_too(disk):
    disk.file_ending("completed", item(1, "done", label="c"), item(2, "error", label="never"))

    (run,) = runs(disk)

    assert (run.ending, run.tokens) == (COMPLETED, 77)
    assert states(run) == [("c", "completed"), ("never", "failed")]
    assert run.counts == Counts(done=1, started=0, failed=1, queued=0)
    assert progress_of(disk.session(), disk.now) is None


def test_a_pause_is_told_from_a_kill(disk):
    disk.pause(item(1, "progress", label="c"))

    (run,) = runs(disk)

    assert (run.ending, states(run)) == (PAUSED, [("c", "cancelled")])


@pytest.mark.parametrize(
    ("status", "summary", "ending"),
    [
        ("completed", "It ended", COMPLETED),
        (None, "It ended", COMPLETED),
        ("failed", 'Dynamic workflow "a" failed: No yak', replace(FAILED, error="No yak")),
        ("killed", "It was stopped by the user", KILLED),
        ("stopped", "It didn't finish before the previous session ended", CUT_SHORT),
    ],
)
def test_a_notification_ends_a_run_whose_final_file_is_unreadable(disk, status, summary, ending):
    disk.final.write_text('{"taskId": "w1", "sta')
    disk.notify(status, summary, result="<result><status>killed</status></result>")

    (run,) = runs(disk)

    assert (run.ending, run.agents[2].state) == (ending, "cancelled")


def test_a_notification_that_is_only_quoted_or_is_anothers_ends_nothing(disk):
    quoted = "<task-notification><task-id>w1</task-id><status>completed</status>"
    disk.write(type="user", message={"content": f"What is {quoted}?"})
    disk.write(type="api-request-blob", message={"content": quoted})
    disk.notify("completed", task="other", result=quoted)
    disk.write(type="system", subtype="turn_duration", pendingWorkflowCount=1)

    assert runs(disk)[0].ending is None


def test_a_run_whose_process_died_does_not_stay_running(disk):
    assert runs(disk, live=False)[0].ending == CUT_SHORT
    assert runs(disk, process=Process(1, None, disk.now + 1))[0].ending == CUT_SHORT
    assert runs(disk, process=Process(1, None, disk.launched_at - 1))[0].ending is None

    disk.write(type="system", subtype="turn_duration")

    assert runs(disk)[0].ending == CUT_SHORT


@pytest.mark.parametrize(("live", "ending"), [(None, CUT_SHORT), (True, None)])
def test_long_silence_ends_a_run_only_where_nothing_tells_of_its_process(disk, live, ending):
    assert runs(disk, live=live)[0].ending is None
    assert read_runs(disk.session(live=live), disk.now + MAX_SILENCE_S + 1)[0].ending == ending


def test_a_resume_is_a_new_run_although_the_old_final_file_stays(disk):
    disk.pause(item(1, "done", label="a"))
    disk.launch("w2")
    disk.start("b2", key="b")

    old, new = runs(disk)

    assert (old.task_id, old.ending, new.task_id, new.ending) == ("w1", PAUSED, "w2", None)
    assert [(a.agent_id, a.state, a.cached, a.attempt) for a in new.agents] == [
        ("a", "completed", True, None),
        ("b2", "running", None, 1),
    ]
    assert progress_of(disk.session(), disk.now) == (1, 2)


def test_the_earlier_run_is_still_there_once_its_final_file_is_overwritten(disk):
    disk.pause()
    disk.launch("w2")
    disk.start("b2", key="b")
    disk.file_ending("completed", item(1, "done", label="b"), task="w2")

    old, new = runs(disk)

    assert states(old) == [("a", "completed"), ("b", "failed"), ("c", "cancelled")]
    assert (old.ending, new.ending) == (PAUSED, COMPLETED)


def test_a_result_that_followed_a_failure_is_not_listed_twice_when_it_runs_again(disk):
    disk.start("d")
    disk.succeed("d")
    disk.pause()
    disk.launch("w2")
    disk.start("d2", label="d")

    assert states(runs(disk)[1]) == [("a", "completed"), ("d", "running")]


def test_runs_are_listed_oldest_first(home, disk):
    later = Disk(home, disk.now, run="wf_0")
    later.launch("w2")
    later.start("z")

    assert [run.task_id for run in runs(later)] == ["w1", "w2"]
    assert progress_of(later.session(), later.now) == (1, 4)


def test_a_saved_script_is_read_from_where_the_launch_says(home):
    script = home / "saved.js"
    script.write_text("export const meta = { phases: ['Own'] }")
    disk = Disk(home)
    disk.launch(scriptPath=str(script))

    assert [phase.title for phase in runs(disk)[0].phases] == ["Own"]


def test_damaged_journal_lines_lose_nothing_else(disk):
    with disk.journal.open("ab") as file:
        file.write(b'\xff garbage\n[]\n{"type": [], "agentId": "x"}\n{"type":"started","key":3}\n')
    append(disk.folder / "agent-x" / "y.jsonl", {"type": "user", "message": {"content": "Private"}})
    append(disk.journal, {"type": "started", "agentId": "x/y"})
    disk.succeed("c")

    (run,) = runs(disk)

    assert [agent.state for agent in run.agents] == ["completed", "failed", "completed", "running"]
    assert run.agents[3].prompt is None


def test_a_follower_reads_only_what_was_appended(disk, bytes_read):
    follower = RunFollower()
    follower.runs(disk.session(), disk.now)
    bytes_read.clear()
    follower.runs(disk.session(), disk.now)
    assert bytes_read == []

    before = disk.journal.stat().st_size
    disk.succeed("c")
    (run,) = follower.runs(disk.session(), disk.now)

    assert run.counts.done == 2
    assert sum(bytes_read) == disk.journal.stat().st_size - before


def test_half_a_line_waits_for_its_end(disk):
    follower, done = RunFollower(), []
    for part in (b'{"type": "result", "agentId": "c"}', b"\n"):
        with disk.journal.open("ab") as file:
            file.write(part)
        done.append(follower.runs(disk.session(), disk.now)[0].counts.done)

    assert done == [1, 2]


def test_an_agents_last_lines_may_land_after_its_result(disk):
    follower = RunFollower()
    disk.succeed("c")
    follower.runs(disk.session(), disk.now)
    disk.call("c", 900)

    assert follower.runs(disk.session(), disk.now)[0].agents[2].tokens == 900


def test_a_follower_waits_for_the_notification_that_tells_a_pause(disk):
    follower = RunFollower()
    follower.runs(disk.session(), disk.now)
    disk.file_ending("killed")
    assert follower.runs(disk.session(), disk.now)[0].ending is None

    disk.notify(None, "It was paused by the user")

    assert follower.runs(disk.session(), disk.now)[0].ending == PAUSED


def test_that_wait_is_short(disk):
    follower = RunFollower()
    follower.runs(disk.session(), disk.now)
    disk.notify("completed")
    times = (disk.now, disk.now + OTHER_HALF_WAIT_S)

    assert [follower.runs(disk.session(), at)[0].ending for at in times] == [None, COMPLETED]


def test_history_before_the_launch_is_not_read(home, monkeypatch, bytes_read):
    monkeypatch.setattr("agent_island.workflows.follower.RECENT_BYTES", 10_000)
    disk = Disk(home)
    append(disk.transcript, *[{"filler": "x" * 10_000}] * 200)
    disk.launch()
    append(disk.transcript, *[{"filler": "x" * 10_000}] * 10)

    assert runs(disk)[0].task_id == "w1"
    assert sum(bytes_read) < 300_000


def test_a_run_whose_launch_is_out_of_reach_has_no_task_id(disk, monkeypatch):
    monkeypatch.setattr("agent_island.workflows.follower.MAX_SEARCH_BYTES", 1_000)
    disk.write(filler="x" * 2_000)

    (run,) = runs(disk)

    assert (run.task_id, run.ending, len(run.agents), len(run.phases)) == (None, None, 3, 2)


def test_the_demo_plays_a_whole_run(home):
    disk, follower, done = Disk(home), RunFollower(), []
    for wait_s in play_workflow(disk.transcript, lambda: disk.now):
        (run,) = follower.runs(disk.session(), disk.now)
        done.append(run.counts.done)
        disk.now += wait_s

    (final,) = follower.runs(disk.session(), disk.now)

    assert list(dict.fromkeys(done)) == [0, 1, 2, 3, 4, 5, 6]
    assert (run.ending, final.ending) == (None, COMPLETED)
    assert (states(final), final.tokens is None, final.counts.failed) == (states(run), False, 1)


def test_a_look_that_finds_nothing_new_builds_nothing(disk):
    follower = RunFollower()
    (before,) = follower.runs(disk.session(), disk.now)

    assert follower.runs(disk.session(), disk.now + 1)[0] is before


def test_unfinished_agents_take_turns_but_one_that_ends_is_read_at_once(home, monkeypatch):
    monkeypatch.setattr("agent_island.workflows.files.MAX_AGENTS_PER_LOOK", 2)
    disk, follower = Disk(home), RunFollower()
    disk.launch()
    for name in "abcde":
        disk.start(name)
    follower.runs(disk.session(), disk.now)
    for name in "abcde":
        disk.call(name, 100)
    disk.succeed("e")

    looks = [follower.runs(disk.session(), disk.now)[0] for _ in range(2)]

    assert [run.tokens for run in looks] == [300, 500]


def test_only_the_agent_that_wrote_is_made_again(disk):
    follower = RunFollower()
    (before,) = follower.runs(disk.session(), disk.now)
    disk.call("c", 900)

    (after,) = follower.runs(disk.session(), disk.now)

    assert [a is b for a, b in zip(before.agents, after.agents, strict=True)] == [True, True, False]
    assert after.agents[2].tokens == 900
