import io
import json
import subprocess
import sys
import tomllib
from argparse import Namespace
from pathlib import Path

import pytest

from agent_island.cli.setup import run_setup
from agent_island.client_settings.command_lines import windows_line
from agent_island.client_settings.entry import Purpose
from agent_island.clients.codex.hook.requests import read_hooks
from agent_island.clients.codex.setup import HookEntry
from agent_island.clients.registry import DEFAULT_SETTINGS
from agent_island.core.errors import IslandError
from agent_island.core.settings import Settings
from agent_island.service import installer
from agent_island.service.setup_checks import checks
from agent_island.store.places import Places

HOOKS, CONFIG, CLAUDE = ".codex/hooks.json", ".codex/config.toml", ".claude/.claude.json"
THEIRS = {"hooks": [{"type": "command", "command": "say café"}]}
THEIR_HOOKS = json.dumps({"hooks": {"PermissionRequest": [THEIRS], "Stop": [THEIRS]}}, indent=4)
THEIR_CONFIG = '# Mine\nmodel = "x"  # why\n\n[mcp_servers.docs]\ncommand = "d"\n\n[tui]\na = 1\n'
LATER = "\n# A later thought\n[feedback]\nenabled = false\n"


def hook_line():
    return HookEntry(Path(), Places.from_environment()).command()


def setup(**flags):
    run_setup(Namespace(**{"warden": True, "answers": False, "remove": False, "yes": True} | flags))


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def load(path):
    text = path.read_bytes().decode()
    return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)


def commands(home):
    groups = load(home / HOOKS)["hooks"]["PermissionRequest"]
    return [handler["command"] for group in groups for handler in group["hooks"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (HOOKS, None),
        (HOOKS, ""),
        (HOOKS, "{}"),
        (HOOKS, '{"hooks":{"PermissionRequest":[ ]}}'),
        (HOOKS, THEIR_HOOKS),
        (HOOKS, "\ufeff" + THEIR_HOOKS.replace("    ", "\t").replace("\n", "\r\n")),
        (CONFIG, THEIR_CONFIG),
        (CONFIG, "\ufeff" + THEIR_CONFIG.replace("\n", "\r\n").rstrip()),
        (CONFIG, "# Only a comment"),
        (CONFIG, "[mcp_servers]\n"),
        (CONFIG, 'mcp_servers = { docs = { command = "d" } }\n'),
        (CONFIG, 'mcp_servers.docs.command = "d"\nmodel = "x"\n'),
        (CONFIG, '[mcp_servers.a]\ncommand = "a"\n[tui]\n[mcp_servers.b]\ncommand = "b"\n'),
        (CLAUDE, '{\n  "cut": "\\ud83d",\n  "cost": 0.25,\n  "projects": {}\n}'),
    ],
    ids=range(14),
)
def test_setup_merges_once_and_remove_restores_every_byte(home, name, content):
    if content is not None:
        save(home / name, content)
    before = files(home)

    setup()
    assert commands(home)[-1] == hook_line()
    assert load(home / CONFIG)["mcp_servers"]["agent-island"]["args"][-1] == "mcp"
    assert load(home / CLAUDE)["mcpServers"]["agent-island"]["args"][-1] == "mcp"
    after = files(home)
    setup()
    assert files(home) == after

    setup(remove=True, warden=False)
    assert files(home) == before


def test_the_persons_layout_stays_and_a_backup_is_kept(home):
    save(home / HOOKS, THEIR_HOOKS.replace("\n", "\r\n"))
    save(home / CONFIG, THEIR_CONFIG)
    setup()

    assert commands(home) == ["say café", hook_line()]
    assert (home / HOOKS).read_bytes().startswith(b'{\r\n    "hooks": {\r\n')
    assert (home / CONFIG).read_text().startswith(THEIR_CONFIG)
    assert (home / f"{CONFIG}.before-agent-island").read_text() == THEIR_CONFIG


def test_remove_keeps_what_was_changed_since(home):
    save(home / CONFIG, THEIR_CONFIG)
    setup()
    hooks = load(home / HOOKS)
    hooks["hooks"]["PermissionRequest"][0]["hooks"] += THEIRS["hooks"]
    save(home / HOOKS, json.dumps(hooks))
    save(home / CONFIG, (home / CONFIG).read_text() + LATER)

    setup(remove=True)
    assert commands(home) == ["say café"]
    assert (home / CONFIG).read_text() == THEIR_CONFIG + LATER


