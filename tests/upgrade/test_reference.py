"""What the first release's reference promises, asked of both releases about the same sessions."""

import asyncio
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product
from operator import itemgetter

import pytest

from agent_island.demo.writers import ClaudeSession, CodexThread
from tests.support import stand_ins, workflows
from tests.support.codex_daemon import ACTIVE, IDLE, stand_in
from tests.support.releases import assert_kept, first_manual, use
from tests.support.waiting import eventually, until

pytestmark = pytest.mark.upgrade

ID = "ABCD-EFGH-IJKL-MNOP-QRST-UVWX-YZ23-4567"
ADVICE = {"label", "reason"}  # Of a warning's action. They are sentences for a person
LIST_SESSIONS = """
import json
from datetime import timedelta

import agent_island

names = "session_id name title provider tier parent_id cwd state live updated_at context_tokens"
for options in ({}, {"since": timedelta(days=7), "all_tiers": True}):
    for session in agent_island.list_sessions(**options):
        values = {name: getattr(session, name) for name in names.split()}
        kinds = {name: isinstance(value, str) for name, value in values.items()}
        print(json.dumps([{name: str(value) for name, value in values.items()}, kinds]))
"""


class Both:
    """Runs each command on both releases, and fails if a script could tell them apart."""

    def __init__(self, old, new):
        self.machines = old, new
        self.codex_home, self.claude_home = old.codex_home, old.claude_home
        new.env |= {name: old.env[name] for name in ("HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR")}

    def each(self, call):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(call, self.machines))

    def exits(self, status, *arguments, stdin=""):
        """Returns what each printed."""
        done = self.each(lambda machine: machine.attempt(*arguments, stdin=stdin))
        assert [one.returncode for one in done] == [status, status], done
        if status == 1:
            assert [len(one.stderr.splitlines()) for one in done] == [1, 1], done
        return [one.stdout for one in done]

    def ls(self, *options):
        """In the order of their names: the changelog tells how the order by need has changed."""
        replies = map(json.loads, self.exits(0, "ls", "--json", *options))
        old, new = (sorted(reply["sessions"], key=itemgetter("name")) for reply in replies)
        assert_kept(old, new, ADVICE)
        return old

    def ask(self, *arguments, free=(), stdin=""):
        """Returns the first release's reply."""
        old, new = map(json.loads, self.exits(0, *arguments, "--json", stdin=stdin))
        assert_kept(old, new, free)
        return old


@pytest.fixture
def both(old, new):
    return Both(old, new)


def ago(seconds):
    return lambda: time.time() - seconds


def write_sessions(both):
    """One in each state and tier, and with each warning."""
    codex, claude = both.codex_home, both.claude_home
    done = CodexThread(codex, "/home/user/billing", ago(60)).prompt().title("Fix the build")
    done.result(done.call(cmd="pytest"), "20 passed")
    done.spawn().prompt().finish()
    done.usage(450_000).finish("It **works** now ✓")
    asking = ClaudeSession(claude, "/home/user/café docs", ago(50)).prompt(
        "Use TOKEN=hunter2hunter2"
    )
    asking.collect(asking.spawn().prompt().finish())
    asking.question()
    asking.status("waiting", "question")
    busy = ClaudeSession(claude, "/home/user/swarm", ago(40)).prompt().status("busy")
    for _ in range(41):
        busy.call("Agent", description="Look into it")
    CodexThread(codex, "/home/user/failed", ago(30)).prompt().fail()
    CodexThread(codex, "/home/user/stopped", ago(20)).prompt().interrupt()
    CodexThread(codex, "/home/user/stalled", ago(7_200)).prompt()
    CodexThread(codex, "/home/user/ci", ago(10), source="exec").prompt(trigger="exec").finish()
    ClaudeSession(claude, "/home/user/closed", ago(3 * 86_400)).prompt().finish()
    return done, asking


def test_every_command_and_flag_is_still_there(both):
    table = first_manual("reference.md").partition("## Commands")[2].partition("## Places")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \| ", table, re.MULTILINE)[1:])
    commands = {*re.findall(r"`([a-z][a-z-]*)", first_cells), "mcp", "hook"}
    assert len(commands) == 26
    for command in sorted(commands):
        old, new = (set(re.findall(r"--[a-z-]+", one)) for one in both.exits(0, command, "--help"))
        assert old <= new, command
    assert all(re.fullmatch(r"agent-island [\d.]+\n", one) for one in both.exits(0, "--version"))


def test_exit_statuses_with_no_app(both):
    done, _ = write_sessions(both)
    for wrong in ("nonsense", "ls --since soon", "show", "snooze soon", "auto-continue x maybe"):
        both.exits(2, *wrong.split())
    for failing in (
        *("watch", "dismiss", "snooze", "open --next", "agents", "audit", "peers", "push status"),
        *("why nobody", "config get alarm.nothing", "config set alarm.volume 101"),
        *(f"open {done.id}", f"cancel {done.id}", f"show {done.id} --before 1-00000000"),
        "workflow --stream",
    ):
        both.exits(1, *failing.split())


