"""docs/json.md against what the commands, the MCP server and a running app really print.

A table there names who replies, and its keys. A value that links to a heading under "Objects" holds
that object. Each key has to be in a real reply, and each key of a real reply has to be there.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from agent_island.cli.main import COMMANDS, build_parser
from agent_island.core.records import MAX_RECORD_BYTES
from agent_island.demo.writers import ClaudeSession, CodexThread
from tests.support import workflows
from tests.support.instance import COMMAND, Served, ask, island
from tests.support.ntfy import Ntfy
from tests.support.remotes import Far
from tests.support.waiting import eventually, until

PAGE = (Path(__file__).parents[1] / "docs" / "json.md").read_text("utf-8")
PRINT_EVENTS = {"serve", "watch"}
SOME_PEER = "A" * 32
FULL_WORKFLOW_AGENT = {
    **dict.fromkeys(("label", "phaseTitle", "agentId", "agentType", "model", "isolation"), "x"),
    **dict.fromkeys(("fallbackModel", "remoteSessionId", "lastAttemptReason", "error"), "x"),
    **dict.fromkeys(("lastToolSummary", "promptPreview", "resultPreview"), "x"),
    **dict.fromkeys(("phaseIndex", "tokens", "toolCalls", "durationMs", "attempt"), 1),
    **dict.fromkeys(("queuedAt", "startedAt", "lastProgressAt"), workflows.T0 * 1_000),
    "cached": True,
}


def tables_under(heading):
    """For each command, tool, event or object: its keys, each with the anchors that it links to."""
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    tables, owners = defaultdict(dict), []
    for line in section.splitlines():
        if line.startswith("### "):
            owners = [line.removeprefix("### ").lower().replace(" ", "-")]
        elif line.startswith(("| `", "| |")):
            *first, keys, value = line.split("|")[1:-1]
            owners = re.findall("`(.+?)`", "".join(first)) or owners
            for owner in owners:
                links = re.findall(r"\]\(#(.+?)\)", value)
                tables[owner] |= dict.fromkeys(re.findall("`(.+?)`", keys), links)
    return tables


DOCUMENTED = {
    (kind, owner): keys
    for kind in ("Commands", "MCP tools", "Events", "Objects")
    for owner, keys in tables_under(kind).items()
}


class Replies:
    """The keys that real replies had, named as the page names them."""

    def __init__(self):
        self.keys = defaultdict(set)

    def add(self, owner, value, path=""):
        self.keys[owner] |= set()
        if isinstance(value, list):
            for item in value:
                self.add(owner, item, f"{path}[]")
        elif isinstance(value, dict):
            documented = DOCUMENTED.get(owner, {})
            links = documented.get(path.removesuffix("[]"), ())
            held = [("Objects", link) for link in links if ("Objects", link) in DOCUMENTED]
            for key, inner in value.items():
                full = f"{path}.{key}".lstrip(".")
                if held and full not in documented:
                    self.add(held[0], {key: inner})
                else:
                    self.keys[owner].add(full)
                    self.add(owner, inner, full)

    def run(self, command, *arguments, stdin=None, env=None):
        """`command` is as the page has it, where capitals stand for an argument."""
        words = [word for word in command.split() if not word.isupper()]
        done = island(*words, "--json", *arguments, stdin=stdin, env=env)
        assert done.stdout, done.stderr
        reply = json.loads(done.stdout)
        if "omitted" in reply:
            self.add(("Objects", "any-reply"), {"omitted": reply.pop("omitted")})
        # The settings have a table of their own, and so a test of their own.
        self.add(
            ("Commands", command), reply | {"settings": None} if "settings" in reply else reply
        )
        return reply

    def add_events(self, events):
        for event in events:
            keys = {key: value for key, value in event.items() if key != "event"}
            self.add(("Events", event["event"]), keys)


@contextmanager
def running_demo(monkeypatch):
    """The app on the demo's sessions, which take every action. Commands then go to it."""
    monkeypatch.delenv("QT_QPA_PLATFORM")  # With no display, it has no windows
    with subprocess.Popen([*COMMAND, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            for name, value in re.findall(r"(\w+)=(\S+)", demo.stdout.readline()):
                monkeypatch.setenv(name, value)
            until(lambda: ask("status")["running"])
            yield
        finally:
            demo.terminate()
            demo.communicate(timeout=15)


def read_the_sessions(replies):
    until(lambda: any(row["progress"] for row in replies.run("ls")["sessions"]))
    for command in ("status", "agents", "audit", "usage", "doctor", "config path", "config get"):
        replies.run(command)
    replies.run("why", "uploads")
    replies.run("search", "invoices")
    replies.run("workflow", "platform")
    replies.run("config get KEY", "alarm.volume")
    replies.run("config set", "alarm.volume", "10")


async def use_the_tools(replies, watch, environment):
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=environment)
    async with Client(server) as mcp:

        async def use(tool, **arguments):
            result = await mcp.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            replies.add(("MCP tools", tool), reply := json.loads(result.content[0].text))
            return reply

        agents = (await use("DiscoverAgents"))["agents"]
        names = {agent["name"].rpartition("-")[0]: agent["name"] for agent in agents}
        await use("SendMessage", to=names["mobile"], message="Hello")
        await use("GetAgentTranscript", agent=names["billing"])
        await use("SupervisorNudge", target_agent=names["uploads"], action="decline", reason="No")
        stopping = asyncio.create_task(use("FleetBulkStop", agents=[names["billing"]]))
        await eventually(lambda: watch.named("stop_requested"))
        assert replies.run("dismiss")["keptRunning"]
        await stopping
        for tool in (await mcp.list_tools()).tools:
            replies.add(("MCP tools", tool.name), {})


def act_on_the_sessions(replies):
    replies.run("send", "mobile", "Hello")
    replies.run("auto-continue", "mobile", "on")
    replies.run("deregister", "mobile")
    replies.run("compact", "billing")
    replies.run("cancel", "billing")
    replies.run("snooze")


def link_to_other_machines(replies, home):
    """LAN discovery stays off, so nothing is sent to the peer."""
    replies.run("pair", SOME_PEER)
    replies.run("peers")
    replies.run("unpair", SOME_PEER)
    with closing(Ntfy()) as ntfy:
        replies.run("push set", stdin=ntfy.address)
        for action in ("status", "test", "clear"):
            replies.run(f"push {action}")
    far = Far(home)
    far.thread().prompt()
    for name in ("box", "spare"):
        replies.run("remote add", name, "--python", sys.executable, "--", *far.target.words)
    until(lambda: any(row["peer"] for row in ask("ls")["sessions"]))
    replies.run("remote list")
    replies.run("remote remove", "box")
    replies.run("remote remove", "spare")


def cause_what_is_rare(replies, places, home):
    """With no app, in homes of their own."""
    closed = ClaudeSession(places.claude_home, str(home)).prompt().finish()
    ClaudeSession(places.claude_home).prompt().status("busy")
    terminal = {"TERMINAL": shutil.which("true"), "WAYLAND_DISPLAY": str(home / "no-screen")}
    replies.run("open", closed.id, env=terminal)

    huge = CodexThread(places.codex_home).prompt().usage(500_000)
    huge.result(huge.call(), "x" * MAX_RECORD_BYTES).finish()
    replies.run("show", huge.id)
    long_turn = ClaudeSession(places.claude_home).prompt()
    for _ in range(110):
        long_turn.result(long_turn.call())
    assert replies.run("show", long_turn.id)["turnOpener"]

    disk, agent = workflows.Disk(home), workflows.item(1, "error", **FULL_WORKFLOW_AGENT)
    disk.launch()
    disk.file_ending("failed", agent, error="It threw")
    replies.run("workflow", "s1")
    failure = workflows.system("task_updated", patch={"status": "failed", "error": "It threw"})
    notice = workflows.system("task_notification", status="failed", summary="It threw")
    lines = map(json.dumps, [*workflows.started(), workflows.snapshot(agent), failure, notice])
    printed = island("workflow", "--stream", "--json", stdin="\n".join(lines)).stdout
    replies.add_events(map(json.loads, printed.splitlines()))

    for letter in "abc":  # No reply has room for three such folders
        CodexThread(places.codex_home, f"/{letter * 5 * 2**20}").prompt().usage(1_000)
    replies.run("ls")
    replies.run("usage", "--by", "folder")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, `open` starts a real terminal")
def test_the_page_has_the_keys_of_real_replies_and_no_others(home, places, monkeypatch):
    replies = Replies()
    cause_what_is_rare(replies, places, home)
    with running_demo(monkeypatch), Served("watch") as watch:
        read_the_sessions(replies)
        runaway = CodexThread(Path(os.environ["CODEX_HOME"])).prompt().usage(9_000_000)
        until(lambda: watch.named("warning"))
        ask("dismiss")
        runaway.finish()
        until(lambda: watch.is_up)
        asyncio.run(use_the_tools(replies, watch, dict(os.environ)))
        act_on_the_sessions(replies)
        link_to_other_machines(replies, home)
        until(lambda: watch.named("session_gone"))
    # `at` is the test's own note of when an event came.
    replies.add_events({key: one[key] for key in one.keys() - {"at"}} for one in watch.all)

    def each(tables):
        return {(*owner, key) for owner, keys in tables.items() for key in (None, *keys)}

    real, documented = each(replies.keys), each(DOCUMENTED)
    assert not real ^ documented, (
        f"Not on the page: {real - documented}\nIn no reply: {documented - real}"
    )


def test_every_command_that_takes_json_is_on_the_page():
    def taking_json(name, parser):
        if any("--json" in action.option_strings for action in parser._actions):
            yield name
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for word, inner in action.choices.items():
                    yield from taking_json(f"{name} {word}".strip(), inner)

    real = {found for name in COMMANDS for found in taking_json("", build_parser(name))}
    listed = [*tables_under("Commands"), *PRINT_EVENTS]

    assert real > PRINT_EVENTS
    assert {
        name for name in real if not any(f"{one} ".startswith(f"{name} ") for one in listed)
    } == set()
