"""Shows the engine's alarm as a banner, full screen or a notification, and plays its chime."""

import asyncio
import os
import time
from enum import Enum, auto

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QCursor, QGuiApplication, QScreen
from PySide6.QtWidgets import QApplication

from agent_island.core import wording
from agent_island.core.manners import Decision, Ruling
from agent_island.core.session import Provider, Reason, Session, State, Tier, Wait
from agent_island.core.settings import Style
from agent_island.core.snapshot import Snapshot
from agent_island.core.why import explanation
from agent_island.core.wire import Json
from agent_island.desktop.native import Window
from agent_island.ui import words
from agent_island.ui.alarm.banner import Banner
from agent_island.ui.alarm.card import SNOOZE_S, Answers, reason_of
from agent_island.ui.alarm.cover import Cover
from agent_island.ui.alarm.screens import chosen_screens
from agent_island.ui.intents import Intents
from agent_island.ui.tasks import retire, start

PAUSE_S = 5.0  # Without input, before a banner grows
TICK_MS = 1_000
FOCUS_WAIT_MS = 150


class Form(Enum):
    DOWN = auto()
    NOTIFIED = auto()
    BANNER = auto()
    COVER = auto()


class AlarmPresenter(QObject):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.form = Form.DOWN
        self.windows: dict[QScreen, Banner | Cover] = {}
        self._intents = intents
        self._engine, self._desktop = intents.service.engine, intents.service.desktop
        self._shown = Snapshot()
        self._sample: Session | None = None
        self._front: Window | None = None
        self._answers = Answers(self)
        self._answers.opened.connect(self._on_open)
        self._answers.snoozed.connect(self._on_snooze)
        self._answers.dismissed.connect(self._on_dismiss)
        self._ticker = QTimer(self, interval=TICK_MS)
        self._ticker.timeout.connect(self._fill)
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._choose_form)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        for change in (app.screenAdded, app.screenRemoved, app.primaryScreenChanged):
            change.connect(self._place_windows)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        before, self._shown = self._shown, snapshot
        if snapshot.alarm:
            self._sample = None
        if not self._sessions():
            self._become(Form.DOWN)
            return
        known = {session.session_id for session in before.alarm}
        joined = any(session.session_id not in known for session in snapshot.alarm)
        # A notification is soon gone, so whatever joins that alarm has to be told anew.
        if snapshot.rings != before.rings or (joined and self.form is Form.NOTIFIED):
            self._ring()
        elif self.form is Form.DOWN or snapshot.settings.style != before.settings.style:
            self._choose_form()
        elif snapshot.settings.screens != before.settings.screens:
            self._place_windows()
        elif (snapshot.alarm, snapshot.waiting) != (before.alarm, before.waiting):
            self._fill()

    def test(self) -> None:
        self._sample = None if self._shown.alarm else _sample(time.time())
        self._ring()

    def close(self) -> None:
        self._become(Form.DOWN)

    def _sessions(self) -> list[Session]:
        """The one that rang, then all others that Dismiss would acknowledge."""
        if not self._shown.alarm:
            return [self._sample] if self._sample else []
        everyone = (*self._shown.alarm, *self._shown.waiting)
        return list({session.session_id: session for session in everyone}.values())

    def _ring(self) -> None:
        sessions = self._sessions()
        self._intents.chime(reason_of(sessions[0]))
        self._choose_form()
        if self.form is Form.NOTIFIED:
            start(self._notify(sessions))

    def _choose_form(self) -> None:
        style = self._shown.settings.style
        if style is not Style.FULL_SCREEN:
            self._become(Form.BANNER if style is Style.BANNER else Form.NOTIFIED)
            return
        at_once = self._sample or self.form is Form.COVER
        idle_s = None if at_once else self._desktop.idle_seconds()
        if idle_s is None or idle_s >= PAUSE_S:
            self._become(Form.COVER)
        else:
            self._become(Form.BANNER)
            self._pause.start(round((PAUSE_S - idle_s) * 1_000) + 1)

    def _become(self, form: Form) -> None:
        if form is Form.DOWN and self.form is Form.DOWN:
            return
        self._pause.stop()
        if form is not self.form:
            had_keyboard = self._has_keyboard()
            self._remove(*self.windows)
            if self._front and had_keyboard:
                start(asyncio.to_thread(self._desktop.restore_focus, self._front))
            self._front = self._desktop.front_window() if form is Form.COVER else None
            self.form = form
        if form is Form.DOWN:
            self._desktop.stop_sound()
        self._place_windows()

    def _place_windows(self) -> None:
        if self.form not in (Form.BANNER, Form.COVER):
            self._ticker.stop()
            return
        screens = chosen_screens(self._shown.settings.screens)
        before = list(self.windows)
        self._remove(*(screen for screen in before if screen not in screens))
        added = {screen: self._build(screen) for screen in screens if screen not in before}
        self.windows |= added
        self._fill()
        for window in added.values():
            window.appear()
            self._desktop.cover_all_spaces(int(window.winId()))
        if self.form is Form.COVER and self.windows and list(self.windows) != before:
            if menu := QApplication.activePopupWidget():
                menu.close()  # It would keep the keyboard
            self._nearest().raise_()  # On macOS this is what makes the app the active one
            self._nearest().activateWindow()
            QTimer.singleShot(FOCUS_WAIT_MS, self, self._insist_on_keyboard)
        self._ticker.start()

    def _build(self, screen: QScreen) -> Banner | Cover:
        if self.form is Form.BANNER:
            return Banner(screen, self._answers)
        return Cover(screen, self._answers, self._explain)

    def _remove(self, *screens: QScreen) -> None:
        for screen in screens:
            window = self.windows.pop(screen)
            window.hide()
            retire(window)

    def _fill(self) -> None:
        sessions, now = self._sessions(), time.time()
        for window in self.windows.values():
            window.show_sessions(sessions, now)

    def _nearest(self) -> Banner | Cover:
        pointed_at = QGuiApplication.screenAt(QCursor.pos())
        return next((w for s, w in self.windows.items() if s is pointed_at), None) or next(
            iter(self.windows.values())
        )

    def _has_keyboard(self) -> bool:
        return QApplication.activeWindow() in self.windows.values()

    def _insist_on_keyboard(self) -> None:
        """A window manager may refuse a background app, and the keys would go underneath."""
        if self.form is Form.COVER and self.windows and not self._has_keyboard():
            own = Window(int(self._nearest().winId()), os.getpid())
            start(asyncio.to_thread(self._desktop.restore_focus, own))

    async def _notify(self, sessions: list[Session]) -> None:
        session = sessions[0]
        heading = f"{wording.REASONS[reason_of(session)]}: {words.title(session)}"
        more = f"and {len(sessions) - 1} more waiting" if sessions[1:] else None
        body = words.dotted(words.place(session), words.waited_for(session, time.time()), more)
        shown = await asyncio.to_thread(self._desktop.notify, heading, body)
        if self.form is Form.NOTIFIED and not shown:
            self._become(Form.BANNER)
        elif self.form is Form.NOTIFIED and self._sample:
            self._sample, self.form = None, Form.DOWN

    def _explain(self, session_id: str) -> Json:
        if self._sample:
            return explanation(self._sample, Decision(Ruling.RANG, "you chose Test alarm"))
        return self._engine.why(session_id)

    def _end_test(self) -> bool:
        if testing := self._sample is not None:
            self._sample = None
            self._become(Form.DOWN)
        return testing

    def _on_open(self, session_id: str) -> None:
        if not self._end_test():
            self._front = None  # The keyboard goes to the session instead
            self._intents.open(session_id)

    def _on_snooze(self) -> None:
        if not self._end_test():
            self._engine.snooze(SNOOZE_S)

    def _on_dismiss(self) -> None:
        if not self._end_test():
            self._engine.dismiss()


def _sample(now: float) -> Session:
    text = "When a session needs you, its question or its last reply is shown here."
    return Session(
        session_id="test",
        name="Agent Island",
        provider=Provider.CLAUDE,
        tier=Tier.INTERACTIVE,
        state=State.YOUR_TURN,
        title="This is a test",
        wait=Wait(Reason.TURN_FINISHED, frozenset(), now, text),
        tier_evidence="it is an example",
        state_evidence="it is an example",
    )
