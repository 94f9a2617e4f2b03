"""An idle app leaves the history alone, and no alarm is later for that."""

import asyncio
import json
import os
import sys
import time
from contextlib import ExitStack

import pytest

from agent_island.clients.claude import statuses
from agent_island.clients.codex.home import CodexHome
from agent_island.clients.gemini import home as gemini_home
from agent_island.clients.registry import CLIENTS
from agent_island.core.durations import DAY_S
from agent_island.demo.writers import ClaudeSession, CodexThread
from agent_island.transcripts import file_events, finder, home_files, paces, poller, sweeps
from tests.clients.copilot import actor as copilot
from tests.clients.following import stamped
from tests.clients.gemini import actor as gemini
from tests.support import runs, stand_ins
from tests.support.looking import ago
from tests.support.places import save_setting
from tests.support.ringing import rang_for, ruled, shows
from tests.support.service import started
from tests.support.waiting import eventually

OLD_S = 30 * DAY_S
WRITERS = {"claude": ClaudeSession, "codex": CodexThread}


@pytest.fixture(autouse=True)
def large_history(monkeypatch):
    """While events suffice, no sweep of all files comes within a test."""
    monkeypatch.setattr(sweeps, "PAUSE_FOR_EACH_FILE_S", 1_000)
    monkeypatch.setattr(poller, "IN_USE_S", 0.0)


@pytest.fixture
def no_sweeps(monkeypatch):
    monkeypatch.setattr(sweeps.Sweeps, "step", lambda *_, **__: [])
    monkeypatch.setattr(finder.Finder, "scan_hot", lambda *_: ())


@pytest.fixture
def undelivered(monkeypatch):
    monkeypatch.setattr(file_events._Handler, "dispatch", lambda *_: None)


@pytest.fixture(params=["off", "undelivered"])
def without_events(request, places):
    if request.param == "off":
        save_setting(places.config_file, "watch.file_events", False)
    else:
        request.getfixturevalue("undelivered")


@pytest.fixture(params=["moving", "frozen"])
def mtime(request, monkeypatch):
    """A frozen file or folder keeps the time at which it was first seen, as may be on Windows."""
    real, first = os.stat, {}

    def stat(path, **options):
        found = real(path, **options)
        if not any(part in str(path) for part in (".claude", ".codex", ".copilot")):
            return found
        at_ns = first.setdefault(str(path), found.st_mtime_ns)
        times = {"st_mtime": at_ns / 1e9, "st_mtime_ns": at_ns, "st_ctime_ns": at_ns}
        return os.stat_result(tuple(found), times)

    def from_now_on():
        if request.param == "frozen":
            monkeypatch.setattr(os, "stat", stat)
            monkeypatch.setattr(finder, "_stat", lambda entry: stat(entry.path))

    return from_now_on


@pytest.fixture
def rests(monkeypatch):
    """The poller, for each poll that has found its home at rest."""
    real, found = poller.Poller.is_at_rest, []

    def counted(self):
        found.extend([self] if (is_at_rest := real(self)) else [])
        return is_at_rest

    monkeypatch.setattr(poller.Poller, "is_at_rest", counted)
    return found


def poller_of(client_id, rests):
    return next((one for one in rests if one._files.home.client == client_id), None)


async def rings_again(service, one):
    before = len(service.events.waits())
    one.prompt().finish()
    await eventually(lambda: len(service.events.waits()) > before)


def backdated(one, path=None):
    then = time.time() - OLD_S
    os.utime(path or one.path, (then, then))
    return one


def old_session(client_id, cwd="/old"):
    """It is behind a newer one, so its folder is not among those that changed last."""
    home, writer = CLIENTS[client_id].default_home(), WRITERS[client_id]
    one = backdated(writer(home, cwd, ago(OLD_S)).prompt().finish())
    writer(home, "/new", ago(600)).prompt().finish()
    backdated(one, one.path.parent).now = time.time
    return one


async def test_an_idle_app_asks_for_no_old_file(places, monkeypatch, rests):
    monkeypatch.setattr(sweeps, "LONGEST_PAUSE_S", 2.5)
    old, asked = [old_session(client_id) for client_id in WRITERS], []
    async with started(places):
        await eventually(lambda: len(set(rests)) == len(WRITERS))
        real = os.stat
        monkeypatch.setattr(os, "stat", lambda path, **kw: asked.append(path) or real(path, **kw))
        monkeypatch.setattr(finder, "_stat", lambda entry: os.stat(entry.path))
        await eventually(lambda: len(rests) >= 8)

    assert any(str(path).endswith(".jsonl") for path in asked)
    assert not {str(one.path) for one in old} & set(map(str, asked))


