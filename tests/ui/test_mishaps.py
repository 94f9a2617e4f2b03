import asyncio
import threading
from contextlib import closing

import pytest
from PySide6.QtCore import QTimer

from agent_island.core.session import State
from agent_island.ui.mishaps import Mishaps
from agent_island.ui.tasks import start
from tests.support.app import in_app, notices, session, texts
from tests.support.waiting import eventually

SECRET = "from a transcript"


def fail():
    raise ValueError(SECRET)


async def fail_later():
    fail()


@pytest.mark.parametrize(
    "run",
    [
        lambda: QTimer.singleShot(0, fail),
        lambda: start(fail_later()),
        lambda: asyncio.get_running_loop().call_soon(fail),
        lambda: threading.Thread(target=fail).start(),
    ],
    ids=["slot", "task", "callback", "thread"],
)
@in_app
async def test_an_uncaught_error_is_logged_and_shown_once_and_the_alarm_goes_on(app, caplog, run):
    with closing(Mishaps(app.service.places.log_dir)):
        run()
        run()
        await eventually(lambda: caplog.text.count("uncaught ValueError") == 2)
        app.put(session("web", State.YOUR_TURN))
        await eventually(lambda: app.alarm.windows)

    shown = [" ".join(texts(notice)) for notice in notices()]
    assert len(shown) == 1, caplog.text
    assert "ValueError in test_mishaps.py" in shown[0]
    assert SECRET not in caplog.text
