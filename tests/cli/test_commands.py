import json
import os
import re
import signal
import subprocess
import sys
from datetime import timedelta
from itertools import chain, islice, repeat

import pytest
from rich.cells import cell_len

import agent_island
from agent_island.cli.main import COMMANDS, main
from agent_island.demo.writers import ClaudeSession, CodexThread
from tests.support.instance import COMMAND, Served, ask, island
from tests.support.looking import ago, seen
from tests.support.waiting import until

VARIABLE = r"(\w+_(?:HOME|DIR)) ?= ?([^\s;]+)"
on_unix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")


@pytest.fixture
def run(capfd):
    """A command in this process: its exit status, output and error output."""

    def run(*arguments):
        try:
            status = main(list(arguments))
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


def test_ls_gives_the_contracts_row(places, run):
    thread = (
        CodexThread(places.codex_home, "/home/user/billing", now=ago(0)).prompt("Migrate").usage(9)
    )
    (row,) = json.loads(run("ls", "--json")[1])["sessions"]

    assert row.pop("updatedAt").endswith("Z")
    assert row == {
        "sessionId": thread.id,
        "name": f"billing-{thread.id[-4:]}",
        "title": "Migrate",
        "provider": "codex",
        "tier": "interactive",
        "parentId": None,
        "cwd": "/home/user/billing",
        "state": "working",
        "stalled": False,
        "live": None,
        "wait": None,
        "activity": "Thinking",
        "branch": None,
        "model": None,
        "frontEnd": "codex-tui",
        "usageStats": {
            "contextTokens": 9,
            "subagents1h": 0,
            "tokens1h": 9,
            "autocompact": "default",
        },
        "usageWarnings": [],
        "progress": None,
        "peer": None,
        "reachable": True,
    }


def test_ls_puts_need_first_and_hides_machines_and_the_old(places, run):
    def listed(*flags):
        return [row["sessionId"] for row in json.loads(run("ls", "--json", *flags)[1])["sessions"]]

    asks = CodexThread(places.codex_home, now=ago(500)).prompt()
    asks.question()
    works, done = (
        CodexThread(places.codex_home).prompt(),
        CodexThread(places.codex_home, now=ago(9)).prompt().finish(),
    )
    child, old = works.spawn(), CodexThread(places.codex_home, now=ago(3 * 86_400))

    assert listed() == [asks.id, done.id, works.id]
    assert listed("--since", "1m") == [done.id, works.id]
    assert listed("--all", "--since", "7d") == [asks.id, done.id, works.id, child.id, old.id]


def test_the_table_warns_only_while_a_row_has_a_warning(places, run):
    thread = CodexThread(places.codex_home).prompt("\x1b[2JWipe\x07 it")
    plain = run("ls", "--wide")[1]
    assert ("WARN" in plain, "\x1b" in plain, "Wipe it" in plain, " ? " in plain) == (
        False,
        False,
        True,
        True,
    )

    name = seen(thread.usage(412_000)).name
    assert run("ls")[1].splitlines()[1].split()[:3] == [name, "Working", "warn"]
    assert f"ctx 412k: agent-island compact {name}" in run("ls", "--wide")[1]


