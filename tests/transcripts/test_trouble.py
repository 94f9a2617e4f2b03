"""A fault on the machine costs the one thing that it touches, and is named for what it is."""

import asyncio
import errno
import os
import sys
import threading
import time

import pytest

from agent_island.cli import link
from agent_island.client_settings import compactions
from agent_island.clients.claude import home as claude_home
from agent_island.clients.claude import reader, statuses
from agent_island.clients.claude.home import ClaudeHome
from agent_island.clients.codex import titles
from agent_island.clients.codex.home import CodexHome
from agent_island.clients.registry import CLIENTS
from agent_island.core import roster
from agent_island.core.settings import Settings
from agent_island.core.sighting import HomeKey
from agent_island.demo.writers import ClaudeSession, CodexThread
from agent_island.engine import sources, survey, watcher
from agent_island.transcripts import finder, follower, home_files, sweeps
from tests.support.looking import ago, look, skipped
from tests.support.ringing import rang_for, shows
from tests.support.service import started
from tests.support.waiting import eventually, until

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="a link needs a privilege there")
renames_a_watched_folder = pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses")


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(watcher, "LASTING_S", 0.0)
    monkeypatch.setattr(watcher, "RESTART_S", 0.3)


@pytest.fixture
def trouble(monkeypatch):
    """Makes a function hang or fail for the paths that hold a word, until `over` is set."""
    over = threading.Event()

    def cause(owner, name, word, error=None):
        real = getattr(owner, name)

        def troubled(path, *rest, **options):
            if word in str(path) and not over.is_set():
                if error:
                    raise OSError(error, os.strerror(error))
                over.wait()
            return real(path, *rest, **options)

        monkeypatch.setattr(owner, name, troubled)

    cause.over = over
    yield cause
    over.set()


async def names(service, *words):
    await eventually(
        lambda: any(
            all(word in text for word in words) for text in service.engine.snapshot.problems
        )
    )


@renames_a_watched_folder
@pytest.mark.parametrize("leaves_mount_point", [False, True])
async def test_a_home_that_is_away_keeps_its_state_and_rings_for_what_ended(
    places, home, leaves_mount_point
):
    asking, working = (ClaudeSession(places.claude_home).prompt().status("busy") for _ in range(2))
    async with started(places) as service:
        await rang_for(service, asking.status("waiting", "permission prompt"), "needs_input")
        places.claude_home.rename(home / "away")
        if leaves_mount_point:
            places.claude_home.mkdir()
        await names(service, str(places.claude_home), "not there")
        working.path = home / "away" / working.path.relative_to(places.claude_home)
        working.finish()
        (home / "away").replace(places.claude_home)

        await rang_for(service, working)
        await eventually(lambda: not service.engine.snapshot.problems)
        assert service.events.named("cleared") == service.events.named("session_gone") == []


async def test_a_transcript_that_is_deleted_is_gone(places):
    one = ClaudeSession(places.claude_home).prompt()
    async with started(places) as service:
        one.path.unlink()

        await eventually(lambda: not service.sessions)


@pytest.mark.parametrize("where", ["its status", "its transcript"])
async def test_a_failed_read_is_named_and_takes_no_alarm_down(places, trouble, where):
    one = ClaudeSession(places.claude_home).prompt().status("busy")
    async with started(places) as service:
        await rang_for(service, one.status("waiting", "permission prompt"), "needs_input")
        if where == "its status":
            trouble(statuses.os, "listdir", str(one.status_path.parent), errno.EIO)
        else:
            trouble(follower, "stamp_unless_gone", one.id, errno.EIO)
        await names(service, os.strerror(errno.EIO))
        trouble.over.set()
        await eventually(lambda: not service.engine.snapshot.problems)

        assert service.events.named("cleared") == []


async def test_what_ends_in_an_unreadable_folder_rings_once_it_can_be_read(
    places, trouble, monkeypatch
):
    monkeypatch.setattr(sweeps, "LATE_WRITE_S", 0.0)
    places.config_file.parent.mkdir()
    places.config_file.write_text("[watch]\nfile_events = false\n")
    ClaudeSession(places.claude_home).prompt()
    async with started(places) as service:
        trouble(finder.os, "scandir", "-locked", errno.EACCES)
        one = ClaudeSession(places.claude_home, "/locked").prompt().finish()
        await names(service, "-locked", os.strerror(errno.EACCES))
        trouble.over.set()

        await rang_for(service, one)