def test_rows_reasons_and_pages(both):
    done, asking = write_sessions(both)
    assert len(both.ask("ls", free=ADVICE)["sessions"]) == 6
    assert [len(both.ls("--since", since)) for since in ("600s", "10", "2h30m")] == [5, 5, 6]
    rows = both.ls("--all", "--since", "7d")
    assert {row["tier"] for row in rows} == {"interactive", "subagent", "automation"}
    rules = {warning["rule"] for row in rows for warning in row["usageWarnings"]}
    assert rules == {"contextTokens", "subagentsPerHour"}
    both.exits(0, "ls", "--wide")
    for row in rows:
        both.ask("why", row["name"], free={"text"})  # A preview has lost its Markdown
    for name in (done.id, asking.id[:8]):
        both.ask("show", name)

    for _ in range(110):
        done.prompt().finish()
    assert both.ask("show", done.id, "--before", both.ask("show", done.id)["before"])["events"]


def test_the_python_interface(both):
    write_sessions(both)
    old, new = both.each(lambda one: one.execute([one.venv / "bin/python", "-c", LIST_SESSIONS]))
    assert len(old.stdout.splitlines()) == 6 + 10, old.stderr
    assert (sorted(new.stdout.splitlines()), new.stderr) == (sorted(old.stdout.splitlines()), "")


def test_settings_and_doctor(both):
    listed = first_manual("reference.md").partition("## Settings")[2].partition("## JSON")[0]
    assert both.ask("config", "get")["settings"].keys() == {
        *re.findall(r"`(\w+\.\w+)`", listed)
    } - {"config.toml"}
    both.ask("config", "path", free={"path"})
    for key, value in (
        ("alarm.volume", "0"),
        ("alarm.muted_sessions", '["a", "b"]'),
        ("usage_warnings.context_tokens", "false"),
    ):
        both.ask("config", "set", key, value)
        both.ask("config", "get", key)
    for machine in both.machines:
        machine.config_file.write_text("\ufeffversion = 1\n[alarm]\nsound = false\n", "utf-8")
    assert both.ask("config", "get", "alarm.sound")["value"] is False

    old, new = both.each(lambda machine: machine.attempt("doctor", "--json"))
    assert new.returncode == old.returncode
    for check in json.loads(new.stdout)["checks"]:
        assert check.keys() >= {"name", "ok", "detail", "remedy"}
        assert check["ok"] in (True, False, None)


def test_workflows(both, old, new):
    disk = workflows.Disk(both.claude_home.parent, time.time() - 100)
    disk.launch()
    for agent in ("a1", "a2", "a3"):
        disk.start(agent)
        disk.call(agent, 1_000)
    disk.succeed("a1")
    disk.fail("a2")
    items = workflows.item(1, "done", label="a1"), workflows.item(2, "error", label="a2")
    assert (
        len(both.ask("workflow", "s1", free={"elapsedMs"})["workflows"][0]["workflowAgents"]) == 3
    )
    with old.serve() as old_app, new.serve() as new_app:
        apps = old_app, new_app
        until(lambda: all(app.row("s1").get("progress") for app in apps))
        assert {"done": 1, "agents": 3} in [row["progress"] for row in both.ls()]
        disk.file_ending("completed", *items)
        disk.notify("completed")
        until(lambda: all(app.named("workflow_ended") for app in apps))
    assert_kept(*(workflows.read_events(app.named("workflow")) for app in apps), {"at"})
    assert_kept(*(app.named("workflow_ended") for app in apps), {"at"})
    assert both.ask("workflow", "s1")["workflows"][0]["state"] == "completed"

    lines = [*workflows.started(), workflows.snapshot(*items, total_tokens=77)]
    lines.append(workflows.system("task_notification", status="completed"))
    stdin = "".join(json.dumps(line) + "\n" for line in lines)
    printed = both.exits(0, "workflow", "--stream", "--json", stdin=stdin)
    old, new = ([json.loads(line) for line in one.splitlines()] for one in printed)
    assert old[-1]["event"] == "workflow_ended"
    assert_kept(old, new)


def signals(app):
    return [event for event in app.all if event["event"] != "session"]


def test_events_and_the_alarms_commands(both, old, new):
    done, asking = write_sessions(both)
    with ExitStack() as running:
        order = product(("serve", "watch"), (old, new))
        apps = [running.enter_context(machine.serve(command)) for command, machine in order]

        def all_have(event, count):
            until(lambda: all(len(app.named(event)) == count for app in apps))

        both.ask("dismiss")
        for app in apps:
            app.all[:] = app.named("session")
        done.now = time.time
        done.prompt().finish("Shipped.")
        all_have("alarm", 1)
        assert both.ask("why", done.id)["alarm"]["value"] == "rang"
        assert both.ask("dismiss")["dismissed"] == [done.id]
        all_have("cleared", 1)

        assert both.ask("snooze", "1h", free={"snoozedUntil"})["snoozedUntil"]
        done.prompt().question()
        all_have("waiting", 2)
        assert both.ask("why", done.id)["alarm"]["value"] == "held"
        assert both.ask("snooze", "0")["snoozedUntil"] is None
        all_have("alarm", 2)
        both.ls("--all")
        rows = [[app.row(one.id) for one in (done, asking)] for app in apps]

        done.path.unlink()
        all_have("session_gone", 1)
        all_have("cleared", 2)
    assert_kept(rows[::2], rows[1::2], ADVICE)
    assert_kept([signals(app) for app in apps[::2]], [signals(app) for app in apps[1::2]], {"at"})


