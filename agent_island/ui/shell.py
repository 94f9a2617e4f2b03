"""The tray and the alarm, and the windows, each of which is loaded and built on first use."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from agent_island.core.snapshot import Snapshot
from agent_island.desktop import login_shell
from agent_island.service.service import Service
from agent_island.ui import theme
from agent_island.ui.alarm.presenter import AlarmPresenter, Showing
from agent_island.ui.alarm.warning_presenter import WarningPresenter
from agent_island.ui.intents import Intents
from agent_island.ui.lifetime import present
from agent_island.ui.notifier import Notifier
from agent_island.ui.tasks import start
from agent_island.ui.tray import Tray
from agent_island.ui.tray_host import TrayHost
from agent_island.ui.window import AppWindow
from agent_island.ui.words import sentence
from agent_island.version import APP_TITLE
from agent_island.warden.fleet import Countdown

if TYPE_CHECKING:
    from agent_island.ui.sessions.window import SessionsWindow
    from agent_island.ui.settings.window import SettingsWindow
    from agent_island.ui.warden.window import WardenWindow

TRAY_WAIT_MS = 2_000  # At login the panel may start after the app


class Shell(QObject):
    def __init__(self, service: Service) -> None:
        super().__init__()
        self._service = service
        self._problems: tuple[str, ...] = ()
        self._tray_wait = QTimer(self, singleShot=True)
        self._tray_wait.timeout.connect(self._stand_in_for_tray)
        self._host = TrayHost(self)
        self._host.started.connect(self._renew_tray)
        self._host.ended.connect(lambda: self._tray_wait.start(TRAY_WAIT_MS))  # It may restart
        self.intents = Intents(service)
        self.tray = Tray(self.intents)
        self._notifier = Notifier(service.desktop, lambda: self.tray)
        self.alarm = AlarmPresenter(self.intents, self._notifier)
        self.warnings = WarningPresenter(self.intents)
        self.alarm.covers_changed.connect(self.warnings.make_way)
        self.intents.session_wanted.connect(self._show_session)
        self.intents.sessions_wanted.connect(lambda: present(self.sessions))
        self.intents.settings_wanted.connect(lambda: present(self.settings))
        self.intents.remotes_wanted.connect(self._show_remotes)
        self.intents.warden_wanted.connect(lambda: present(self.warden))
        self.intents.push_wanted.connect(self._show_push)
        self.intents.checks_wanted.connect(lambda: present(self.checks))
        self.intents.test_alarm_wanted.connect(self.alarm.test)
        self.intents.queue_wanted.connect(self.alarm.show_queue)
        service.on_show_queue = self.intents.queue_wanted.emit
        service.on_show = self.intents.sessions_wanted.emit
        self._on_snapshot(service.snapshot)
        self._unsubscribe = service.on_snapshot(self._on_snapshot)
        self._end_countdowns = service.warden.on_countdown(self._on_countdown)

    def begin(self, *, show_sessions: bool) -> None:
        self._host.watch()
        self.tray.show()
        self._service.set_problem("login shell", login_shell.problem())
        self._service.desktop.on_reopen(self._on_reopen)
        self._service.has_tray = self._host.is_there()
        self._tray_wait.start(TRAY_WAIT_MS)
        if show_sessions:
            present(self.sessions)
        elif self._service.first_start:
            present(self.welcome)

    def close(self) -> None:
        self._unsubscribe()
        self._tray_wait.stop()
        self._end_countdowns()
        self._host.close()
        self._service.on_show = self._service.on_show_queue = None
        self.alarm.close()
        self.warnings.show_snapshot(Snapshot())
        self.tray.close()
        for window in QApplication.topLevelWidgets():
            window.hide()

    @cached_property
    def sessions(self) -> "SessionsWindow":
        from agent_island.ui.sessions.window import SessionsWindow

        return SessionsWindow(self.intents)

    @cached_property
    def settings(self) -> "SettingsWindow":
        from agent_island.ui.settings.window import SettingsWindow

        return SettingsWindow(self.intents)

    @cached_property
    def warden(self) -> "WardenWindow":
        from agent_island.ui.warden.window import WardenWindow

        return WardenWindow(self.intents)

    @cached_property
    def checks(self) -> QWidget:
        from agent_island.ui.checks.window import ChecksWindow

        window = ChecksWindow(self.intents)
        window.finished.connect(lambda: self._tray_wait.start(0))
        return window

    @cached_property
    def welcome(self) -> QWidget:
        from agent_island.ui.checks.welcome import WelcomeWindow

        window = WelcomeWindow(self.intents)
        window.finished.connect(lambda: self._tray_wait.start(0))
        return window

    def _show_session(self, session_id: str) -> None:
        present(self.sessions)
        self.sessions.sidebar.reveal(session_id)

    def _show_remotes(self) -> None:
        self.settings.show_page("Remotes")
        present(self.settings)

    def _show_push(self) -> None:
        self.warden.show_page("Internet")
        present(self.warden)

    def _renew_tray(self) -> None:
        """Qt chooses between D-Bus and X11's own tray once, as an icon is made."""
        self.tray.close()
        self.tray.menu.deleteLater()
        self.tray.deleteLater()
        self.tray = Tray(self.intents)
        self.tray.show()
        self._service.has_tray = True

    def _stand_in_for_tray(self) -> None:
        self._service.has_tray = self._host.is_there()
        in_view = any(
            isinstance(w, AppWindow) and w.isVisible() for w in QApplication.topLevelWidgets()
        )
        if not (self._service.has_tray or in_view):
            self.sessions.show()

    def _on_reopen(self) -> None:
        # The full-screen alarm may open the app itself, to get the keyboard.
        if self.alarm.form is not Showing.COVER:
            self.intents.sessions_wanted.emit()

    def _on_countdown(self, countdown: Countdown) -> None:
        from agent_island.ui.warden.countdown import CountdownWindow

        CountdownWindow(self.intents, countdown).present(take_keyboard=False)

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        theme.choose(snapshot.settings.theme)
        self.alarm.show_snapshot(snapshot)
        self.warnings.show_snapshot(snapshot)
        self.tray.refresh_soon()
        new = [problem for problem in snapshot.problems if problem not in self._problems]
        self._problems = snapshot.problems
        if new:
            start(self._notifier.notify(APP_TITLE, sentence(new[0])))
