"""Each kind of answer, by keys on the real alarm, while the real client shows its own dialog."""

import json
import re
import sys

import pytest

from tests.real_clients.test_harness import MCP_SERVER
from tests.support.real_clients.app import island
from tests.support.real_clients.steps import (
    CallMcp,
    CallTool,
    Fail,
    Hang,
    Patch,
    Reply,
    Run,
    Spawn,
)
from tests.support.real_clients.terminal import until
from tests.support.watched_card import watched_card

pytestmark = [pytest.mark.clients, pytest.mark.timeout(240)]

OPTIONS = [{"label": label, "description": "As it says"} for label in ("Small", "Large, wide")]


@pytest.fixture
def card(client, places, tmux):
    island(tmux, "setup", "--answers", "--yes")
    with watched_card(places, tmux.environment) as watched:
        yield watched


def only(name):
    return pytest.mark.parametrize("client", [name], indirect=True)


def audited(card, *wanted):
    def results():
        return tuple(entry["status"] for entry in card.audit())

    until(lambda: results() == wanted, lambda: str(card.audit()))
    return card.audit()


def last_result(client):
    return [*client.model.results.values()][-1]


def told(client, words):
    """The model has got them, as a prompt or in a tool's result."""
    model = client.model
    until(lambda: any(words in text for text in [*model.prompts, *model.results.values()]))


def test_allow_deny_and_reply(client, card, project):
    terminal = client.start()

    terminal.ask("Make one", Run("echo 1 >> ../one", ask=True), Reply("One is made"))
    terminal.wait_for_permission_prompt()
    card.shows("echo 1 >> ../one", "Allow once")
    card.keys("ctrl+y")
    terminal.wait_for("One is made")
    assert (project.parent / "one").read_text() == "1\n"

    client.model.script("Now make two", Run("touch ../two", ask=True))
    card.shows("One is made", "Open session")
    card.write("Now make two")
    card.shows("One is made", "Send")
    card.keys("ctrl+Return")
    terminal.wait_for_permission_prompt()
    assert "Now make two" in client.model.prompts

    card.shows("touch ../two", "Deny")
    card.write("Use tmp instead")
    card.keys("ctrl+n")
    told(client, "Use tmp instead")
    card.shows("Your turn")

    terminal.ask("Make three", Run("touch ../three", ask=True), Hang())
    terminal.wait_for_permission_prompt()
    card.shows("touch ../three", "Deny")
    card.keys("ctrl+n")
    entries = audited(card, "allowed", "delivered", "denied", "denied")
    until(lambda: card.events.row(terminal.session_id)["state"] == "idle", terminal.screen)

    assert not [name for name in ("two", "three") if (project.parent / name).exists()]
    assert "echo 1" in entries[0]["reason"]
    assert not re.search("Now make|Use tmp", json.dumps(entries))
    assert [reason for _, reason in card.events.waits()] == [
        *("needs_input", "turn_finished", "needs_input", "turn_finished", "needs_input")
    ]


def test_always_allow_says_what_it_grants_and_is_not_asked_again(client, card, project):
    terminal = client.start()
    step = Run("git init -q made", ask=True)
    terminal.ask("Make it", step, step, Reply("Twice made"))
    terminal.wait_for_permission_prompt()

    shown = card.shows("git init -q made", "Always allow")
    card.keys("ctrl+shift+y")

    terminal.wait_for("Twice made")
    assert re.search("That will also allow .*git init.* in (this|all your) project", shown["text"])
    assert (project / "made" / ".git").exists()
    audited(card, "allowed")


def test_a_failed_turn_takes_a_reply(client, card):
    terminal = client.start()
    terminal.ask("Try it", Fail())
    client.model.script("Try again", Reply("It worked"))

    card.shows("Stopped with an error")
    until(lambda: card.now().get("field") == "", lambda: str(card.now()))
    card.write("Try again")
    card.shows("", "Send")
    card.keys("ctrl+Return")

    card.shows("It worked")
    audited(card, "delivered")


def test_an_mcp_tool_is_allowed_and_denied(client, card, home):
    (home / "echo.py").write_text(MCP_SERVER)
    scope = ["--scope", "user"] if client.name == "claude" else []
    client.run("mcp", "add", *scope, "an-echo", "--", sys.executable, str(home / "echo.py"))
    terminal = client.start()
    calls = [CallMcp("an-echo", "Shout", {"text": text}) for text in ("hello", "goodbye")]
    terminal.ask("Use the tool", *calls)

    card.shows("text: hello", "Allow once")
    terminal.wait_for("Shout")
    card.keys("ctrl+y")
    told(client, "HELLO")
    card.shows("text: goodbye", "Deny")
    card.write("Not so loud")
    card.keys("ctrl+n")

    told(client, "Not so loud")
    audited(card, "allowed", "denied")
    assert "GOODBYE" not in str(client.model.results)


