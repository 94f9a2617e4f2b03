"""The app's windows on a real service and a real Qt loop, with a desktop that only takes notes."""

import asyncio
import functools
import gc
import inspect
import itertools
import time
from contextlib import asynccontextmanager, closing
from dataclasses import replace

from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from agent_island.clients.registry import REMEDIES
from agent_island.core.errors import IslandError
from agent_island.core.outcome import Check, Outcome
from agent_island.core.session import Reason, Session, State, Tier, Wait
from agent_island.core.warnings import usage_warnings
from agent_island.desktop import jump, system
from agent_island.desktop.native import Window
from agent_island.service.service import Service
from agent_island.ui.event_loop import EventLoop
from agent_island.ui.notice import Notice
from agent_island.ui.shell import Shell
from tests.support.waiting import eventually

EDITOR = Window(7, 70, "Editor")
REASONS = {
    State.YOUR_TURN: Reason.TURN_FINISHED,
    State.NEEDS_INPUT: Reason.NEEDS_INPUT,
    State.ERROR: Reason.ERROR,
}
_turns = itertools.count()


class NotingDesktop:
    def __init__(self):
        self.idle = None
        self.can_notify = self.can_set_login = True
        self.at_login, self.login = False, Check("Start at login", None, "off")
        self.wsl_users = []
        self.keyboard = self.reopen = None
        self.through_tray, self.steps_back = False, 0
        self.played, self.notified, self.focused = [], [], []

    def idle_seconds(self):
        return self.idle

    def quiet_reason(self):
        return None

    def play(self, path, volume):
        assert path.is_file()
        self.played.append((path.stem, volume))

    def stop_sound(self):
        pass

    def cover_all_spaces(self, window_id):
        pass

    def notify(self, title, body):
        self.notified.append((title, body))
        return self.can_notify

    def notifies_through_tray(self):
        return self.through_tray

    def on_reopen(self, show):
        self.reopen = show

    def has_keyboard(self):
        return self.keyboard

    def step_back(self):
        self.steps_back += 1

    def front_window(self):
        return EDITOR

    def restore_focus(self, window):
        self.focused.append(window)
        return True

    def starts_at_login(self):
        return self.at_login

    def login_check(self, home_variables):
        return self.login

    def set_start_at_login(self, on, home_variables):
        if not self.can_set_login:
            raise IslandError("cannot change the login entry; check that you may write there")
        self.at_login = on

    def wsl_user_folders(self):
        return self.wsl_users

    def checks(self):
        return []


def session(name, state=State.WORKING, *, text=None, ask=None, **fields):
    now = time.time()
    reason = REASONS.get(state)
    wait = reason and Wait(reason, frozenset({str(next(_turns))}), now, text, ask)
    usual = {
        "client": "claude",
        "tier": Tier.SUBAGENT if "parent_id" in fields else Tier.INTERACTIVE,
        "title": name.capitalize(),
        "cwd": f"/home/user/{name}",
        "live": True,
        "updated_at": now,
        "wait": wait,
    }
    return Session(name, f"{name}-76ba", state=state, **usual | fields)


class App:
    def __init__(self, service, shell, desktop):
        self.service, self.shell, self.desktop = service, shell, desktop
        self.engine, self.alarm, self.intents = service.engine, shell.alarm, shell.intents
        self.opened = []
        self.jump_outcome = Outcome(True, "Went there")
        self._sessions = {}

    @property
    def settings(self):
        return self.engine.snapshot.settings

    def put(self, *sessions):
        """Add or replace sessions, by the way in that needs no transcript."""
        for one in sessions:
            warnings = usage_warnings(one, self.settings, None, REMEDIES)
            self._sessions[one.session_id] = replace(one, warnings=warnings)
        self.drop()

    def drop(self, *names):
        self._sessions = {key: one for key, one in self._sessions.items() if key not in names}
        self.engine.set_elsewhere("test", self._sessions.values())
        self.engine.step()

    def go_to(self, place):
        self.opened.append(place.session.session_id)
        return self.jump_outcome


@asynccontextmanager
async def running_app(places, monkeypatch):
    desktop = NotingDesktop()
    monkeypatch.setattr(system, "current", lambda: desktop)
    monkeypatch.setattr(jump, "is_in_front", lambda place: None)
    service = Service(places)
    await service.load()
    service.start()
    try:
        await service.ready()
        with closing(Shell(service)) as shell:
            app = App(service, shell, desktop)
            monkeypatch.setattr(jump, "go_to", app.go_to)
            yield app
    finally:
        await service.stop()


def in_app(test):
    """Run an async test, whose first argument is the `App`. Any error that escapes fails it."""
    own = list(inspect.signature(test).parameters)[1:]

    @functools.wraps(test)
    def run(**fixtures):
        escaped = []

        async def main():
            asyncio.get_running_loop().set_exception_handler(lambda _, what: escaped.append(what))
            async with running_app(fixtures["places"], fixtures["monkeypatch"]) as app:
                await test(app, **{name: fixtures[name] for name in own})

        fixtures["qapp"].setQuitOnLastWindowClosed(False)
        before = set(QApplication.topLevelWidgets())
        try:
            with asyncio.Runner(loop_factory=lambda: EventLoop(fixtures["qapp"])) as runner:
                runner.run(main())
        finally:
            for window in set(QApplication.topLevelWidgets()) - before:
                window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            gc.collect()  # Qt crashes if a later worker thread frees these objects
        assert not escaped

    names = dict.fromkeys([*own, "qapp", "places", "monkeypatch"])
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    run.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
    return run


async def outside_tasks(action, *args, **options):
    """QTest's input to a window spins Qt's loop, which no other task survives inside a task."""
    done = asyncio.Event()
    asyncio.get_running_loop().call_soon(lambda: (action(*args, **options), done.set()))
    await eventually(done.is_set)


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisibleTo(widget)]


def find_button(widget, name):
    buttons = (one for one in widget.findChildren(QAbstractButton) if one.isVisibleTo(widget))
    return next((one for one in buttons if name in (one.text(), one.accessibleName())), None)


async def click(widget, name):
    """Through the window, as a real click comes."""
    target = find_button(widget, name)
    window = target.window()
    place = target.mapTo(window, target.rect().center())
    await outside_tasks(
        QTest.mouseClick, window.windowHandle(), Qt.MouseButton.LeftButton, pos=place
    )


def notices():
    windows = QApplication.topLevelWidgets()
    return [window for window in windows if isinstance(window, Notice) and window.isVisible()]
