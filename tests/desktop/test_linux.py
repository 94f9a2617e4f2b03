import json
import signal
import subprocess
import sys
import wave
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from agent_island.clients.registry import HOME_VARIABLES
from agent_island.core.errors import IslandError
from agent_island.core.launch import Launch
from agent_island.desktop.deadline import within
from agent_island.desktop.linux import autostart, bus, compositors, notices, x11
from agent_island.desktop.linux.desktop import LinuxDesktop
from agent_island.desktop.native import Window
from agent_island.loop.jobs import NoAnswerError
from tests.support.terminals import install, linux_only
from tests.support.x11 import WAIT_S, need, until

pytestmark = linux_only
on_a_screen = pytest.mark.desktop

KDOTOOL_FIELDS = "getwindowid %@ getwindowpid %@ getwindowname %@"


@pytest.fixture
def linux():
    return LinuxDesktop()


def test_the_log_names_each_do_not_disturb_switch_that_fails(monkeypatch, home, caplog):
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "GNOME:X-Cinnamon")
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={home}/no-bus")

    with caplog.at_level("DEBUG", "agent_island"):
        assert notices.do_not_disturb() is None

    for desktop in ("gnome", "cinnamon", "plasma", "dunst", "swaync", "xfce"):
        assert f"{desktop}_do_not_disturb failed with" in caplog.text


def test_with_no_desktop_everything_is_unknown_and_nothing_raises(linux, monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))

    assert [linux.idle_seconds(), linux.quiet_reason(), linux.front_window()] == [None] * 3
    assert [linux.notify("a", "b"), linux.copy("a"), linux.restore_focus(Window(1, 1))] == [
        False
    ] * 3
    assert all(check.remedy and not check.ok for check in linux.checks() if check.ok is not None)
    with pytest.raises(IslandError, match="no display"):
        linux.open_terminal(Launch(["true"], str(home)))


def test_asking_for_the_desktop_loads_nothing_heavy():
    code = "import sys, agent_island.desktop.system as s; s.current(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"psutil", "jeepney", "xcffib", "asyncio", "PySide6"} & set(loaded)


def test_a_player_whose_server_is_down_gives_way_to_the_next(linux, home, monkeypatch):
    install(home / "bin", "pw-play", "#!/bin/sh\nexit 1\n")
    install(
        home / "bin", "aplay", '#!/bin/sh\necho $$ "$@" >~/new; mv ~/new ~/played; exec sleep 99\n'
    )
    install(home / "bin", "paplay", "#!/bin/sh\nexit 1\n")
    monkeypatch.setenv("PATH", f"{home / 'bin'}:/usr/bin:/bin")

    linux.play(home / "chime.wav", 1.0)

    until((home / "played").exists)
    pid, path = (home / "played").read_text().split()
    assert path == str(home / "chime.wav")
    linux.stop_sound()
    until(lambda: not Path("/proc", pid).exists())


