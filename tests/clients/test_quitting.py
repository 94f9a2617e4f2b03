"""A client that quits removes its sign and then ends. That can fall in the middle of one look."""

import os

from agent_island.clients.claude.statuses import Statuses
from agent_island.clients.codex import lock_holders
from agent_island.clients.codex.locks import Locks
from agent_island.clients.copilot import folders
from agent_island.demo.writers import ClaudeSession
from tests.support.stand_ins import on_linux


def quits_meanwhile(sign, answer):
    def look(*arguments):
        sign.unlink(missing_ok=True)
        return answer(*arguments)

    return look


@on_linux
def test_codexs_lock_is_not_taken_for_left_behind(home, monkeypatch):
    (sign := home / "one.lock").touch()
    monkeypatch.setattr(lock_holders, "from_proc", lambda files: dict.fromkeys(files, os.getpid()))
    (locks := Locks(str(home))).refresh(1.0)
    monkeypatch.setattr(lock_holders, "from_proc", quits_meanwhile(sign, dict.fromkeys))

    locks.refresh(2.0)
    assert [one for one in locks.by_thread.values() if one.unheld_since] == []
    locks.refresh(3.0)
    assert locks.by_thread == {}


def test_claude_codes_status_is_not_taken_for_left_behind(places, monkeypatch):
    sign = ClaudeSession(places.claude_home).status("busy").status_path
    (statuses := Statuses(str(sign.parent))).refresh(1.0)
    has_ended = quits_meanwhile(sign, lambda *_: False)
    monkeypatch.setattr("agent_island.machine.liveness.is_running", has_ended)

    statuses.refresh(2.0)
    assert (sign.exists(), statuses.left_behind) == (False, set())
    statuses.refresh(3.0)
    assert (statuses.by_session, statuses.left_behind) == ({}, set())


def test_copilots_lock_is_not_taken_for_left_behind(home, monkeypatch):
    (sign := home / "inuse.7.lock").touch()
    monkeypatch.setattr(folders, "is_running", quits_meanwhile(sign, lambda *_: False))

    assert folders.lock_in(str(home)) is None
