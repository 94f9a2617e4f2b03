"""A real X11 desktop: Xvfb with a window manager and a tray, on a free display."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest

WAIT_S = 20


def until(condition, what="the condition"):
    """The first true value of the condition."""
    deadline = time.monotonic() + WAIT_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def need(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"needs {', '.join(missing)}")


class Screen:
    def __init__(self):
        self.display = self.panel = None
        self._children = []

    @property
    def env(self):
        return {**os.environ, "DISPLAY": self.display or "", "QT_QPA_PLATFORM": "xcb"}

    def start_panel(self):
        panel = "trayer --edge top --align right --widthtype pixel --width 200 --height 32"
        self.panel = self.start(*panel.split())
        self.window("--class", "trayer")

    def start(self, *command, env=None, **options):
        """Start a program on this screen. It is ended with the screen."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        child = subprocess.Popen(command, env=self.env | (env or {}), **quiet | options)
        self._children.append(child)
        return child

    def output(self, *command):
        done = subprocess.run(
            command, env=self.env, capture_output=True, text=True, timeout=WAIT_S, check=False
        )
        return done.stdout.strip()

    def xdotool(self, *arguments):
        return self.output("xdotool", *map(str, arguments))

    def window(self, *query):
        """Wait for a visible window, as in `window("--name", "Sessions")`."""
        found = until(lambda: self.xdotool("search", "--onlyvisible", *query), f"a window {query}")
        return int(found.split()[-1])

    def active(self):
        return int(self.xdotool("getactivewindow") or 0)

    def activate(self, window):
        until(lambda: self.xdotool("windowactivate", window) or self.active() == window, "focus")

    def screenshot(self, path):
        self.output("import", "-window", "root", str(path))

    def close(self):
        for child in reversed(self._children):
            child.terminate()
            try:
                child.wait(3)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


@contextmanager
def x11_screen(size="1280x800", tray=True):
    """The tray is 200 by 32 pixels, in the top right corner."""
    need("Xvfb", "openbox", "xdotool", *["trayer"] * tray)
    screen = Screen()
    try:
        reading, writing = os.pipe()
        server = f"Xvfb -displayfd {writing} -screen 0 {size}x24 -noreset -nolisten tcp"
        screen.start(*server.split(), pass_fds=[writing])
        os.close(writing)
        with open(reading) as announced:
            screen.display = f":{int(announced.readline())}"
        # Openbox can miss a window that appears while it starts, so wait for its own word.
        manager = screen.start("openbox", "--startup", "echo ready", stdout=subprocess.PIPE)
        with manager.stdout as said:
            assert b"ready\n" in iter(said.readline, b"")
        if tray:
            screen.start_panel()
        yield screen
    finally:
        screen.close()