def test_reading_commands_load_neither_qt_nor_asyncio(places):
    ClaudeSession(places.claude_home).prompt()
    loaded = island("ls", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert "agent_island.core.roster" in loaded
    assert not any(name in loaded for name in ("PySide6", "asyncio", "watchdog", "websockets"))


def test_why_works_with_no_app_and_for_an_old_session(places, run):
    thread = (
        CodexThread(places.codex_home, source="exec", now=ago(10**7))
        .prompt(trigger="exec")
        .finish()
    )
    os.utime(thread.path, (0, 0))
    status, out, _ = run("why", f"project-{thread.id[-4:]}")

    assert status == 0
    assert 'automation: source "exec"' in out
    assert "silent: automation never rings" in out


def test_config_sets_gets_and_names_its_file(places, run):
    assert run("config", "path")[1].strip() == str(places.config_file)
    for key, typed, value in [
        ("alarm.subagents", "True", True),
        ("usage_warnings.context_tokens", "250_000", 250_000),
        ("alarm.style", "banner", "banner"),
        ("watch.extra_codex_homes", r"C:\Users\me\.codex", [r"C:\Users\me\.codex"]),
        ("alarm.muted_folders", '["/a", "/b"]', ["/a", "/b"]),
    ]:
        assert run("config", "set", key, typed)[0] == 0
        assert json.loads(run("config", "get", key, "--json")[1])["value"] == value

    assert run("config", "get", "alarm.subagents")[1].strip() == "true"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["dismiss"], 1, "not running"),
        (["watch"], 1, "not running"),
        (["why", "nobody"], 1, "no session is called 'nobody'"),
        (["config", "set", "alarm.volume", "loud"], 1, "from 0 to 100"),
        (["config", "get", "alarm.nope"], 1, "no setting"),
        (["snooze", "9w"], 1, "7 days"),
        (["snooze", "soon"], 2, "no length of time"),
        (["open"], 2, "required"),
        (["dance"], 2, "there is no command 'dance'; `agent-island --help`"),
    ],
)
def test_a_failure_names_its_cause(run, arguments, status, cause):
    got, out, error = run(*arguments)

    assert (got, out) == (status, "")
    assert cause in error
    assert status == 2 or error.count("\n") == 1


def test_a_broken_settings_file_is_named_and_ls_goes_on(places, run):
    CodexThread(places.codex_home).prompt("Still here")
    places.config_file.parent.mkdir()
    places.config_file.write_text("[alarm\n")
    status, out, error = run("ls")

    assert (status, "Still here" in out, "line 1" in error) == (0, True, True)


def test_doctor_gives_remedies_and_nothing_private(places, home, run):
    CodexThread(places.codex_home, "/secret-client").prompt("secret plan").append(
        b'{"type":"hologram"}\n'
    )
    status, out, _ = run("doctor")
    checks = {check["name"]: check for check in json.loads(run("doctor", "--json")[1])["checks"]}

    assert (status, "secret" in out.lower().replace("secret service", ""), str(home) in out) == (
        0,
        False,
        False,
    )
    assert "1 x a record of type hologram" in checks["Codex records"]["detail"]
    assert checks["Codex versions"]["detail"] == "0.177.3"
    assert all(check["remedy"] for check in checks.values() if check["ok"] is False)


def test_doctor_names_settings_that_claude_cannot_read_either(places, run):
    places.claude_home.mkdir()
    (places.claude_home / "settings.json").write_text('{"autoCompactEnabled": false,}')

    assert "it ignores settings.json" in run("doctor")[1]


def test_the_commands_drive_a_running_app(places):
    thread = CodexThread(places.codex_home).prompt()
    with Served() as app, Served("watch") as watcher:
        assert "already running" in island("serve").stderr
        assert ask("snooze", "1h")["snoozedUntil"]
        thread.finish()
        until(watcher.waits)
        assert ask("why", thread.id[:8])["alarm"] == {
            "value": "held",
            "evidence": "the alarm is snoozed",
        }

        ask("snooze", "0")
        until(lambda: watcher.is_up)
        assert ask("ls")["sessions"] == [app.row(thread.id)]
        assert ask("dismiss")["dismissed"] == [thread.id]
        until(lambda: not (watcher.is_up or app.is_up))

    assert [event["event"] for event in watcher.all] == [event["event"] for event in app.all]


def test_a_crash_leaves_nothing_in_the_way(places):
    with Served() as app:
        app.kill()
        assert ask("ls") == {"sessions": []}
    with Served():
        assert ask("dismiss")["dismissed"] == []


@on_unix
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_serve_cleanly(places, number):
    with Served() as app:
        app.process.send_signal(number)

        assert app.process.wait(15) == 0
    assert not (places.state_dir / "link.json").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can have no display")