def test_the_wardens_and_the_peers_commands(both, old, new, claude_on, ntfy):
    session = claude_on(old)
    with old.serve(), new.serve():
        both.ask("auto-continue", session.id, "on")
        both.ask("agents", free={"presence"})
        assert both.ask("send", session.id, "Pull first")["status"] == "delivered"
        both.ask("deregister", session.id)
        assert both.ask("send", session.id, "Later")["status"] == "held"
        both.exits(1, "send", "nobody", "Hello")
        audit = both.ask("audit", "--limit", "2", "--filter", "message", free={"time"})
        assert [row["status"] for row in audit["entries"]] == ["held", "delivered"]

        both.ask("pair", ID.lower(), "--address", "127.0.0.1:24999")
        both.ask("peers", free={"version"})
        both.ask("unpair", ID)
        both.ask("push")
        both.ask("push", "set", stdin=ntfy.address)
        for action in ("status", "test", "clear"):
            both.ask("push", action)
        assert_kept(*ntfy.pushes)
        both.ask("audit", free={"time"})


@pytest.fixture
def thread_on_daemon(both):
    thread = CodexThread(both.codex_home).prompt().finish()
    lock = both.codex_home / "thread-writer-locks" / f"{thread.id}.lock"
    pid_file = both.codex_home / "app-server-daemon/daemon.pid"
    for path in (lock, pid_file):
        path.parent.mkdir()
    with stand_ins.client(lock, script=stand_ins.HOLD) as holder:
        pid_file.write_text(str(holder.pid))
        yield thread


async def test_cancel_and_compact(both, thread_on_daemon):
    thread, running = thread_on_daemon, {"data": [{"id": "turn", "status": "inProgress"}]}
    async with stand_in(both.codex_home, **{thread.id: IDLE}) as daemon:
        daemon.handlers["thread/turns/list"] = lambda _: running
        daemon.handlers["thread/compact/start"] = lambda _: thread.compact(100) and {}
        daemon.handlers["turn/interrupt"] = lambda _: thread.interrupt() and {}
        replies = []
        for machine in both.machines:
            daemon.threads[thread.id] = IDLE
            compacted = await asyncio.to_thread(machine.ask, "compact", thread.id)
            thread.prompt()
            daemon.threads[thread.id] = ACTIVE
            replies.append([compacted, await asyncio.to_thread(machine.ask, "cancel", thread.id)])
    assert_kept(*replies, {"message"})


async def test_the_mcp_tools(both, old, new, claude_on):
    session, boss = claude_on(old), old.thread("boss").prompt()
    with old.serve() as old_app, new.serve() as new_app:
        both.ask("auto-continue", session.id, "on")
        async with old.mcp() as old_mcp, new.mcp() as new_mcp:
            clients = old_mcp, new_mcp
            listed = [(await client.list_tools()).tools for client in clients]
            schemas = [{tool.name: tool.input_schema for tool in tools} for tools in listed]
            assert_kept(*schemas, {"description"})

            async def ask(tool, **arguments):
                replies = await asyncio.gather(
                    *(use(one, tool, boss, **arguments) for one in clients)
                )
                assert_kept(*replies, {"time", "presence", "error"})
                return replies[0]

            assert len((await ask("DiscoverAgents"))["agents"]) == 2
            assert (await ask("GetAgentTranscript", agent=session.id, max_lines=5))["lines"]
            assert (await ask("SendMessage", to=session.id, message="Hi"))["status"] == "delivered"
            assert "error" in await ask("SendMessage", to="nobody", message="Hi")
            for action in ("decline", "nudge"):
                decision = {"target_agent": session.id, "action": action, "reason": "Why not"}
                assert "error" not in await ask("SupervisorNudge", **decision)

            session.prompt().status("busy")
            await eventually(
                lambda: all(app.row(session.id)["state"] == "working" for app in (old_app, new_app))
            )
            stopping = asyncio.create_task(ask("FleetBulkStop", agents=[session.id], reason="Loop"))
            await eventually(
                lambda: old_app.named("stop_requested") and new_app.named("stop_requested")
            )
            assert_kept(old_app.named("stop_requested"), new_app.named("stop_requested"), {"at"})
            assert both.ask("dismiss", free={"dismissed"})["keptRunning"] == [session.id]
            assert (await stopping)["outcomes"][0]["status"] == "kept"
        both.ask("audit", free={"time"})
