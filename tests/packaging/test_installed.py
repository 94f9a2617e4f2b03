"""An installed package, used from outside the checkout. ISLAND_COMMAND names its command."""

import json
import os
import subprocess
import sys
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from agent_island.cli.main import COMMANDS
from agent_island.ipc.client import call
from agent_island.ipc.endpoint import read_endpoint
from agent_island.version import __version__
from tests.support import instance
from tests.support.instance import Served, ask, island
from tests.support.ntfy import Ntfy
from tests.support.recorded_session import SESSION_ID, play
from tests.support.waiting import until

pytestmark = pytest.mark.packages

START_WAIT_S = 60
ISOLATED = os.environ.get("ISLAND_ISOLATED") == "yes"
UNDER_WINE = ISOLATED and sys.platform == "win32"


@pytest.fixture(autouse=True)
def command(home, monkeypatch):
    if not (installed := os.environ.get("ISLAND_COMMAND")):
        pytest.skip("needs ISLAND_COMMAND, the path of an installed agent-island")
    monkeypatch.setattr(instance, "COMMAND", [installed])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(home)
    return installed


@pytest.fixture
def app(command, places, monkeypatch):
    """The tray app, and the events that `watch` gets from it. It has to end with no complaint."""
    places.codex_home.mkdir()
    if sys.platform != "linux":  # So that the package's own platform plugin is what draws
        monkeypatch.delenv("QT_QPA_PLATFORM")
    if UNDER_WINE:  # Where the system's keyring is a throw-away one
        monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    with subprocess.Popen([command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            until(lambda: read_endpoint(places) or process.poll() is not None, START_WAIT_S)
            assert process.poll() is None, process.stderr.read()
            with Served("watch", program=[command]) as events:
                yield events
                call(places, "quit", {})
                assert process.wait(START_WAIT_S) == 0
        finally:
            process.kill()
        complaints = process.stderr.read().decode(errors="replace")
    logs = "".join(path.read_text("utf-8") for path in places.log_dir.iterdir())
    assert "Traceback" not in logs + complaints
    assert "qt.svg" not in complaints


def test_it_is_this_version_and_every_command_loads():
    assert island("--version").stdout.split() == ["agent-island", __version__]
    failed = {name: done for name in COMMANDS if (done := island(name, "--help")).returncode}
    assert not failed


def test_the_app_rings_for_a_recorded_session_and_shows_its_window(app, places):
    play(places.codex_home)

    until(lambda: app.is_up)
    assert app.waits() == [(SESSION_ID, "turn_finished")]
    rows = ask("ls")["sessions"]
    assert [(row["sessionId"], row["state"]) for row in rows] == [(SESSION_ID, "your_turn")]
    assert island("dismiss").returncode == 0
    assert "shows its window" in island().stdout


def test_the_hook_that_setup_writes_runs(places):
    places.codex_home.mkdir()
    assert island("setup", "--yes").returncode == 0
    hooks = json.loads((places.codex_home / "hooks.json").read_bytes())["hooks"]
    line = hooks["PermissionRequest"][0]["hooks"][0]["command"]
    request = {"hook_event_name": "PermissionRequest", "session_id": SESSION_ID}

    subprocess.run(line, shell=True, input=json.dumps(request).encode(), check=True)

    kept = [path for path in places.state_dir.rglob("*") if path.is_file()]
    assert any(SESSION_ID.encode() in path.read_bytes() for path in kept)


async def test_the_mcp_server_reaches_the_app(app, command):
    server = StdioServerParameters(command=command, args=["mcp"], env=dict(os.environ))

    async with Client(server) as client:
        result = await client.call_tool("DiscoverAgents", {})

    assert json.loads(result.content[0].text)["agents"] == []


def test_a_push_is_sent(app):
    with closing(Ntfy()) as ntfy:
        assert island("push", "set", stdin=ntfy.address).returncode == 0
        assert island("push", "test").stderr == ""

    assert len(ntfy.pushes) == 1
    assert ask("push")["keptIn"] == ("keyring" if UNDER_WINE else "file")


@pytest.mark.skipif(not ISOLATED, reason="it announces itself, so it needs .ci/isolated")
def test_lan_discovery_starts(app):
    assert island("config", "set", "network.lan_discovery", "true").returncode == 0

    until(lambda: ask("peers")["self"]["port"], START_WAIT_S)
    assert ask("peers")["self"]["id"]