def test_an_entry_of_another_installation_is_updated_in_place(home):
    line = "'/old place/agent-island' hook --state /old"
    old = {"type": "command", "command": line, "timeout": 9}
    save(home / HOOKS, json.dumps({"hooks": {"PermissionRequest": [{"hooks": [old]}, THEIRS]}}))
    server = '[mcp_servers.agent-island]\ncommand = "/old/agent-island"\nargs = ["mcp"]\n'
    server += "enabled = false\n"
    save(home / CONFIG, server + 'env = { XDG_STATE_HOME = "/old", MINE = "1" }\n')
    setup()

    assert commands(home) == [hook_line(), "say café"]
    server = load(home / CONFIG)["mcp_servers"]["agent-island"]
    assert server["enabled"] is False
    assert server["env"] == {"MINE": "1", "AGENT_ISLAND_HOME": str(home / "island")}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (HOOKS, '{\n// mine\n"hooks": {}}', "line 2"),
        (HOOKS, '\n\n{"hooks": {},}', "line 3"),
        (HOOKS, "[]", "no JSON object"),
        (HOOKS, "[" * 100_000, "not valid JSON"),
        (HOOKS, '{"hooks": []}', "'hooks' is not a table"),
        (HOOKS, '{"hooks": {"PermissionRequest": {}}}', "is not a list"),
        (HOOKS, '{"hooks": {"Stop": [1], "Stop": [2]}}', "same key twice"),
        (HOOKS, "{}".encode("utf-16"), "UTF-8"),
        (CONFIG, "model = \u201cx\u201d", "not valid TOML"),
        (CONFIG, "#" * (2**20 + 1), "larger than 1 MiB"),
        (CLAUDE, '{"cost": 1e999}', "without changing"),
    ],
    ids=range(11),
)
def test_a_file_that_is_not_understood_is_named_and_left_alone(home, name, content, cause):
    save(home / name, content)
    before = (home / name).read_bytes()
    with pytest.raises(IslandError, match=cause) as refusal:
        setup()

    assert str(home / name) in str(refusal.value)
    assert (home / name).read_bytes() == before
    assert all((home / other).exists() for other in (HOOKS, CONFIG, CLAUDE))


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_a_linked_file_stays_linked_and_a_read_only_one_is_left(home):
    save(home / "dotfiles" / "hooks.json", THEIR_HOOKS)
    save(home / CONFIG, THEIR_CONFIG)
    (home / HOOKS).symlink_to(home / "dotfiles" / "hooks.json")
    (home / CONFIG).chmod(0o444)
    with pytest.raises(IslandError, match="read-only"):
        setup()

    assert (home / HOOKS).is_symlink()
    assert len(commands(home)) == 2
    assert (home / CONFIG).read_text() == THEIR_CONFIG


def test_nothing_is_written_without_a_yes_and_the_preview_shows_only_our_part(
    home, monkeypatch, capsys
):
    save(home / CLAUDE, '{"primaryApiKey": "very private"}')
    before = files(home)
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n"))
    setup(yes=False)
    with pytest.raises(IslandError, match="--yes"):
        setup(yes=False)
    assert files(home) == before
    shown = capsys.readouterr().out
    assert json.dumps(hook_line(), ensure_ascii=False) in shown
    assert "very private" not in shown

    monkeypatch.setattr(sys, "stdin", io.StringIO(" Y\n"))
    setup(yes=False, warden=False)
    assert "trust" in capsys.readouterr().out
    assert files(home).keys() - before.keys() == {home / HOOKS}


def test_what_the_client_writes_while_the_person_decides_is_kept(home, places):
    plan = installer.plan(places, Settings(), [Purpose.WARDEN])
    save(home / CLAUDE, '{"numStartups": 2}')
    assert all(outcome.done for outcome in installer.apply(places, plan))
    assert list(load(home / CLAUDE)) == ["numStartups", "mcpServers"]


def test_extra_homes_are_set_up_and_missing_ones_are_not_made(home, places):
    (home / "second").mkdir()
    plan = installer.plan(
        places, DEFAULT_SETTINGS.changed({"watch.extra_codex_homes": ("~/second", "~/missing")})
    )
    installer.apply(places, plan)

    assert (home / "second" / "hooks.json").exists()
    assert "no such folder" in plan.preview
    assert not (home / "missing").exists()


def test_claudes_file_lies_beside_its_usual_home(home, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    (home / ".claude").mkdir()
    setup()
    assert (home / ".claude.json").exists()
    assert not (home / CLAUDE).exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_the_written_hook_finds_our_state_from_a_bare_environment(home, places, monkeypatch):
    monkeypatch.setenv("AGENT_ISLAND_HOME", str(home / "Ann's $HOME"))
    setup()
    payload = b'{"hook_event_name": "PermissionRequest", "session_id": "one"}'
    bare = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    subprocess.run(["/bin/sh", "-c", *commands(home)], input=payload, env=bare, check=True)

    assert "one" in read_hooks(Places.from_environment())


def test_on_windows_the_line_never_starts_with_a_quote():
    assert windows_line([r"C:\A\a.exe", "hook", r"C:\A B"]) == r'C:\A\a.exe hook "C:\A B"'
    assert windows_line([r"C:\A B\a.exe", "hook"]) == r'cmd /d /c call "C:\A B\a.exe" hook'


def test_doctor_follows_the_hook_from_absent_to_trusted(home, monkeypatch):
    def hook_check():
        found = checks(Places.from_environment(), Settings())
        return next(check for check in found if check.name == "Codex hook")

    assert "agent-island setup" in hook_check().remedy
    setup(warden=False)
    assert "not trusted" in hook_check().detail
    key = f"{home / HOOKS}:permission_request:0:0"
    save(home / CONFIG, f"[hooks.state.'{key}']\ntrusted_hash = 'sha256:0'\n")
    assert hook_check().ok
    monkeypatch.setenv("AGENT_ISLAND_HOME", str(home / "moved"))
    assert "another installation" in hook_check().detail