@pytest.mark.parametrize("client_id", WRITERS)
async def test_a_recent_session_rings_from_rest_with_no_event_and_no_sweep(
    places, client_id, undelivered, no_sweeps, mtime, rests
):
    one = WRITERS[client_id](CLIENTS[client_id].default_home(), now=ago(3_600)).prompt().finish()
    mtime()
    async with started(places) as service:
        await eventually(lambda: rests)
        one.now = time.time

        await rang_for(service, one.prompt().finish())


async def test_a_request_rings_from_rest(places, undelivered, no_sweeps, rests):
    one = ClaudeSession(places.claude_home).prompt().finish().status("idle")
    async with started(places) as service:
        await eventually(lambda: rests)

        await rang_for(service, one.status("waiting", "sandbox request"), "needs_input")


async def test_a_request_in_the_status_alone_does_not_wait_for_the_next_poll(
    places, no_sweeps, rests, monkeypatch
):
    one = ClaudeSession(places.claude_home).prompt().finish().status("idle")
    async with started(places) as service:
        resting = await eventually(lambda: poller_of("claude", rests))
        monkeypatch.setattr(poller, "SLOW_S", DAY_S)
        await eventually(lambda: resting.pause_s() > 60)

        await rang_for(service, one.status("waiting", "sandbox request"), "needs_input")


@pytest.mark.parametrize("client_id", ["claude", "codex", "copilot"])
async def test_an_old_session_that_is_resumed_is_found_by_its_status_or_lock(
    places, client_id, without_events, no_sweeps, mtime
):
    if client_id == "copilot":
        home = CLIENTS["copilot"].default_home()
        one, newer = (copilot.interactive(home, "/work").prompt().finish() for _ in range(2))
        copilot.close(one)
        copilot.close(newer)
        backdated(one)
    else:
        one = old_session(client_id)
    for folder in (places.claude_home / "sessions", places.codex_home / "thread-writer-locks"):
        folder.mkdir(parents=True, exist_ok=True)
    mtime()
    async with started(places) as service:
        assert one.id not in service.snapshot.sessions
        with ExitStack() as stack:
            resume(one, client_id, stack)

            await rang_for(service, one.prompt().finish())


def resume(one, client_id, stack):
    if client_id == "claude":
        one.began = time.time()
        one.status("idle")
    elif client_id == "copilot":
        one.lock(os.getpid())
        entry = {"openedAt": stamped(), "refreshedAt": stamped(), "working": True}
        (one.home / "open-sessions-state.json").write_text(json.dumps({one.id: entry}))
    else:
        lock = one.home / "thread-writer-locks" / f"{one.id}.lock"
        lock.touch()
        if sys.platform == "linux":
            stack.enter_context(stand_ins.client(lock, script=stand_ins.HOLD))
        else:
            stack.enter_context(lock.open())


@runs.needs_terminals
async def test_an_old_session_of_gemini_is_found_by_its_process(
    places, home, monkeypatch, without_events, no_sweeps
):
    monkeypatch.setattr(gemini_home, "ANNOUNCE_EVERY_S", 0.5)
    its_home = CLIENTS["gemini"].default_home()
    one = backdated(gemini.interactive(its_home, str(home)).prompt().finish())
    (its_home / "projects.json").write_text(json.dumps({"projects": {str(home): "project"}}))
    process = runs.start_as("gemini", home)
    async with started(places) as service:
        assert one.id not in service.snapshot.sessions

        await rang_for(service, one.prompt().finish())
    runs.end(process)


@pytest.mark.parametrize("client_id", WRITERS)
async def test_an_old_session_with_no_lock_or_status_is_found_by_its_event(
    places, client_id, no_sweeps, mtime
):
    one = old_session(client_id)
    mtime()
    async with started(places) as service:
        await rang_for(service, one.prompt().finish())


@pytest.mark.parametrize("client_id", WRITERS)
async def test_with_events_off_the_sweep_stays_frequent(places, client_id, mtime):
    save_setting(places.config_file, "watch.file_events", False)
    one = old_session(client_id)
    mtime()
    async with started(places) as service:
        await rang_for(service, one.prompt().finish())


@pytest.mark.parametrize("client_id", WRITERS)
async def test_the_sweep_is_frequent_again_once_an_event_has_failed_to_come(
    places, client_id, undelivered, monkeypatch, mtime
):
    monkeypatch.setattr(sweeps, "EVENT_DELAY_S", 0.2)
    one, recent = old_session(client_id), WRITERS[client_id](CLIENTS[client_id].default_home())
    recent.prompt()
    mtime()
    async with started(places) as service:
        await rang_for(service, recent.finish())

        await rang_for(service, one.prompt().finish())


@pytest.mark.parametrize("client_id", WRITERS)
async def test_the_sweep_is_frequent_again_when_a_file_that_had_events_has_no_more(
    places, client_id, monkeypatch, request
):
    monkeypatch.setattr(sweeps, "EVENT_DELAY_S", 0.2)
    one, recent = old_session(client_id), WRITERS[client_id](CLIENTS[client_id].default_home())
    recent.prompt()
    async with started(places) as service:
        await rang_for(service, recent.finish())
        request.getfixturevalue("undelivered")
        await asyncio.sleep(2 * sweeps.EVENT_DELAY_S)  # Or the last event would pass for its own
        await rings_again(service, recent)

        await rang_for(service, one.prompt().finish())


