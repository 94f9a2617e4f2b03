"""The installed command on real X11 and Wayland displays, driven by real keys and clicks."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

from agent_island.demo.stage import skip_welcome
from agent_island.demo.writers import CodexThread
from agent_island.ui.alarm.presenter import PAUSE_S
from agent_island.ui.shell import TRAY_WAIT_MS
from tests.support.bus import private_bus
from tests.support.instance import ask, island
from tests.support.recorded_session import play
from tests.support.tray_app import (
    ALARM,
    BANNER,
    COMMAND,
    SESSIONS,
    listening_alarm,
    on,
    started,
    visible,
)
from tests.support.waiting import until
from tests.support.x11 import WAIT_S, need, x11_screen

pytestmark = pytest.mark.desktop

TRAY_ICON = 1_268, 16
EDITOR = """
from PySide6.QtWidgets import QApplication, QWidget

class Editor(QWidget):
    def keyPressEvent(self, event):
        self.setWindowTitle(self.windowTitle() + (event.text() if event.text().isalpha() else "!"))

app, editor = QApplication([]), Editor(windowTitle="Editor:")
editor.show()
app.exec()
"""


@pytest.fixture(autouse=True)
def chimes(home, places, monkeypatch):
    """A home that has been used before, and a player that counts what it is given."""
    skip_welcome(places)
    places.codex_home.mkdir()
    player, played = home / "pw-play", home / "played"
    player.write_text(f"#!/bin/sh\necho >> {played}\n")
    player.chmod(0o755)
    played.touch()
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("QT_QPA_PLATFORM")
    return lambda: len(played.read_text())


@pytest.fixture
def screen():
    with x11_screen() as made:
        yield made


@pytest.fixture
def session_bus(home, monkeypatch):
    with private_bus(home, monkeypatch):
        yield


def boxes(screen, title):
    shown = (screen.xdotool("getwindowgeometry", n) for n in visible(screen, title))
    return sorted(" ".join(re.findall(r"(?:Position|Geometry): (\S+)", text)) for text in shown)


def start_editor(screen):
    screen.start(sys.executable, "-c", EDITOR)
    editor = screen.window("--name", "^Editor:")
    screen.activate(editor)
    return editor


def answer(screen, key):
    """Press the key once the alarm has the keyboard and listens."""
    listening_alarm(screen)
    screen.xdotool("key", key)
    until(lambda: not visible(screen, ALARM))


def tray_picture(screen):
    crop = "import -window root -crop 32x32+1248+0 -format %# info:"
    return screen.output(*crop.split())


def test_a_recorded_session_rings_as_it_is_written(screen, places, home, chimes):
    need("import")
    editor, no_icon = start_editor(screen), tray_picture(screen)

    with started(places, on(screen)) as app:
        until(lambda: tray_picture(screen) != no_icon)
        play(home / "recording")
        (recording,) = (home / "recording").rglob("*.jsonl")
        rollout = places.codex_home / recording.relative_to(home / "recording")
        rollout.parent.mkdir(parents=True)
        turns = 0
        for line in recording.read_bytes().splitlines(keepends=True):
            assert len(app.named("alarm")) == turns
            with rollout.open("ab") as file:
                file.write(line)
            if b'"task_complete"' in line:
                turns += 1
                answer(screen, "Escape")
                until(lambda: screen.active() == editor and not app.is_up)

        assert len(app.named("alarm")) == chimes() == turns == 2
        assert screen.xdotool("getwindowname", editor) == "Editor:"
        assert not visible(screen, SESSIONS)


def test_the_banner_takes_no_key_and_grows_after_a_pause(screen, places, chimes):
    editor = start_editor(screen)
    with started(places, on(screen)) as app:
        screen.xdotool("type", "a")
        CodexThread(places.codex_home).prompt().finish()
        typed, began = "a", time.monotonic()
        while time.monotonic() < began + PAUSE_S + 2:
            screen.xdotool("type", "--delay", 100, "word")
            typed += "word"
        paused = time.monotonic()

        assert visible(screen, BANNER)
        assert screen.active() == editor
        screen.window("--name", ALARM)
        assert time.monotonic() - paused > PAUSE_S - 1
        assert not visible(screen, BANNER)
        answer(screen, "Return")

        # The thread has no terminal, so opening it ends in a notice with the command.
        screen.window("--name", SESSIONS)
        assert not app.is_up
        assert chimes() == 1
        assert screen.xdotool("getwindowname", editor) == f"Editor:{typed}"


def test_the_alarm_covers_two_monitors_and_survives_the_loss_of_one(places):
    need("xrandr")
    with x11_screen("2560x800") as screen:
        screen.output("xrandr", "--setmonitor", "L", "1280/338x800/211+0+0", "screen")
        screen.output("xrandr", "--setmonitor", "R", "1280/338x800/211+1280+0", "none")
        left, right = "0,0 1280x800", "1280,0 1280x800"
        with started(places, on(screen)) as app:
            CodexThread(places.codex_home).prompt().finish()
            until(lambda: boxes(screen, ALARM) == [left, right])
            island("config", "set", "alarm.screens", "R")
            until(lambda: boxes(screen, ALARM) == [right])

            screen.output("xrandr", "--delmonitor", "R")

            until(lambda: boxes(screen, ALARM) == [left])
            assert app.is_up
            answer(screen, "Escape")
            assert island("config", "get", "alarm.screens").stdout.strip(' "\n') == "R"


def test_a_second_start_shows_the_first_and_the_tray_menu_quits(screen, places):
    with started(places, on(screen)) as app:
        second = subprocess.run([COMMAND], env=on(screen), capture_output=True, check=False)

        assert second.returncode == 0
        window = screen.window("--name", SESSIONS)
        screen.activate(window)
        screen.xdotool("key", "ctrl+w")
        until(lambda: not visible(screen, SESSIONS))
        screen.xdotool("mousemove", *TRAY_ICON, "click", 1)
        screen.activate(screen.window("--name", SESSIONS))
        screen.xdotool("click", 3, "sleep", 1, "key", "Up", "Return")
        assert app.app.wait(15) == 0


def test_a_panel_that_starts_after_the_app_gets_its_icon_and_is_missed_when_it_ends(
    session_bus, places
):
    from jeepney import HeaderFields, MessageType, message_bus, new_error, new_method_return
    from jeepney.io.blocking import open_dbus_connection

    def serve_until_an_icon_registers():
        while True:
            call = panel.receive(timeout=WAIT_S)
            if call.header.message_type is not MessageType.method_call:
                continue
            if (member := call.header.fields[HeaderFields.member]) == "RegisterStatusNotifierItem":
                return panel.send(new_method_return(call))
            if member == "Get":
                panel.send(new_method_return(call, "v", (("b", True),)))
            else:
                panel.send(new_error(call, "org.freedesktop.DBus.Error.UnknownMethod"))

    with x11_screen(tray=False) as screen, started(places, on(screen)):
        screen.window("--name", SESSIONS)  # It has given up waiting for a tray
        with open_dbus_connection() as panel:
            panel.send(message_bus.RequestName("org.kde.StatusNotifierWatcher"))

            serve_until_an_icon_registers()
            screen.activate(screen.window("--name", SESSIONS))
            screen.xdotool("key", "ctrl+w")
            until(lambda: not visible(screen, SESSIONS))

        screen.window("--name", SESSIONS)  # The panel has ended


def test_a_window_stands_in_when_the_tray_ends_and_its_return_is_noticed(places):
    with x11_screen() as screen, started(places, on(screen)):
        screen.xdotool("sleep", 2 * TRAY_WAIT_MS / 1_000)
        assert not visible(screen, SESSIONS)

        screen.panel.terminate()

        screen.window("--name", SESSIONS)
        assert re.search(r"FIX +Tray", island("doctor").stdout)
        screen.start_panel()
        until(lambda: not re.search(r"FIX +Tray", island("doctor").stdout))


def test_ctrl_c_ends_it_cleanly(screen, places):
    with started(places, on(screen)) as app:
        app.app.send_signal(signal.SIGINT)

        assert app.app.wait(15) == 0


def test_a_display_that_has_gone_gets_one_line_and_no_abort(home):
    environment = {**os.environ, "WAYLAND_DISPLAY": str(home / "gone")}

    done = subprocess.run([COMMAND], env=environment, capture_output=True, text=True, check=False)

    assert done.returncode == 1
    assert "does not answer" in done.stderr
    assert done.stderr.count("\n") == 1


def test_on_wayland_with_no_tray_a_window_stands_in_and_the_alarm_rings(places, home):
    need("weston")
    environment = {**os.environ, "XDG_RUNTIME_DIR": str(home)}
    compositor = "weston --backend=headless-backend.so --socket=wayland-island --no-config"
    protocol = home / "protocol"
    with (
        subprocess.Popen(compositor.split(), env=environment, stderr=subprocess.DEVNULL) as weston,
        protocol.open("w") as trace,
    ):
        try:
            until((home / "wayland-island").exists)
            environment |= {"WAYLAND_DISPLAY": "wayland-island", "WAYLAND_DEBUG": "client"}
            with started(places, environment, stderr=trace) as app:
                until(lambda: 'set_title("Agent Island")' in protocol.read_text())

                CodexThread(places.codex_home).prompt().finish()

                drawn = r'(?s)set_title\("Agent Island alarm"\).*set_fullscreen.*\.attach\('
                until(lambda: app.is_up and re.search(drawn, protocol.read_text()))
                assert ask("ls")["sessions"][0]["state"] == "your_turn"
        finally:
            weston.terminate()