def test_with_no_display_it_says_so_and_serves(places, monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(COMMAND, **pipes) as process:
        try:
            assert "no display" in process.stderr.readline()
            assert "Watching" in process.stdout.readline()
            CodexThread(places.codex_home).prompt("Paint it").finish()
            assert "Your turn: project-" in process.stdout.readline()
        finally:
            process.terminate()


def test_the_python_interface_lists_sessions(places):
    thread = CodexThread(places.codex_home).prompt().usage(7)
    child = thread.spawn()
    (session,) = agent_island.list_sessions()

    assert isinstance(session, agent_island.Session)
    assert (session.session_id, session.state, session.context_tokens) == (thread.id, "working", 7)
    everyone = agent_island.list_sessions(since=timedelta(minutes=1), all_tiers=True)
    assert [one.session_id for one in everyone] == [thread.id, child.id]


def test_the_demo_has_sessions_that_work_finish_ask_and_run_away(monkeypatch):
    from agent_island.demo import scenes, stage

    def hurried(*homes):
        steps = chain((5, 2, 2, 99, 9, 2), repeat(1))
        return [
            scenes.Role(writer, (0.0 for _ in islice(scene, next(steps))))
            for writer, scene in scenes.cast(*homes)
        ]

    monkeypatch.setattr(stage, "cast", hurried)
    wanted = {"working", "your_turn", "needs_input", "error"}
    with stage.staged() as places:
        until(lambda: {session.state for session in agent_island.list_sessions()} == wanted)
        assert max(len(row["usageWarnings"]) for row in ask("ls")["sessions"]) == 3
        assert {
            row["live"] for row in ask("ls", "--all")["sessions"] if row["provider"] == "codex"
        } == {None}
    assert not places.config_file.parent.parent.exists()


def test_the_demo_says_how_to_reach_it_and_takes_every_action():
    with subprocess.Popen([*COMMAND, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            line = demo.stdout.readline()
            there = {name: value.strip("'") for name, value in re.findall(VARIABLE, line)}
            until(lambda: ask("status", env=there)["running"])

            assert len(ask("ls", env=there)["sessions"]) == 10
            assert "Upgrade Codex" not in island("doctor", env=there).stdout
            assert len(ask("audit", env=there)["entries"]) >= 4
            assert ask("send", "mobile", "Hello", env=there)["status"] == "delivered"
            assert ask("compact", "billing", env=there)["message"].startswith("Compacted billing")
            for name in ("billing", "mobile", "platform"):
                assert ask("cancel", name, env=there)["message"].startswith("Cancelled the turn")
                assert ask("why", name, env=there)["state"]["value"] == "idle"
            assert island("quit", env=there).returncode == 0
            assert demo.wait(15) == 0
        finally:
            demo.kill()


def test_the_help_groups_the_commands_for_people_and_gives_examples(run):
    status, output, _ = run("--help")

    listed = set(re.findall(r"(?m)^  ([a-z][a-z-]+)  ", output))
    assert (status, listed) == (0, set(COMMANDS) - {"hook", "mcp"})
    assert "See what waits:" in output
    assert "agent-island open --next" in output
    assert max(map(len, output.splitlines())) <= 80


def test_a_mistyped_command_gets_the_one_that_was_meant(run):
    status, _, error = run("stauts")

    assert (status, error.count("\n")) == (2, 2)
    assert error.endswith("did you mean status?\n")


def test_columns_line_up_after_wide_characters(places, run):
    for folder in ("商品搜索", "web"):
        CodexThread(places.codex_home, f"/src/{folder}").prompt()

    lines = run("ls")[1].splitlines()[1:]

    assert len({cell_len(line.partition("Working")[0]) for line in lines}) == 1


@pytest.mark.parametrize("typed", ["BANNER", "Banner", " banner "])
def test_a_choice_is_taken_in_any_letter_case(run, typed):
    assert run("config", "set", "alarm.style", typed)[0] == 0
    assert run("config", "get", "alarm.style")[1] == "banner\n"


def test_doctor_asks_for_no_upgrade_of_a_client_that_has_not_run(places, run):
    for home in (places.codex_home, places.claude_home):
        home.mkdir()
    assert "Upgrade" not in run("doctor")[1]

    CodexThread(places.codex_home).prompt()
    assert "Upgrade Codex" in run("doctor")[1]
