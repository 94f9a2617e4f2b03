"""What is the person's, or their client's, outlasts `setup`."""

import json
import os
import sys
import time

import pytest

from agent_island.clients.claude import state_lock
from agent_island.core.errors import IslandError
from agent_island.core.settings import Settings
from agent_island.service import installer
from agent_island.service.setup_checks import checks
from tests.service.test_setup import (
    CLAUDE,
    CONFIG,
    HOOKS,
    commands,
    files,
    hook_line,
    load,
    save,
    setup,
)
from tests.support.waiting import until

KEY = '{\n  "primaryApiKey": "very private"\n}'


def save_hook(home, command, **more):
    handler = {"type": "command", "command": command, **more}
    save(home / HOOKS, json.dumps({"hooks": {"PermissionRequest": [{"hooks": [handler]}]}}))


def check(places, name):
    return next(one for one in checks(places, Settings()) if one.name == name)


@pytest.mark.parametrize(
    "shape",
    [
        "{}; ~/bin/my-policy",
        "{};policy",
        "{} && say 'it waits'",
        "{} 2>/dev/null",
        "{}\nmy-policy",
        "tee -a ~/log | {}",
        "LC_ALL=C {}",
        "/usr/bin/nice {}",
        '"$HOME/bin/agent-island" hook',
        "uvx agent-island hook",
        "/usr/bin/agent-island hook",
    ],
)
def test_a_hook_whose_command_was_changed_is_kept_and_named(home, shape, capsys):
    save_hook(home, shape.format(hook_line()))
    before = files(home)
    for remove in (False, True):
        setup(warden=False, remove=remove)
        assert files(home) == before
        assert "you have changed its command" in capsys.readouterr().out


@pytest.mark.parametrize(
    "command",
    [
        "/old/agent-island hook --state /old/state",
        "'/Ann'\"'\"'s apps/agent-island' hook --state '/a; b'",
        "/old/python3 -P -m agent_island hook --state /old/state",
        r'C:\Old\agent-island.exe hook --state "C:\Users\Ann Lee\state"',
        r'cmd /d /c call "C:\Program Files\Agent Island\agent-island.exe" hook --state C:\state',
    ],
)
def test_a_hook_that_any_installation_wrote_is_updated_and_removed(home, command):
    save_hook(home, command)
    setup(warden=False)
    (handler,) = load(home / HOOKS)["hooks"]["PermissionRequest"][0]["hooks"]
    assert (handler["command"], handler["timeout"]) == (hook_line(), 5)
    save_hook(home, command)
    setup(remove=True)
    assert not (home / HOOKS).exists()


def test_the_first_releases_hook_is_not_touched_so_codex_keeps_its_trust(home):
    save_hook(home, hook_line(), timeout=5)
    before = files(home)
    setup(warden=False)
    assert files(home) == before


def test_doctor_does_not_send_a_changed_hook_to_setup(home, places):
    save_hook(home, f"{hook_line()}; my-policy")
    assert "not trusted" in check(places, "Codex hook").detail
    save_hook(home, "/moved/agent-island hook; my-policy")
    assert hook_line() in check(places, "Codex hook").remedy


def test_a_server_whose_command_was_changed_is_kept(home, capsys):
    setup()
    settings = load(home / CLAUDE)
    server = settings["mcpServers"]["agent-island"]
    server |= {"command": "/usr/bin/nice", "args": [server["command"], *server["args"]]}
    save(home / CLAUDE, json.dumps(settings))
    for remove in (False, True):
        setup(remove=remove)
        assert load(home / CLAUDE) == settings
        assert "you have changed its command" in capsys.readouterr().out


def test_settings_that_go_with_a_removed_entry_are_named_and_backed_up(home, capsys):
    setup()
    save(home / CONFIG, (home / CONFIG).read_text() + 'MINE = "very private"\n')
    capsys.readouterr()
    setup(remove=True)
    shown = capsys.readouterr().out
    assert "env.MINE" in shown
    assert "very private" not in shown
    assert "very private" in (home / f"{CONFIG}.before-agent-island").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
