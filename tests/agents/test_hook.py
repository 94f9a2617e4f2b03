import asyncio
import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from agent_island.agents import hook_requests, hook_spool
from agent_island.agents.hook_answers import AnswerWatch
from agent_island.agents.hook_requests import follow_hooks, read_hooks
from agent_island.agents.hook_spool import FOLDER, spool
from tests.support.codex_daemon import following
from tests.support.waiting import until

HOOK = [sys.executable, "-m", "agent_island", "hook"]


def request(command="rm -r build", **fields):
    payload = {"session_id": "one", "hook_event_name": "PermissionRequest", "tool_name": "Bash"}
    payload |= fields | {"tool_input": {"command": command}}
    return json.dumps(payload, separators=(",", ":")).encode()


def run_hook(payload):
    done = subprocess.run(HOOK, input=payload, capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_request_is_kept_for_its_owner_with_secrets_masked(places):
    run_hook(request("API_TOKEN=hunter2hunter2 deploy"))

    assert read_hooks(places)["one"].text == "API_TOKEN=[hidden] deploy"
    [file] = (places.state_dir / FOLDER).iterdir()
    assert b"hunter2" not in file.read_bytes()
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "payload",
    [b"", b"\xff\0{", b"[" * 200_000, request(hook_event_name="Stop"), request(session_id=[])],
    ids=["empty", "binary", "deep", "other event", "no id"],
)
def test_any_other_input_is_passed_over_in_silence(places, payload):
    run_hook(payload)
    assert not places.state_dir.exists()


def test_a_request_for_a_huge_patch_still_counts(places):
    run_hook(request("x " * 2_000_000, tool_name="apply_patch"))
    assert read_hooks(places)["one"].text == "apply_patch"


def test_input_that_never_ends_does_not_hold_the_hook(places):
    with subprocess.Popen(HOOK, stdin=subprocess.PIPE) as hook:
        hook.stdin.write(request())
        hook.stdin.flush()
        assert hook.wait(20) == 0
    assert "one" in read_hooks(places)


def test_a_state_folder_that_cannot_be_made_is_no_failure(places):
    places.state_dir.parent.write_text("in the way")
    run_hook(request())
    assert read_hooks(places) == {}


def test_the_spool_keeps_only_the_newest(places, monkeypatch):
    monkeypatch.setattr(hook_spool, "MAX_FILES", 3)
    for number in range(8):
        spool(places.state_dir, request(session_id=f"thread {number}"))
    assert sorted(read_hooks(places)) == ["thread 5", "thread 6", "thread 7"]
    assert len(os.listdir(places.state_dir / FOLDER)) == 3


def test_a_follower_tells_new_requests_from_old_and_a_subagents_from_its_parents(
    places, monkeypatch
):
    monkeypatch.setattr(hook_requests, "LOOK_EVERY_S", 0.01)
    spool(places.state_dir, request("earlier"))
    spool(places.state_dir, request("latest"))
    (places.state_dir / FOLDER / "damaged.json").write_text("{")

    async def scenario():
        async with following(follow_hooks, places) as heard:
            old = await heard()
            spool(places.state_dir, request("new", agent_id="child"))
            return old, await heard()

    assert [(key, s.text, s.replayed, s.lapses) for key, s in asyncio.run(scenario())] == [
        ("one", "latest", True, True),
        ("child", "new", False, True),
    ]


def context(reviewer, policy="on-request"):
    payload = {"approval_policy": policy, "approvals_reviewer": reviewer}
    return {"type": "turn_context", "payload": payload}


CALL = {"type": "response_item", "payload": {"input": '"turn_context" "task_complete"'}}
END = {"type": "event_msg", "payload": {"type": "task_complete"}}


@pytest.mark.parametrize(
    ("records", "rings"),
    [
        ([context("user"), CALL], True),
        ([context("auto_review"), CALL], False),
        ([context("auto_review", {"granular": {}}), CALL], False),
        ([context("auto_review", "untrusted"), CALL], True),
        ([context("auto_review"), END, context("user"), CALL], True),
        ([context("user"), CALL, END], False),
        ([CALL], True),
    ],
)
def test_only_a_request_that_a_person_decides_is_reported(places, home, records, rings):
    rollout = home / "rollout.jsonl"
    rollout.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    spool(places.state_dir, request(transcript_path=str(rollout)))
    assert bool(read_hooks(places)["one"]) is rings


@pytest.mark.skipif(sys.platform == "win32", reason="a launcher stands between Python's processes")
def test_only_a_new_command_of_the_asking_thread_counts_as_an_answer(home):
    with ExitStack() as running:

        def run_command(thread_id):
            variables = os.environ | {"CODEX_THREAD_ID": thread_id}
            command = [sys.executable, "-c", "print(flush=True); open(0).read()"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            running.enter_context(subprocess.Popen(command, env=variables, **pipes)).stdout.read(1)

        watch = AnswerWatch("one", os.getpid(), str(home / "rollout"), asked_at=10.0)
        assert not watch.prompt_closed(now=10.1)
        run_command("one")
        assert not watch.prompt_closed(now=11.0)
        run_command("another")
        assert not watch.prompt_closed(now=12.0)
        run_command("one")
        assert watch.prompt_closed(now=13.0)

    assert not watch.is_over
    (home / "rollout").write_text("moved on")
    assert (watch.prompt_closed(now=14.0), watch.is_over) == (False, True)


@pytest.mark.skipif(sys.platform == "win32", reason="a launcher stands between Python's processes")
def test_a_request_dies_with_its_codex(home):
    with subprocess.Popen([sys.executable, "-c", "open(0).read()"], stdin=subprocess.PIPE) as codex:
        watch = AnswerWatch("one", codex.pid, str(home / "rollout"), asked_at=10.0)
        assert not watch.prompt_closed(now=11.0)
    assert until(lambda: watch.prompt_closed(now=12.0))


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
async def test_the_hook_wakes_an_idle_app_and_is_not_held_up_by_one_that_has_gone(
    places, monkeypatch
):
    monkeypatch.setattr(hook_requests, "LOOK_EVERY_S", 600)
    async with following(follow_hooks, places) as heard:
        run_hook(request())
        assert (await heard())[0] == "one"
    run_hook(request(session_id="two"))
    assert "two" in read_hooks(places)
