import os
import socket
import subprocess
import sys

import pytest

from agent_island.ui import preflight

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is checked")


@pytest.fixture(autouse=True)
def no_platform_chosen(monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    preflight._probe.cache_clear()


@pytest.fixture
def ldd(home, monkeypatch):
    """Stands in for the system's ldd, with libraries that it cannot find."""

    def lacking(*libraries, installer=None):
        lines = "".join(f"echo '\t{name} => not found'\n" for name in libraries)
        for name in filter(None, ("ldd", installer)):
            (home / name).write_text(f"#!/bin/sh\necho '\tlibc.so.6 => /lib/libc.so.6'\n{lines}")
            (home / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(home))

    return lacking


def test_there_is_a_display_only_when_one_is_named(monkeypatch):
    assert not preflight.has_display()
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    assert not preflight.has_display()
    monkeypatch.setenv("DISPLAY", ":1")
    assert preflight.has_display()


def test_missing_libraries_are_named_with_their_packages(ldd, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":1")
    lacking = "libxcb-cursor.so.0", "libxkbcommon-x11.so.0", "libEGL.so.1", "libglib-2.0.so.0"
    ldd(*lacking, installer="apt-get")

    message = preflight.missing_libraries()

    assert all(name in message for name in lacking)
    assert "apt-get install libegl1 libglib2.0-0 libxcb-cursor0 libxkbcommon-x11-0`" in message
    assert "\n" not in message


def test_fedora_is_told_its_own_command(ldd, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":1")
    ldd("libxcb-cursor.so.0", installer="dnf")

    assert "dnf install 'libxcb-cursor.so.0()(64bit)'" in preflight.missing_libraries()


def test_a_wayland_display_is_used_only_if_it_answers(ldd, home, monkeypatch):
    ldd()
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(home))
    monkeypatch.setenv("WAYLAND_DISPLAY", "gone")
    assert "WAYLAND_DISPLAY='gone' does not answer" in preflight.missing_libraries()

    with socket.socket(socket.AF_UNIX) as compositor:
        compositor.bind(str(home / "up"))
        compositor.listen()
        monkeypatch.setenv("WAYLAND_DISPLAY", "up")
        assert preflight.missing_libraries() is None
        assert preflight.usable_platform() == "wayland"


def test_an_x11_display_that_does_not_answer_is_named(ldd, monkeypatch):
    ldd()
    monkeypatch.setenv("DISPLAY", "not a display")

    assert "DISPLAY='not a display' does not answer" in preflight.missing_libraries()


def test_a_platform_that_qt_lacks_is_named(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "x11")

    assert "no platform 'x11'" in preflight.missing_libraries()


def test_checking_loads_no_qt():
    script = (
        "import sys; from agent_island.ui import preflight;"
        "print(preflight.missing_libraries(), 'PySide6' in sys.modules)"
    )
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}

    said = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)

    assert said.split() == ["None", "False"]
