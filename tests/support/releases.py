"""A scratch home with the first release or this one installed, run only as a user would run it."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

from agent_island.demo.writers import CodexThread
from tests.support.instance import Served
from tests.support.waiting import until

THIS_RELEASE = Path(sys.executable).parent.parent


def first_release():
    return Path(os.environ["ISLAND_FIRST_RELEASE"], "venv")


def first_manual(page):
    return (first_release().parent / "source/docs" / page).read_text("utf-8")


class Machine:
    def __init__(self, folder, venv):
        self.folder, self.venv = folder, venv
        self.codex_home, self.claude_home = folder / ".codex", folder / ".claude"
        self.config_file, self.state_dir = folder / "island/config.toml", folder / "island/state"
        for home in (self.codex_home, self.claude_home):
            home.mkdir(parents=True)
        self.env = {
            "HOME": str(folder),
            "CODEX_HOME": str(self.codex_home),
            "CLAUDE_CONFIG_DIR": str(self.claude_home),
            "AGENT_ISLAND_HOME": str(folder / "island"),
            "PYTHONPATH": "",  # Or the first release might import this checkout
        }

    @property
    def program(self):
        return str(self.venv / "bin/agent-island")

    def upgrade(self):
        self.venv = THIS_RELEASE

    def start(self, *arguments, **options):
        return subprocess.Popen([self.program, *arguments], env=os.environ | self.env, **options)

    def attempt(self, *arguments, stdin=""):
        return self.execute([self.program, *arguments], stdin)

    def execute(self, command, stdin=""):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 90, "cwd": self.folder}
        env = os.environ | self.env
        return subprocess.run(command, env=env, input=stdin, check=False, **options)

    def run(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ask(self, *arguments, stdin=""):
        return json.loads(self.run(*arguments, "--json", stdin=stdin))

    def serve(self, command="serve"):
        return Served(command, self.env, program=[self.program])

    def mcp(self):
        return mcp_client([self.program, "mcp"], self.env)

    def thread(self, folder="billing"):
        return CodexThread(self.codex_home, f"/home/user/{folder}")

    def switch_lan_on(self, port):
        self.port = port
        self.run("config", "set", "network.port", str(port))
        self.run("config", "set", "network.lan_discovery", "true")

    def own_id(self):
        return until(lambda: self.ask("peers")["self"]["id"])

    def link_to(self, peer_id):
        links = {peer["id"]: peer["link"] for peer in self.ask("peers")["peers"]}
        return links.get(peer_id)


@asynccontextmanager
async def mcp_client(command, env):
    server = StdioServerParameters(command=command[0], args=command[1:], env=env)
    async with Client(server) as client:
        yield client


async def use(client, tool, caller=None, **arguments):
    """The tool's reply, or `error`. `caller` is the Codex thread that calls."""
    result = await client.call_tool(tool, arguments, meta=caller and {"threadId": caller.id})
    text = result.content[0].text
    return {"error": text} if result.is_error else json.loads(text)


def pair(one, other):
    """By address. Both have to be running."""
    for this, that in ((one, other), (other, one)):
        this.run("pair", that.own_id(), "--address", f"127.0.0.1:{that.port}")
    await_link(one, other)


def await_link(one, other):
    one_id, other_id = one.own_id(), other.own_id()
    until(lambda: one.link_to(other_id) == other.link_to(one_id) == "linked", 30)


def permission_request(thread, command):
    """What Codex gives its hook."""
    request = {"session_id": thread.id, "transcript_path": str(thread.path)}
    request |= {"hook_event_name": "PermissionRequest", "tool_name": "Bash"}
    return json.dumps(request | {"tool_input": {"command": command}}, separators=(",", ":"))


def differences(old, new, where="reply", free=frozenset()):
    """All that the old reply says and the new one does not. The new one may have more keys.

    Under a key in `free`, only the type has to stay.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where}.{key} is gone"
            elif key not in free or type(value) is not type(new[key]):
                yield from differences(value, new[key], f"{where}.{key}", free)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, items in enumerate(zip(old, new, strict=True)):
            yield from differences(*items, f"{where}[{place}]", free)
    elif (type(old), old) != (type(new), new):
        yield f"{where} was {old!r}, and is {new!r}"


def assert_kept(old, new, free=()):
    found = list(differences(old, new, free=frozenset(free)))
    assert not found, "\n".join(found)