@pytest.mark.parametrize("name", [HOOKS, CONFIG, CLAUDE])
def test_remove_empties_a_linked_file_and_leaves_it(home, name):
    setup()
    kept = (home / name).rename(home / "in-my-dotfiles")
    (home / name).symlink_to(kept)
    setup(remove=True)
    assert (home / name).is_symlink()
    assert load(home / name) == {}


def test_after_a_move_plain_setup_updates_every_entry(home, monkeypatch):
    setup()
    monkeypatch.setenv("AGENT_ISLAND_HOME", str(home / "moved"))
    setup(warden=False)
    assert "moved" in commands(home)[0]
    for name, servers in ((CONFIG, "mcp_servers"), (CLAUDE, "mcpServers")):
        assert "moved" in load(home / name)[servers]["agent-island"]["env"]["AGENT_ISLAND_HOME"]


def test_plain_setup_does_not_mind_a_broken_file_that_it_has_no_entry_in(home):
    save(home / CLAUDE, "{broken")
    setup(warden=False)
    assert commands(home) == [hook_line()]


def test_claudes_file_is_never_copied(home):
    save(home / CLAUDE, KEY)
    for remove in (False, True):
        setup(remove=remove)
        holders = [path for path, data in files(home).items() if b"very private" in data]
        assert holders == [home / CLAUDE]
        save(home / CLAUDE, json.dumps(load(home / CLAUDE) | {"numStartups": 2}))


@pytest.mark.parametrize("flags", [{}, {"warden": False}, {"remove": True}])
def test_a_copy_that_the_first_release_left_is_named_and_deleted(home, places, flags):
    save(copy := home / f"{CLAUDE}.before-agent-island", KEY)
    assert any(copy.name in one.detail and one.ok is False for one in checks(places, Settings()))
    setup(**flags)
    assert not copy.exists()


@pytest.mark.parametrize("remove", [False, True])
def test_claudes_lock_is_waited_for_and_held(home, monkeypatch, remove):
    save(home / CLAUDE, KEY)
    if remove:
        setup()
    (lock := home / f"{CLAUDE}.lock").mkdir()
    theirs, held, write = load(home / CLAUDE), {}, installer.write_atomically

    def note_and_write(path, *arguments, **keywords):
        held[path] = lock.exists()
        write(path, *arguments, **keywords)

    def claude_finishes(_):
        save(home / CLAUDE, json.dumps(theirs | {"numStartups": 2}))
        lock.rmdir()

    monkeypatch.setattr(installer, "write_atomically", note_and_write)
    monkeypatch.setattr(state_lock, "sleep", claude_finishes)
    setup(remove=remove)
    assert load(home / CLAUDE)["numStartups"] == 2
    assert ("mcpServers" in load(home / CLAUDE)) != remove
    assert (held[home / CLAUDE], lock.exists()) == (True, False)


def test_a_lock_in_use_is_named_and_an_abandoned_one_is_taken(home, monkeypatch):
    monkeypatch.setattr(state_lock, "WAIT_LIMIT_S", 0)
    save(home / CLAUDE, KEY)
    (lock := home / f"{CLAUDE}.lock").mkdir()
    with pytest.raises(IslandError, match="Claude Code holds"):
        setup()
    assert ((home / CLAUDE).read_text(), lock.exists()) == (KEY, True)

    os.utime(lock, (0, time.time() - state_lock.ABANDONED_S - 1))
    setup()
    assert ("mcpServers" in load(home / CLAUDE), lock.exists()) == (True, False)


def test_our_lock_does_not_look_abandoned_while_we_work(home, monkeypatch):
    monkeypatch.setattr(state_lock, "TOUCH_EVERY_S", 0.01)
    with state_lock.locked(home / ".claude.json"):
        os.utime(lock := home / ".claude.json.lock", (0, 0))
        until(lambda: lock.stat().st_mtime > 0)
    assert not lock.exists()


def test_one_faulty_setting_does_not_stop_setup(home, places):
    (home / "second").mkdir()
    save(places.config_file, '[watch]\nextra_codex_homes = ["~/second"]\n[alarm]\nvolumee = 3\n')
    setup(warden=False)
    assert (home / "second" / "hooks.json").exists()