@pytest.mark.parametrize("client_id", WRITERS)
async def test_a_home_whose_events_all_come_goes_back_to_rest(
    places, client_id, rests, monkeypatch
):
    monkeypatch.setattr(sweeps, "EVENT_DELAY_S", 0.5)
    one = WRITERS[client_id](CLIENTS[client_id].default_home()).prompt()
    async with started(places) as service:
        for _ in range(3):
            await rings_again(service, one)
        await asyncio.sleep(2 * sweeps.EVENT_DELAY_S)
        rests.clear()

        await eventually(lambda: poller_of(client_id, rests))


async def test_a_new_session_in_an_old_project_is_found_between_two_sweeps_of_all(
    places, undelivered, monkeypatch
):
    monkeypatch.setattr(sweeps, "LONGEST_PAUSE_S", 1.0)
    old_session("claude")
    async with started(places) as service:
        await rang_for(service, ClaudeSession(places.claude_home, "/old").prompt().finish())


async def test_what_only_a_late_sweep_finds_still_rings(places, undelivered, monkeypatch):
    monkeypatch.setattr(sweeps, "PAUSE_FOR_EACH_FILE_S", 0.8)
    monkeypatch.setattr(sweeps, "LONGEST_PAUSE_S", 0.5)
    monkeypatch.setattr(sweeps, "LATE_WRITE_S", 0.0)
    one = old_session("claude")
    async with started(places) as service:
        await rang_for(service, one.prompt().finish())


async def test_a_copy_that_an_event_brings_is_history_however_long_ago_the_last_sweep_was(
    places, home, monkeypatch
):
    monkeypatch.setattr(sweeps, "START_SLACK_S", 600.0)
    monkeypatch.setattr(finder.Finder, "scan_hot", lambda *_: ())  # It could come before the event
    near = ClaudeSession(places.claude_home).prompt()
    copy = ClaudeSession(home / "elsewhere", now=ago(120)).prompt().finish()
    async with started(places) as service:
        copy.path.rename(near.path.with_name(copy.path.name))

        await ruled(service, copy, "silent")


async def test_each_of_many_workflow_agents_has_its_turn(
    places, undelivered, no_sweeps, monkeypatch
):
    monkeypatch.setattr(paces, "AGENTS_AT_A_TIME", 2)
    root, agents = ClaudeSession(places.claude_home).prompt().status("busy"), []
    folder = root.path.with_suffix("") / "subagents" / "workflows" / "wf_1"
    folder.mkdir(parents=True)
    for _ in range(7):
        agents.append(agent := root.spawn())
        agent.path = folder / agent.path.name
        agent.prompt()
    real, batches = home_files.HomeFiles.read, []

    def read(self, paths, *rest, **options):
        batches.append([path for path in paths if str(folder) in path])
        return real(self, paths, *rest, **options)

    async with started(places) as service:
        monkeypatch.setattr(home_files.HomeFiles, "read", read)
        for agent in agents:
            agent.finish()
        for agent in agents:
            await eventually(lambda one=agent: not service.snapshot.sessions[one.id].is_mid_turn)

    assert max(map(len, batches)) == 2


async def test_each_of_many_idle_processes_is_missed_when_it_ends(places, monkeypatch):
    monkeypatch.setattr(statuses, "IDLE_CHECKS_A_SECOND", 1)
    with ExitStack() as stack:
        pids = [stack.enter_context(stand_ins.client()).pid for _ in range(3)]
        idle = [ClaudeSession(places.claude_home).prompt().finish() for _ in pids]
        for one, pid in zip(idle, pids, strict=True):
            one.status("idle", pid=pid)
        async with started(places) as service:
            assert all(service.snapshot.sessions[one.id].live for one in idle)
            stack.close()

            for one in idle:
                await shows(service, one, live=False)


def test_a_turn_that_has_just_ended_is_polled_in_time_for_a_queued_prompt(places):
    """No lock shows that it is open, and the system may send no event while it is."""
    thread = CodexThread(places.codex_home).prompt().finish()
    files = home_files.HomeFiles(CodexHome(CLIENTS["codex"], str(places.codex_home)))
    files.survey(0, time.time())
    chosen = paces.Paces(files)

    chosen.choose_for(files.followers, time.time(), has_events=True)
    assert list(chosen.paths[paces.Pace.AT_PROMPT]) == [str(thread.path)]
    chosen.choose_for(files.followers, time.time() + 2 * paces.RESTING_S, has_events=True)
    assert list(chosen.paths[paces.Pace.SLOW]) == [str(thread.path)]