async def test_transcripts_that_hang_cost_only_themselves(places, trouble, monkeypatch):
    monkeypatch.setattr(home_files, "SLOW_READ_S", 0.2)
    monkeypatch.setattr(home_files, "MAX_SLOW_READS", 3)
    trouble(follower, "open_transcript", "-evicted")
    async with started(places) as service:
        evicted = [
            ClaudeSession(places.claude_home, "/evicted").prompt().finish() for _ in range(6)
        ]
        await names(service, "-evicted", "does not answer")
        await rang_for(service, ClaudeSession(places.claude_home).status("idle").prompt().finish())
        trouble.over.set()

        for one in evicted:
            await rang_for(service, one)


async def test_an_index_of_titles_that_hangs_delays_no_alarm(places, trouble):

    trouble(titles, "open_shared", "session_index")
    async with started(places) as service:
        thread = CodexThread(places.codex_home).title("Late").prompt().finish()
        await rang_for(service, thread)
        trouble.over.set()

        await shows(service, thread, title="Late")


@needs_links
async def test_a_linked_folder_that_hangs_costs_only_itself(places, home, trouble, monkeypatch):
    monkeypatch.setattr(finder, "LINK_PATIENCE_S", 0.2)
    far, near = ClaudeSession(home / "share").prompt(), ClaudeSession(places.claude_home).prompt()
    (near.path.parent.parent / "linked").symlink_to(far.path.parent)
    async with started(places) as service:
        await shows(service, far, state="working")
        trouble(finder.os, "scandir", "linked")
        trouble(follower, "stamp_unless_gone", "linked")
        await names(service, "linked", "does not answer")
        await rang_for(service, near.finish())
        far.finish()
        trouble.over.set()

        await rang_for(service, far)


@needs_links
def test_links_in_a_loop_are_walked_once(places, home):
    one = ClaudeSession(places.claude_home).prompt()
    (home / "outside").mkdir()
    for name, target in (("a", "."), ("b", ".."), ("c", home / "outside"), ("d", "d")):
        (one.path.parent.parent / name).symlink_to(target)
    (home / "outside" / "back").symlink_to(one.path.parent)
    found = finder.Finder(ClaudeHome(CLIENTS["claude"], str(places.claude_home)))

    assert [path for news in found.scan(0) for path in news] == [str(one.path)]
    assert found.troubles() == {}


def test_a_command_gives_up_on_a_home_that_hangs_and_names_it(places, trouble, monkeypatch):
    monkeypatch.setattr(survey, "HUNG_S", 1.0)
    CodexThread(places.codex_home).prompt()
    one = ClaudeSession(places.claude_home).prompt()
    trouble(finder.os, "scandir", ".codex")
    found = survey.survey(places, Settings(), 0)

    assert [session.session_id for session in found.sessions] == [one.id]
    assert [str(places.codex_home) in problem for problem in found.problems] == [True]


def test_a_record_that_raises_costs_only_itself(places, monkeypatch):
    real = reader.read
    monkeypatch.setattr(
        reader, "read", lambda record, header: 1 / 0 if "odd" in record else real(record, header)
    )
    one = ClaudeSession(places.claude_home).prompt().append({"type": "user", "odd": 1}).finish()

    assert look()[one.id].state == "your_turn"
    assert skipped() == {"a record that could not be read": 1}


async def test_a_session_that_cannot_be_judged_stops_no_other(places, monkeypatch):
    odd, real = ClaudeSession(places.claude_home, now=ago(9)).prompt(), roster.usage_stats
    other = ClaudeSession(places.claude_home).prompt()
    monkeypatch.setattr(
        roster,
        "usage_stats",
        lambda one, *rest, **more: 1 / 0 if one.session_id == odd.id else real(one, *rest, **more),
    )
    async with started(places) as service:
        assert [one.session_id for one in service.sessions] == [other.id]
        await names(service, "something failed")