@on_a_screen
def test_alsa_gets_the_sound_at_its_volume(linux, home):
    need("aplay")
    heard = home / "heard.raw"
    route = f'pcm.!default {{ type file; slave.pcm null; file "{heard}"; format raw }}'
    (home / ".asoundrc").write_text(route)
    with wave.open(str(home / "chime.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes((1000).to_bytes(2, sys.byteorder) * 8000)

    linux.play(home / "chime.wav", 0.25)

    assert until(lambda: heard.exists() and heard.read_bytes()[:2]) == (250).to_bytes(2, "little")


def test_start_at_login_comes_and_goes_and_sees_the_desktops_own_switch(linux, home):
    entry = home / ".config/autostart/agent-island.desktop"
    linux.set_start_at_login(False, HOME_VARIABLES)
    linux.set_start_at_login(True, HOME_VARIABLES)
    assert linux.starts_at_login()

    entry.write_text(entry.read_text() + "Hidden=true\n")
    assert not linux.starts_at_login()

    linux.set_start_at_login(False, HOME_VARIABLES)
    assert not entry.exists()


def test_a_login_entry_that_cannot_be_written_is_a_clear_error(linux, home):
    (home / ".config").touch()
    with pytest.raises(IslandError, match="cannot change the login entry"):
        linux.set_start_at_login(True, HOME_VARIABLES)


@on_a_screen
def test_the_login_entry_starts_a_program_with_an_awkward_path(linux, home, monkeypatch):
    need("gio")
    program = install(home / 'a "b" $c \\ `d` é', "island", '#!/bin/sh\nmkdir "$CODEX_HOME"\n')
    monkeypatch.setattr(autostart, "own_command", lambda **_: [str(program)])
    linux.set_start_at_login(True, HOME_VARIABLES)
    monkeypatch.delenv("CODEX_HOME")

    subprocess.run(["gio", "launch", home / ".config/autostart/agent-island.desktop"], check=True)

    until((home / ".codex").exists)


@on_a_screen
def test_idle_time_grows_until_a_key_is_pressed(screen, linux):
    until(lambda: linux.idle_seconds() > 0.5)
    until(lambda: screen.xdotool("key", "shift") or linux.idle_seconds() < 0.5)


@on_a_screen
def test_focus_goes_back_to_where_it_was(screen, linux):
    first = screen.start("xterm", "-name", "first", "-e", "cat")
    screen.activate(screen.window("--classname", "first"))
    before = linux.front_window()
    screen.start("xterm", "-name", "second", "-e", "cat")
    screen.activate(screen.window("--classname", "second"))

    assert before.pid == first.pid
    assert linux.restore_focus(before)
    until(lambda: screen.active() == before.handle)

    first.terminate()
    until(lambda: not linux.restore_focus(before))
    screen.close()
    assert (linux.front_window(), linux.idle_seconds()) == (None, None)


@on_a_screen
def test_an_x_server_that_hangs_is_given_up_on_and_asked_again_later(screen, linux):
    (server,) = (child for child in psutil.Process().children() if child.name() == "Xvfb")
    assert linux.idle_seconds() is not None
    server.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(NoAnswerError):
            within(0.1, linux.idle_seconds)
    finally:
        server.send_signal(signal.SIGCONT)

    assert linux.idle_seconds() is not None


@on_a_screen
def test_a_window_that_closes_while_it_is_listed_has_no_pid_or_title(screen):
    with x11._connected() as display:
        assert display.window(12_345) == Window(12_345, None, "")


@on_a_screen
def test_copied_text_can_be_pasted(screen, linux):
    need("xclip")
    assert linux.copy("/compact é")
    until(lambda: screen.output("xclip", "-o", "-selection", "clipboard") == "/compact é")


@on_a_screen
def test_a_notification_is_plain_text_and_its_pause_is_seen(session_bus, screen, linux, home):
    need("dunst")
    (home / "dunstrc").write_text("[global]\nmarkup = full\n")
    screen.start("dunst", "-config", home / "dunstrc")
    until(lambda: linux.notify("Your turn", "a<b> & c"))
    screen.window("--class", "dunst")
    screen.output("dunstctl", "close-all")
    assert "a&lt;b&gt; &amp; c" in screen.output("dunstctl", "history")
    assert linux.quiet_reason() is None

    screen.output("dunstctl", "set-paused", "true")

    assert linux.quiet_reason() == "Do Not Disturb is on"


def test_gnome_on_wayland_is_asked_over_the_bus(linux, monkeypatch, home):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME")
    monkeypatch.setenv("PATH", str(home))
    asked = "get org.gnome.desktop.notifications show-banners"
    install(home, "gsettings", f'#!/bin/sh\n[ "$*" = "{asked}" ] && echo false\n')
    listing = json.dumps([{"id": 9, "pid": 41, "title": "Fix", "focus": True}])
    sent = []

    def call(*words):
        sent.append(words)
        return 2500 if words[2].endswith("GetIdletime") else listing

    monkeypatch.setattr(bus, "call", call)

    assert linux.quiet_reason() == "Do Not Disturb is on"
    assert linux.idle_seconds() == 2.5
    assert linux.front_window() == Window(9, 41, "Fix")
    assert linux.restore_focus(Window(9, 41))
    extension = (
        "/org/gnome/Shell/Extensions/Windows",
        "org.gnome.Shell.Extensions.Windows.Activate",
    )
    assert sent[-1] == ("org.gnome.Shell", *extension, "u", 9)


@pytest.mark.parametrize(
    ("variables", "answers", "window", "activation"),
    [
        (
            {"HYPRLAND_INSTANCE_SIGNATURE": "x"},
            {
                "hyprctl -j activewindow": '{"address": "0x5a"}',
                "hyprctl -j clients": '[{"address": "0x5a", "pid": 41, "title": "Fix"}]',
            },
            Window("0x5a", 41, "Fix"),
            "hyprctl dispatch focuswindow address:0x5a",
        ),
        (
            {"XDG_CURRENT_DESKTOP": "KDE"},
            {
                f"kdotool getactivewindow {KDOTOOL_FIELDS}": "{ab}\n41\nFix\n",
                f"kdotool search . {KDOTOOL_FIELDS}": "{ab}\n41\nFix\n",
            },
            Window("{ab}", 41, "Fix"),
            "kdotool windowactivate {ab}",
        ),
        (
            {},
            {
                "wlrctl toplevel list": "foot: a: b\n",
                "wlrctl toplevel list state:active": "foot: a: b\n",
            },
            Window("foot: a: b", None, "a: b", program="foot"),
            "wlrctl toplevel focus app_id:foot title:a: b",
        ),
    ],
)
def test_each_compositor_gets_its_own_commands(
    linux, home, monkeypatch, variables, answers, window, activation
):
    for name, value in {"WAYLAND_DISPLAY": "wayland-0", "PATH": str(home), **variables}.items():
        monkeypatch.setenv(name, value)
    install(home, activation.split()[0], "")
    known = answers | {activation: "ok"}
    monkeypatch.setattr(compositors, "run", lambda command: known[" ".join(command)])

    assert (linux.windows(), linux.front_window()) == ([window], window)
    assert linux.restore_focus(window)


def test_plasma_lists_all_windows_with_one_process(monkeypatch):
    said = ["{a}\n{b}\n{c}\n41\n42\n43\n{draft}\n\nFix\n"]
    monkeypatch.setattr(compositors, "run", lambda _: said.pop())

    assert compositors._PLASMA.windows() == [
        Window("{a}", 41, "{draft}"),
        Window("{b}", 42, ""),
        Window("{c}", 43, "Fix"),
    ]


def test_the_sender_of_a_notification_stays_on_the_bus(session_bus, linux):
    from jeepney import MessageType, message_bus, new_method_return
    from jeepney.io.blocking import open_dbus_connection
    from jeepney.low_level import HeaderFields

    def serve_one_notification():
        while True:
            message = server.receive(timeout=WAIT_S)
            if message.header.message_type is not MessageType.method_call:
                continue
            if message.header.fields[HeaderFields.member] == "Notify":
                server.send(new_method_return(message, "u", (1,)))
                return message.header.fields[HeaderFields.sender]
            server.send(new_method_return(message, "as", ([],)))

    with open_dbus_connection() as server, ThreadPoolExecutor() as pool:
        server.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
        senders = set()
        for _ in range(2):
            sender = pool.submit(serve_one_notification)
            assert linux.notify("Your turn", "billing")
            senders.add(sender.result())

        (only,) = senders
        assert server.send_and_get_reply(message_bus.NameHasOwner(only)).body == (True,)
