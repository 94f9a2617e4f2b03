"""Shows the engine's alarm as a banner, full screen or a notification, and plays its chime."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QCursor, QGuiApplication, QScreen
from PySide6.QtWidgets import QWidget

from agent_island.clients.registry import CLIENTS
from agent_island.core import wording
from agent_island.core.options import Style
from agent_island.core.queue import reason_of
from agent_island.core.session import Reason, Session, State, Tier, Wait, by_need
from agent_island.core.snapshot import Snapshot
from agent_island.ui import words
from agent_island.ui.alarm.commands import Commands
from agent_island.ui.alarm.keyboard import Keyboard
from agent_island.ui.alarm.screens import chosen_screens
from agent_island.ui.alarm.selection import Selection
from agent_island.ui.alarm.spare_covers import SpareCovers
from agent_island.ui.asking import ask
from agent_island.ui.intents import Intents
from agent_island.ui.lifetime import retire
from agent_island.ui.notifier import Notifier
from agent_island.ui.tasks import start

if TYPE_CHECKING:
    from agent_island.ui.alarm.banner import Banner
    from agent_island.ui.alarm.cover import Cover

PAUSE_S = 5.0  # With no key or click for this long, a banner becomes the full screen
TICK_MS = 1_000
ASK_LIMIT_S = 0.5  # The alarm waits this long for each answer of the desktop


class Showing(Enum):
    DOWN = auto()
    NOTIFIED = auto()
    BANNER = auto()
    COVER = auto()


class AlarmPresenter(QObject):
    covers_changed = Signal(bool)  # Whether it now covers the screen

    def __init__(self, intents: Intents, notifier: Notifier) -> None:
        super().__init__()
        self.form = Showing.DOWN
        self.windows: dict[QScreen, Banner | Cover] = {}
        self._intents, self._notifier = intents, notifier
        self._service, self._desktop = intents.service, intents.service.desktop
        self._shown = Snapshot()
        self._sample: Snapshot | None = None  # Shown in place of the real one by Test alarm
        self._is_asked_for = False  # The person called the card up, so it stays without an alarm
        self._choosing: asyncio.Task[None] | None = None
        self._keyboard = Keyboard(self._desktop, self._covers)
        self._keyboard.setParent(self)
        self._keyboard.not_held.connect(self._shrink)
        self.selection = Selection(self._service, self)
        self.selection.changed.connect(self._fill)
        self._commands = Commands(intents, self.selection, self)
        self._commands.opened.connect(self._on_open)
        self._commands.snoozed.connect(self._on_snooze)
        self._commands.dismissed.connect(self._on_dismiss)
        self._commands.done_with.connect(self._put_away)
        self._commands.queue_wanted.connect(self.show_queue)
        self._spares = SpareCovers(self._commands)
        self._expects_alarms = False  # Until then, its windows are not even loaded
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
        self._expects_alarms = self._expects_alarms or _has_new_wait(snapshot)
        self._keep_spares()
        if snapshot.alarm and self._sample:
            self._sample, self.selection.touched = None, False
        if self._sample:
            return
        has_emptied = before.queue and not snapshot.queue
        if has_emptied or not (snapshot.alarm or self._is_in_use):
            self._become(Showing.DOWN)
            return
        self.selection.follow(snapshot)
        known = {session.session_id for session in before.alarm}
        joined = [session for session in snapshot.alarm if session.session_id not in known]
        # A notification is soon gone, so whatever joins that alarm has to be told anew.
        if snapshot.rings != before.rings or (joined and self.form is Showing.NOTIFIED):
            self._ring(joined or snapshot.alarm)
            return
        if snapshot.chimes != before.chimes:
            self._intents.chime(Reason.NEEDS_INPUT)
        if self.form is Showing.DOWN or snapshot.style != before.style:
            self._choose_form()
        elif snapshot.settings.screens != before.settings.screens:
            self._place_windows()

    def show_queue(self) -> None:
        """The card with all that waits, at once and whatever the style."""
        self._sample, self._is_asked_for = None, True
        self.selection.follow(self._shown)
        self._choose_form()

    def test(self) -> None:
        if not self._shown.alarm:
            sessions = (_sample(time.time()),)
            style = self._shown.settings.style
            self._sample = replace(self._shown, queue=sessions, alarm=sessions, style=style)
            self.selection.follow(self._sample, is_test=True)
        self._ring((self._sample or self._shown).alarm)

    def close(self) -> None:
        self._expects_alarms = False
        self._keep_spares()
        self._become(Showing.DOWN)

    @property
    def _is_in_use(self) -> bool:
        return self._is_asked_for or (self.form is Showing.COVER and self.selection.touched)

    def _ring(self, sessions: Sequence[Session]) -> None:
        pressing = min(sessions, key=by_need)
        self._intents.chime(reason_of(pressing))
        self._choose_form()
        if self.form is Showing.NOTIFIED:
            start(self._notify(pressing))

    def _choose_form(self) -> None:
        style = Style.FULL_SCREEN if self._is_in_use else (self._sample or self._shown).style
        if style is not Style.FULL_SCREEN:
            self._become(Showing.BANNER if style is Style.BANNER else Showing.NOTIFIED)
        elif self.form is Showing.COVER:
            self._become(Showing.COVER)
        elif self._choosing is None or self._choosing.done():
            self._choosing = start(self._cover_unless_typing())
            self._keep_spares()

    async def _cover_unless_typing(self) -> None:
        idle_s, front = await asyncio.gather(
            ask("the idle time", self._desktop.idle_seconds, ASK_LIMIT_S),
            ask("the front window", self._desktop.front_window, ASK_LIMIT_S),
        )
        if self._sample or self._is_asked_for or idle_s is None or idle_s >= PAUSE_S:
            await self._spares.built()
            self._choosing = None
            self._become(Showing.COVER)
            self._keyboard.came_from = front
        else:
            self._choosing = None
            self._become(Showing.BANNER)
            self._pause.start(round((PAUSE_S - idle_s) * 1_000) + 1)

    def _keep_spares(self) -> None:
        settings = self._shown.settings
        is_expected = self._expects_alarms and settings.style is Style.FULL_SCREEN
        is_wanted = (is_expected or self._choosing) and self.form is not Showing.COVER
        self._spares.keep_for(chosen_screens(settings.screens) if is_wanted else [])

    def _shrink(self) -> None:
        """A full screen without the keyboard becomes a banner, until the alarm rings again."""
        self._is_asked_for = False
        self._become(Showing.BANNER if self._shown.alarm or self._sample else Showing.DOWN)

    def _become(self, form: Showing) -> None:
        if form is Showing.DOWN and self.form is Showing.DOWN and not self._choosing:
            return
        self._pause.stop()
        if self._choosing:
            self._choosing.cancel()
            self._choosing = None
        if form is not self.form:
            self._keyboard.give_back()
            self._remove(*self.windows)
            self.form = form
            self.covers_changed.emit(form is Showing.COVER)
            self.selection.reset()
            if form is not Showing.DOWN:
                self.selection.follow(self._sample or self._shown, is_test=bool(self._sample))
        if form is Showing.DOWN:
            self._is_asked_for = False
            self._desktop.stop_sound()
        self._place_windows()

    def _place_windows(self) -> None:
        if self.form not in (Showing.BANNER, Showing.COVER):
            self._ticker.stop()
            self._keep_spares()
            return
        screens = chosen_screens(self._shown.settings.screens)
        before = list(self.windows)
        self._remove(*(screen for screen in before if screen not in screens))
        added = {screen: self._build(screen) for screen in screens if screen not in before}
        self.windows |= added
        self._keep_spares()
        self._fill()
        for window in added.values():
            self._lift(window)  # Or macOS would push it down below the menu bar
            window.appear()
            self._lift(window)  # Qt sets a level of its own as it shows a window
        if self.form is Showing.COVER and self.windows and list(self.windows) != before:
            self._keyboard.take(self._nearest())
        self._ticker.start()

    def _lift(self, window: "Banner | Cover") -> None:
        self._desktop.cover_all_spaces(int(window.winId()))

    def _build(self, screen: QScreen) -> "Banner | Cover":
        if self.form is Showing.COVER:
            return self._spares.take(screen)
        from agent_island.ui.alarm.banner import Banner

        return Banner(screen, self._commands)

    def _remove(self, *screens: QScreen) -> None:
        for screen in screens:
            window = self.windows.pop(screen)
            window.hide()
            retire(window)

    def _fill(self) -> None:
        for window in self.windows.values():
            window.refresh(time.time())

    def _nearest(self) -> "Banner | Cover":
        pointed_at = QGuiApplication.screenAt(QCursor.pos())
        return next((w for s, w in self.windows.items() if s is pointed_at), None) or next(
            iter(self.windows.values())
        )

    def _covers(self) -> list[QWidget]:
        return list(self.windows.values()) if self.form is Showing.COVER else []

    async def _notify(self, session: Session) -> None:
        snapshot = self.selection.snapshot
        heading = f"{wording.REASONS[reason_of(session)]}: {words.title(session)}"
        body = wording.dotted(
            words.place(session),
            words.waited_for(session, time.time()),
            words.asides(session, snapshot.sessions),
            f"and {len(snapshot.queue) - 1} more waiting" if snapshot.queue[1:] else None,
        )
        shown = await self._notifier.notify(heading, body)
        if self.form is Showing.NOTIFIED and not shown:
            self._become(Showing.BANNER)
        elif self.form is Showing.NOTIFIED and self._sample:
            self._sample, self.form = None, Showing.DOWN

    def _on_open(self, session_id: str) -> None:
        if not self._sample:
            self._keyboard.came_from = None  # The keyboard goes to the session instead
            self._intents.open(session_id)
        self._take_down()

    def _on_snooze(self, seconds: int) -> None:
        self._put_away(partial(self._service.snooze, seconds))

    def _on_dismiss(self) -> None:
        self._put_away(self._service.dismiss)

    def _put_away(self, tell_service: Callable[[], object] = lambda: None) -> None:
        if self.form is Showing.BANNER:
            self._keyboard.undo_click()
        if not self._sample:
            tell_service()
        self._take_down()

    def _take_down(self) -> None:
        """While the engine still rings, the windows stay until its next snapshot."""
        self._sample, self._is_asked_for, self.selection.touched = None, False, False
        if not self._shown.alarm:
            self._become(Showing.DOWN)


def _has_new_wait(snapshot: Snapshot) -> bool:
    """Such a wait settles for a moment before it may ring, which is the time to get ready."""
    waits = (one.wait for one in snapshot.sessions.values() if one.tier is Tier.INTERACTIVE)
    return any(wait and not wait.replayed for wait in waits)


def _sample(now: float) -> Session:
    text = "When a session needs you, its question or its last reply is shown here."
    return Session(
        session_id="test",
        name="Agent Island",
        client=next(iter(CLIENTS)),
        tier=Tier.INTERACTIVE,
        state=State.YOUR_TURN,
        title="This is a test",
        wait=Wait(Reason.TURN_FINISHED, frozenset(), now, text),
        tier_evidence="it is an example",
        state_evidence="it is an example",
    )