async def test_a_watcher_that_fails_says_so_and_rings_for_what_ended_meanwhile(places, monkeypatch):
    one, gone = (ClaudeSession(places.claude_home).prompt() for _ in range(2))
    async with started(places) as service:
        with monkeypatch.context() as broken:
            broken.setattr(ClaudeHome, "refresh", lambda self, now: 1 / 0)
            await names(service, "watching", "failed")
            one.finish()
            gone.path.unlink()

        await rang_for(service, one)
        await eventually(lambda: not service.engine.snapshot.problems)
        assert list(service.engine.snapshot.sessions) == [one.id]


async def test_a_turn_that_ends_during_the_first_scan_rings(places, monkeypatch):
    one, old = (ClaudeSession(places.claude_home, now=ago(5)).prompt() for _ in range(2))
    old.finish()
    one.now, real = time.time, finder.Finder.scan

    def scan(self, since):
        if self._home.client == "claude" and b"Done" not in one.path.read_bytes():
            one.finish()
        return real(self, since)

    monkeypatch.setattr(finder.Finder, "scan", scan)
    async with started(places) as service:
        await rang_for(service, one)

        assert service.events.waits() == [(one.id, "turn_finished")]


def test_a_long_first_scan_is_not_called_a_hung_drive(places, monkeypatch):
    monkeypatch.setattr(watcher, "HUNG_S", 0.5)
    over = threading.Event()

    def endless(self, since):
        while not over.wait(0.01):
            self._entries(str(places.claude_home), False)
        return []

    monkeypatch.setattr(finder.Finder, "scan", endless)
    watching = watcher.Watcher(HomeKey("claude", str(places.claude_home)), time.time(), False, bool)
    try:
        assert "still being read" in until(watching.problems)[0]
    finally:
        watching.stop()
        over.set()


@pytest.mark.skipif(sys.platform != "linux", reason="it is inotify's limit")
async def test_a_limit_on_file_events_that_is_reached_later_is_shown(places, monkeypatch):
    from watchdog.observers import inotify_c

    def refuse(*_):
        inotify_c.ctypes.set_errno(errno.ENOSPC)
        return -1

    ClaudeSession(places.claude_home).prompt()
    async with started(places) as service:
        monkeypatch.setattr(inotify_c, "inotify_add_watch", refuse)
        one = ClaudeSession(places.claude_home, "/new").prompt().finish()
        await names(service, "no file events", "limit")

        await rang_for(service, one)


@needs_links
async def test_a_linked_folder_whose_drive_is_away_is_named(places, home):
    far, near = ClaudeSession(home / "share").prompt(), ClaudeSession(places.claude_home).prompt()
    (near.path.parent.parent / "linked").symlink_to(far.path.parent)
    async with started(places) as service:
        (home / "share").rename(home / "away")
        await names(service, "linked", "not there")
        (home / "away").rename(home / "share")

        await rang_for(service, far.finish())


@pytest.mark.parametrize("what", ["home", "project"])
async def test_a_command_leaves_alone_what_the_app_is_waiting_for(places, monkeypatch, what):
    monkeypatch.setattr(watcher, "STUCK_S", 0.5)
    monkeypatch.setattr(compactions, "HUNG_AFTER_S", 0.2)
    over, stuck = threading.Event(), []
    owner, name = (CodexHome, "refresh") if what == "home" else (claude_home, "look_up")
    real = getattr(owner, name)
    monkeypatch.setattr(
        owner, name, lambda *given: stuck.append(1) or (over.wait() and real(*given))
    )
    monkeypatch.setattr(sources, "FIRST_SCAN_WAIT_S", 0.1)
    places.codex_home.mkdir()
    one = ClaudeSession(places.claude_home).prompt()
    try:
        async with started(places) as service:
            hung = await eventually(service.sources.hung)
            found = await asyncio.to_thread(link.look)
    finally:
        over.set()

    assert hung == [str(places.codex_home) if what == "home" else one.cwd]
    assert ([session.session_id for session in found], len(stuck)) == ([one.id], 1)
