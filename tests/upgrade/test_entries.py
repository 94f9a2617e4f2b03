"""The entries that the first release's `setup` wrote, after a new wheel has replaced it."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest

from agent_island.version import __version__
from tests.support.releases import Machine, mcp_client, permission_request, use
from tests.support.waiting import until

pytestmark = pytest.mark.upgrade

ACCEPTED = {"Codex hook": True, "Codex MCP server": True, "Claude Code MCP server": True}
OWN_SETTINGS = {
    ".codex/config.toml": (
        '# Mine\n[hooks.state."HOME/.codex/hooks.json:permission_request:0:0"]\n'
        'trusted_hash = "sha256:0"\n'
    ),
    ".codex/hooks.json": '{"hooks": {"Stop": []}}\n',
    ".claude/.claude.json": '{\n  "primaryApiKey": "not-a-real-key"\n}\n',
}


def entries(machine):
    """The hook's line, and the servers of Codex and Claude Code."""
    codex, hooks, claude = ((machine.folder / name).read_text() for name in OWN_SETTINGS)
    [[hook]] = (group["hooks"] for group in json.loads(hooks)["hooks"]["PermissionRequest"])
    servers = tomllib.loads(codex)["mcp_servers"], json.loads(claude)["mcpServers"]
    return hook["command"], [table["agent-island"] for table in servers]


def contents(machine):
    return {name: (machine.folder / name).read_text() for name in OWN_SETTINGS}


def client_of(machine, server):
    """A client passes on little more than the entry's own variables."""
    env = {"HOME": str(machine.folder), **server["env"]}
    return mcp_client([server["command"], *server["args"]], env)


def verdicts(machine):
    checks = json.loads(machine.attempt("doctor", "--json").stdout)["checks"]
    return {one["name"]: one["ok"] for one in checks if one["name"] in {*ACCEPTED, "Backup"}}


async def test_they_work_after_an_upgrade_in_place(home, claude_on):
    folder = Path(os.environ["ISLAND_TO_UPGRADE"])
    machine = Machine(home / "user", folder / "venv")
    for name, text in OWN_SETTINGS.items():
        (machine.folder / name).write_text(text.replace("HOME", str(machine.folder)))
    before = contents(machine)
    assert machine.run("--version").split()[-1] == "0.1.0"
    machine.run("setup", "--warden", "--yes")
    assert verdicts(machine) == ACCEPTED
    written, (hook, servers) = contents(machine), entries(machine)
    thread, claude = machine.thread().prompt(), claude_on(machine)

    async with client_of(machine, servers[0]) as opened_before:
        await use(opened_before, "DiscoverAgents")
        install = "uv", "pip", "install", "--quiet", "--offline", "--no-deps"
        subprocess.run([*install, "--python", machine.venv, *folder.glob("*.whl")], check=True)
        assert machine.run("--version").split()[-1] == __version__

        with machine.serve() as app:
            thread.call(cmd="make deploy")
            done = machine.execute(["sh", "-c", hook], permission_request(thread, "make deploy"))
            assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
            until(lambda: app.is_up)
            assert app.waits() == [(thread.id, "needs_input")]

            sent = [await use(opened_before, "SendMessage", to=claude.id, message="0")]
            for text, server in zip("12", servers, strict=True):
                async with client_of(machine, server) as client:
                    sent.append(await use(client, "SendMessage", to=claude.id, message=text))
            assert [reply.get("status") for reply in sent] == ["delivered"] * 3, sent
            assert [text[-1] for text in claude.texts] == ["0", "1", "2"]

    assert verdicts(machine) == ACCEPTED | {"Backup": False}

    # Codex trusts a hook by its text, so any change would silence it until it is reviewed again.
    for options in ((), ("--warden",)):
        machine.run("setup", *options, "--yes")
        assert (contents(machine), verdicts(machine)) == (written, ACCEPTED)
        assert not list(machine.claude_home.glob("*.before-agent-island"))  # It may hold a key
    machine.run("setup", "--remove", "--yes")
    assert contents(machine) == before