@only("claude")
def test_claude_codes_questions_of_every_shape(client, card):
    def question(text, several=False):
        return {"question": text, "header": "Pick", "multiSelect": several, "options": OPTIONS}

    terminal = client.start()
    questions = [question("One size?"), question("All sizes?", True), question("A name?")]
    terminal.ask("Ask me", CallTool("AskUserQuestion", {"questions": questions}), Reply("Noted"))
    terminal.wait_for("One size?")

    card.shows("One size?", "Deny")
    card.keys("ctrl+1", "ctrl+2", "ctrl+Return", "ctrl+1", "ctrl+2", "ctrl+Return")
    card.shows("A name?")
    card.write("Yak")
    card.keys("ctrl+Return")

    terminal.wait_for("Noted")
    for answer in ('"One size?"="Large, wide"', '"All sizes?"="Small, "Large, wide""', '"Yak"'):
        assert answer in last_result(client)
    audited(card, "answered")


@only("claude")
def test_claude_codes_plan_is_sent_back_and_approved_and_its_edit_allowed(client, card, project):
    terminal = client.start()
    terminal.ask("Plan it", CallTool("EnterPlanMode", {}), Reply("Planning"))
    terminal.wait_for("Planning")
    path = until(lambda: re.search(r"/\S+/plans/[\w-]+\.md", terminal.transcript.read_text()))[0]
    leave = CallTool("ExitPlanMode", {})
    write = CallTool("Write", {"file_path": path, "content": "Feed the yak"})
    edit = CallTool("Write", {"file_path": str(project / "a.txt"), "content": "hay\n"})
    terminal.ask("Write it down", write, leave, leave, edit, Reply("It is fed"))
    terminal.wait_for("Would you like to proceed?")

    card.shows("Feed the yak", "Send back")
    card.write("Say with what")
    card.keys("ctrl+Return")
    told(client, "Say with what")
    audited(card, "denied")
    card.shows("Feed the yak", "Approve")
    card.keys("ctrl+y")
    card.shows("+ hay", "Allow once")
    card.keys("ctrl+y")

    terminal.wait_for("It is fed")
    assert (project / "a.txt").read_text() == "hay\n"
    audited(card, "denied", "allowed", "allowed")


@only("codex")
def test_codexs_file_change_shows_its_real_diff(client, card, project):
    (project / "a.txt").write_text("keep\nold\n")
    client.configure(sandbox_mode="read-only")
    terminal = client.start()
    patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-old\n+new\n*** End Patch"
    terminal.ask("Patch it", Patch(patch), Reply("Patched"))
    terminal.wait_for("Would you like to make")

    shown = card.shows("+ new", "Allow once")
    card.keys("ctrl+y")

    terminal.wait_for("Patched")
    assert "  keep\n- old" in shown["text"]
    assert (project / "a.txt").read_text() == "keep\nnew\n"
    audited(card, "allowed")


@only("codex")
def test_codexs_questions_are_answered_and_its_plan_is_left_to_the_terminal(client, card):
    terminal = client.start()
    terminal.press_until("BTab", "Plan mode")
    questions = [
        {"id": key, "question": f"Which {key}?", "header": "Pick", "options": OPTIONS}
        for key in ("size", "name")
    ]
    plan = Reply("<proposed_plan>\nFeed the yak\n</proposed_plan>")
    terminal.ask("Ask me", CallTool("request_user_input", {"questions": questions}), plan)
    terminal.wait_for("Which size?")

    card.shows("Which size?", "Deny")
    card.keys("ctrl+1", "ctrl+Return")
    card.shows("Which name?")
    card.write("Yak")
    card.keys("ctrl+Return")

    shown = card.shows("menu for this plan would stay open")
    assert json.loads(last_result(client))["answers"] == {
        "size": {"answers": ["Small"]},
        "name": {"answers": ["None of the above", "user_note: Yak"]},
    }
    assert shown["field"] is None
    audited(card, "answered")


def test_a_background_agents_request_is_left_to_the_terminal(client, card, project):
    terminal = client.start()
    client.model.script("Be a child", Run("touch ../made", ask=True))
    terminal.ask("Delegate", Spawn("Be a child"), Reply("Delegated"))
    terminal.wait_for_permission_prompt()

    shown = card.shows("agent asks")
    card.keys("ctrl+y")

    assert (shown["field"], "Allow once" in shown["buttons"]) == (None, False)
    assert not (project.parent / "made").exists()
    terminal.approve()
    until((project.parent / "made").exists)
    assert card.audit() == []
