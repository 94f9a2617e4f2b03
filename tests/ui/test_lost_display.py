"""The log says why the tray app ended with its display."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.instance import COMMAND, island
from tests.support.waiting import until
from tests.support.x11 import need, x11_screen

pytestmark = pytest.mark.desktop


@contextmanager
def x11(home):
    with x11_screen(tray=False) as screen:
        yield screen.env


@contextmanager
def wayland(home):
    need("weston")
    environment = {**os.environ, "XDG_RUNTIME_DIR": str(home), "QT_QPA_PLATFORM": "wayland"}
    command = "weston --backend=headless-backend.so --socket=island --no-config"
    with subprocess.Popen(command.split(), env=environment, stderr=subprocess.DEVNULL) as weston:
        try:
            until((home / "island").is_socket)
            yield environment | {"WAYLAND_DISPLAY": "island"}
        finally:
            weston.terminate()


@pytest.mark.parametrize(("display", "name"), [(x11, "X11"), (wayland, "Wayland")])
def test_the_loss_of_the_display_is_logged(display, name, home, places):
    (home / "run").mkdir(0o700)
    with ExitStack() as ending:
        with display(home / "run") as environment:
            app = subprocess.Popen(COMMAND, env=environment, stderr=subprocess.PIPE, text=True)
            ending.enter_context(app)
            ending.callback(app.kill)
            until(lambda: island("dismiss").returncode == 0, 60)

        complaints = app.communicate(timeout=30)[1]

    assert app.returncode != 0
    assert complaints.count(f"The {name} connection") == 1
    assert "Traceback" not in complaints
    log = (places.log_dir / "agent-island.log").read_text()
    assert log.count(f"the {name} display is lost") == 1
    assert "Traceback" not in log
