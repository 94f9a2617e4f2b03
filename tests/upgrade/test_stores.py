"""What the first release has stored opens whole in this one. The pairings are in test_peers.py."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from agent_island.store.places import Places
from agent_island.store.view_state import ViewState
from tests.support.bus import private_bus
from tests.support.releases import assert_kept, permission_request, use
from tests.support.waiting import until

pytestmark = pytest.mark.upgrade

SETTINGS = {
    "alarm.subagents": True,
    "alarm.style": "banner",
    "alarm.screens": "DP-1",
    "alarm.sound": False,
    "alarm.volume": 35,
    "alarm.remind_minutes": 7,
    "alarm.quiet_hours": "22:00-07:00",
    "alarm.obey_do_not_disturb": False,
    "alarm.muted_sessions": ["billing-76ba"],
    "alarm.muted_folders": ["~/café", "/srv/a b"],
    "alarm.muted_peers": ["build-box"],
    "usage_warnings.context_tokens": 250_000,
    "usage_warnings.subagents_per_hour": 0,
    "usage_warnings.autocompact_cap": False,
    "watch.file_events": False,
    "watch.extra_codex_homes": ["~/work-codex"],
    "watch.extra_claude_homes": ["beside-the-settings"],
    "network.lan_discovery": True,
    "network.port": 24_900,
    "push.after_seconds": 45,
    "push.preview": True,
}


def test_every_setting(old):
    defaults = old.ask("config", "get")["settings"]
    assert {key for key, value in SETTINGS.items() if value != defaults[key]} == defaults.keys()
    for key, value in SETTINGS.items():
        old.run("config", "set", key, value if isinstance(value, str) else json.dumps(value))
    written, read = old.config_file.read_bytes(), old.ask("config", "get")["settings"]

    old.upgrade()
    assert_kept(read, old.ask("config", "get")["settings"])
    assert old.config_file.read_bytes() == written
    old.run("config", "set", "alarm.volume", "36")
    assert_kept(read | {"alarm.volume": 36}, old.ask("config", "get")["settings"])


@pytest.mark.parametrize("crashes", [False, True], ids=["after quitting", "after a crash"])
async def test_the_audit_the_choices_and_the_held_messages(old, claude_on, crashes):
    nudged, deregistered, closed = (claude_on(old, name) for name in ("api", "web", "docs"))
    boss, texts = old.thread("boss").prompt(), ["One", "Twö\nlines 🏝", "Three"]
    closed.status_path.unlink()
    with old.serve() as app:
        old.run("auto-continue", nudged.id, "on")
        old.run("deregister", deregistered.id)
        assert old.ask("send", nudged.id, "Hello")["status"] == "delivered"
        for text in texts[:2]:
            assert old.ask("send", closed.id, text)["status"] == "held"
        async with old.mcp() as mcp:
            sent = await use(mcp, "SendMessage", boss, to=closed.id, message=texts[2])
            assert sent["status"] == "held"
            await use(mcp, "SupervisorNudge", boss, target_agent=nudged.id, action="nudge")
        audit, agents = old.ask("audit")["entries"], old.ask("agents")["agents"]
        if crashes:
            app.kill()
    assert {"message", "nudge", "deregister"} <= {row["action"] for row in audit}

    old.upgrade()
    with old.serve():
        assert_kept(audit, old.ask("audit")["entries"])
        assert_kept(agents, old.ask("agents")["agents"], free={"presence"})
        assert old.ask("send", deregistered.id, "Still out?")["status"] == "held"
        closed.open()
        until(lambda: len(closed.texts) == len(texts))
    heads, _, bodies = zip(*(text.partition("\n") for text in closed.texts), strict=True)
    assert list(bodies) == texts
    assert "from your user" in heads[0]
    assert "from the agent boss-" in heads[2]


@contextmanager
def secret_service(machine, monkeypatch):
    with private_bus(machine.folder, monkeypatch):
        monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
        command = "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, env=os.environ | machine.env, **pipes) as daemon:
            daemon.stdin.write(b"password")
            daemon.stdin.close()
            ping = "--dest=org.freedesktop.secrets", "/", "org.freedesktop.DBus.Peer.Ping"
            try:
                until(lambda: not machine.execute(["dbus-send", "--print-reply", *ping]).returncode)
                yield
            finally:
                daemon.terminate()


def check_secrets(old, ntfy, kept_in):
    old.switch_lan_on(24_901)
    with old.serve():
        own_id = old.own_id()
        assert old.ask("push", "set", stdin=ntfy.address)["keptIn"] == kept_in
    key = (old.state_dir / "identity.pem").read_bytes()

    old.upgrade()
    with old.serve():
        assert old.ask("peers")["self"]["port"] == old.port  # It listens, so the key has opened
        assert old.own_id() == own_id
        assert old.ask("push", "test")["keptIn"] == kept_in
    assert len(ntfy.pushes) == 1
    assert (old.state_dir / "identity.pem").read_bytes() == key


def test_the_key_and_the_push_address_from_a_file(old, ntfy):
    check_secrets(old, ntfy, "file")


def test_the_key_and_the_push_address_from_the_keyring(old, ntfy, monkeypatch):
    with secret_service(old, monkeypatch):
        check_secrets(old, ntfy, "keyring")


def show_the_window_and_quit(machine):
    with machine.start() as app:
        try:
            until(lambda: machine.attempt("dismiss").returncode == 0, 60)
            machine.run()  # A second start shows the Sessions window
            machine.run("dismiss")
        finally:
            app.terminate()
    assert app.returncode == 0
    return json.loads((machine.state_dir / "windows.json").read_text())["values"]


def test_what_the_windows_remember(old):
    remembered = show_the_window_and_quit(old)
    assert remembered.keys() == {"welcomed", "sessions.geometry", "sessions.split"}

    old.upgrade()
    state = ViewState(Places(old.config_file, old.state_dir, old.folder))
    state.load()
    assert {key: state.get(key) for key in remembered} == remembered
    assert show_the_window_and_quit(old).keys() >= remembered.keys()


def test_a_request_that_the_hook_has_left(old):
    thread = old.thread().prompt()
    thread.call(cmd="rm -r build")
    request = permission_request(thread, "rm -r build")
    old.run("hook", "--state", str(old.state_dir), stdin=request)
    before = old.ask("why", thread.id)["state"]

    old.upgrade()
    assert old.ask("why", thread.id)["state"]["value"] == before["value"] == "needs_input"
    with old.serve() as app:
        until(lambda: app.row(thread.id).get("state") == "needs_input")
        assert app.row(thread.id)["wait"]["text"] == "Needs approval: rm -r build"
