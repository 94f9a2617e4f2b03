"""The desktop on Windows."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from agent_island.core.errors import IslandError
from agent_island.core.outcome import Check
from agent_island.core.session import Provider
from agent_island.desktop import native, programs
from agent_island.desktop.native import APP_ID, Launch, Window, check, failing_as
from agent_island.desktop.volume import at_volume

assert sys.platform == "win32"

import winsound  # noqa: E402

from agent_island.desktop.windows import registry, terminals, win32, wsl  # noqa: E402

TOAST_LIMIT_S = 10.0

# By QUERY_USER_NOTIFICATION_STATE. It has no dependable value for Do Not Disturb.
_QUIET = {
    2: "An app is full screen",
    3: "A game is full screen",
    4: "Presentation mode is on",
}
_TOAST = """
$ErrorActionPreference = 'Stop';
$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications,
  ContentType = WindowsRuntime];
$content = $toasts::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02);
$lines = $content.GetElementsByTagName('text');
$lines.Item(0).InnerText = [string]$env:TOAST_TITLE;
$lines.Item(1).InnerText = [string]$env:TOAST_BODY;
$toast = [Windows.UI.Notifications.ToastNotification]::new($content);
$toasts::CreateToastNotifier($env:TOAST_APP).Show($toast)
"""
_IN_SESSION = "run it in your desktop session, not over SSH or as a service"


class WindowsDesktop:
    @failing_as(None)
    def prepare_app(self) -> None:
        win32.call("SetCurrentProcessExplicitAppUserModelID", APP_ID)

    @failing_as(None)
    def cover_all_spaces(self, window_id: int) -> None:
        win32.keep_on_top(window_id)

    @failing_as(None)
    def idle_seconds(self) -> float | None:
        return win32.idle_seconds()

    @failing_as(None)
    def quiet_reason(self) -> str | None:
        front = win32.front_window()
        if front and front.pid == os.getpid():
            return None  # Our own alarm is a full-screen app too
        return _QUIET.get(win32.notification_state() or 0)

    @failing_as(None)
    def play(self, path: Path, volume: float) -> None:
        self.stop_sound()  # The player holds the file that the quieter copy replaces
        flags = winsound.SND_FILENAME | winsound.SND_ASYNC
        winsound.PlaySound(str(at_volume(path, volume)), flags)

    @failing_as(None)
    def stop_sound(self) -> None:
        winsound.PlaySound(None, 0)

    @failing_as(False)
    def notify(self, title: str, body: str) -> bool:
        registry.name_the_app()
        script = " ".join(_TOAST.split())
        programs.run(
            ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", script],
            variables={"TOAST_APP": APP_ID, "TOAST_TITLE": title, "TOAST_BODY": body},
            limit_s=TOAST_LIMIT_S,
        )
        return True

    @failing_as(False)
    def copy(self, text: str) -> bool:
        return win32.copy(text)

    @failing_as(None)
    def front_window(self) -> Window | None:
        return win32.front_window()

    @failing_as(())
    def windows(self) -> Sequence[Window]:
        return win32.windows()

    @failing_as(False)
    def restore_focus(self, window: Window) -> bool:
        return win32.activate(int(window.handle))

    def open_link(self, url: str) -> None:
        try:
            os.startfile(url)
        except OSError as error:
            raise IslandError(f"no app opens {url.partition(':')[0]} links") from error

    def open_terminal(self, launch: Launch) -> None:
        terminals.open_terminal(launch)

    @failing_as(False)
    def starts_at_login(self) -> bool:
        return registry.starts_at_login()

    def set_start_at_login(self, on: bool) -> None:
        registry.set_start_at_login(on)

    def wsl_homes(self) -> list[tuple[Provider, Path]]:
        return wsl.homes()

    def checks(self) -> list[Check]:
        return [
            check(
                "Sound",
                lambda: "an output is present" if win32.call("waveOutGetNumDevs") else None,
                "there is no output, so the alarm is silent",
                "connect or enable one in Settings, System, Sound",
            ),
            native.idle_check(win32.idle_seconds, _IN_SESSION),
            native.front_check(win32.front_window, _IN_SESSION),
            check(
                "Raising windows",
                lambda: f"{len(win32.windows())} are listed",
                "windows cannot be listed",
                _IN_SESSION,
            ),
            check(
                "Notifications",
                lambda: "through PowerShell" if shutil.which("powershell.exe") else None,
                "they need Windows PowerShell",
                "put powershell.exe on the PATH",
            ),
            check(
                "Presentation state",
                lambda: "can be read" if win32.notification_state() else None,
                "unknown, so the alarm also rings during a presentation",
                "use quiet hours or snooze",
            ),
            Check("Do Not Disturb", None, "Windows does not tell; use quiet hours"),
            Check("WSL", None, f"{len(wsl.running_distributions())} distributions are running"),
            native.login_check(self.starts_at_login()),
        ]
