"""Make the manual's pictures from the demo: `python docs/screenshots.py`. It needs no display.

They look best with the font Inter, and one for Chinese.
"""

import asyncio
import json
import os
import platform
import re
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QPainter, QPixmap
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from agent_island.app import running
from agent_island.core.session import Session
from agent_island.demo.stage import staged
from agent_island.service.service import Service
from agent_island.store.places import Places
from agent_island.ui import theme
from agent_island.ui.alarm.presenter import Showing
from agent_island.ui.event_loop import EventLoop
from agent_island.ui.shell import Shell
from agent_island.ui.tray_icon import Face, tray_icon
from agent_island.ui.warden.countdown import CountdownWindow
from agent_island.ui.warden.fleet import Composer
from agent_island.warden.senders import Sender

IMAGES = Path(__file__).with_name("images")
SCREEN = {"name": "Demo", "width": 1_160, "height": 720, "logicalDpi": 96, "logicalBaseDpi": 96}
SCALE = 1.5
SETTLE_S = 1.5
PATIENCE_S = 90
FACES = (
    Face(),
    Face(working=True),
    Face(waiting=3, tone=theme.Tone.WARNING),
    Face(snoozed=True),
    Face(working=True, warned=True),
)


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(PATIENCE_S):
        while not condition():
            await asyncio.sleep(0.1)


def save(name: str, picture: QPixmap) -> None:
    """With 256 colours, which takes a quarter of the room."""
    image = Image.fromqpixmap(picture)
    method = Image.Quantize.FASTOCTREE if image.mode == "RGBA" else Image.Quantize.MAXCOVERAGE
    image.quantize(method=method, kmeans=2).save(IMAGES / f"{name}.png", optimize=True)


def hide_this_machine(window: QWidget) -> None:
    """The scratch folders and the kernel's release would say nothing to a reader."""
    scratch = re.escape(str(Path(os.environ["AGENT_ISLAND_HOME"]).parent))
    for label in window.findChildren(QLabel):
        text = re.sub(scratch, "~/demo", label.text()).replace(f" {platform.release()}", "")
        if text != label.text():
            label.setText(text)


async def shoot(name: str, window: QWidget, over: QWidget | None = None) -> None:
    await asyncio.sleep(SETTLE_S)
    hide_this_machine(window)
    await asyncio.sleep(0.1)
    picture = (over or window).grab()
    if over:
        with QPainter(picture) as painter:
            painter.drawPixmap(0, 0, window.grab())
    save(name, picture)


async def shoot_alone(name: str, window: QWidget) -> None:
    window.show()
    await shoot(name, window)
    window.hide()


def shoot_tray_icons() -> None:
    strip = QPixmap(64 * len(FACES) - 20, 44)
    strip.fill(Qt.GlobalColor.transparent)
    with QPainter(strip) as painter:
        for place, face in enumerate(FACES):
            tray_icon(face, template=False).paint(painter, 64 * place, 0, 44, 44)
    strip.save(str(IMAGES / "tray.png"))


class Tour:
    def __init__(self, app: QApplication, service: Service, shell: Shell) -> None:
        self.app, self.service, self.shell = app, service, shell

    def session(self, folder: str) -> Session:
        sessions = self.service.snapshot.sessions.values()
        return next(one for one in sessions if one.name.startswith(folder) and not one.parent_id)

    async def alarms(self) -> None:
        alarm = self.shell.alarm
        await shoot("banner", *alarm.windows.values())
        await shoot("warning", *self.shell.warnings.windows.values())
        alarm.show_queue()
        await until(lambda: alarm.form is Showing.COVER)
        await asyncio.sleep(SETTLE_S)
        for name, folder, dark in (
            ("question", "jobs", False),
            ("answering", "export", True),
            ("finished", "storefront", True),
            ("alarm", "api-server", True),
        ):
            theme.apply(self.app, dark=dark)
            queue = [one.session_id for one in self.service.snapshot.queue]
            alarm.selection.choose(queue.index(self.session(folder).session_id))
            await shoot(name, *alarm.windows.values(), over=self.shell.sessions)
        menu = self.shell.tray.menu
        menu.aboutToShow.emit()
        menu.resize(menu.sizeHint())
        save("tray-menu", menu.grab())

    async def sessions(self) -> None:
        window = self.shell.sessions
        tabs = window.detail.tabs
        window.sidebar.reveal(self.session("platform").session_id)
        tabs.setCurrentWidget(tabs.workflow)
        await shoot("workflow", window)
        window.sidebar.reveal(self.session("billing").session_id)
        tabs.setCurrentWidget(tabs.transcript)
        await asyncio.sleep(SETTLE_S)  # Its cost comes from another process
        await shoot("sessions", window)
        window.sidebar.reveal(self.session("storefront").session_id)
        await shoot("transcript", window)
        window.detail.why.explain(self.service.why(self.session("storefront").session_id))
        await shoot_alone("why", window.detail.why)
        window.sidebar.filter.setText("new schema")
        await until(lambda: window.sidebar.searching.matches)
        await asyncio.sleep(SETTLE_S)
        rows = window.sidebar.list.rows
        hits = [place for place, row in enumerate(rows.rows) if getattr(row, "hit", None)]
        window.sidebar.list.setCurrentIndex(rows.index(hits[2], 0))
        await shoot("search", window)
        window.sidebar.filter.clear()
        window.sidebar.usage_wanted.emit()
        await asyncio.sleep(SETTLE_S)
        await shoot("usage", window)

    async def warden(self) -> None:
        window = self.shell.warden
        lead, runaway = self.session("platform"), self.session("billing")
        await self.service.warden.set_auto_continue(runaway.name, True)
        for page, height in (
            ("Host", 520),
            ("Audit", 460),
            ("Supervisor", 640),
            ("LAN", 340),
            ("Internet", 340),
        ):
            window.resize(SCREEN["width"], height)
            window.show_page(page)
            await shoot_alone(f"warden-{page.lower()}", window)
        await shoot_alone("message", Composer(self.service, [runaway], window))
        sender = Sender(lead.name, session_id=lead.session_id)
        stopping = asyncio.create_task(
            self.service.actions.cancel(sender, [runaway], "Its context keeps growing")
        )
        await asyncio.sleep(SETTLE_S)
        [countdown] = (w for w in self.app.topLevelWidgets() if isinstance(w, CountdownWindow))
        await shoot("countdown", countdown)
        countdown.reject()
        await stopping

    async def set_up(self) -> None:
        self.service.dismiss()
        self.service.set_setting("alarm.style", "full_screen")
        self.service.set_setting("alarm.sound", True)
        settings = self.shell.settings
        await shoot_alone("settings", settings)
        settings.resize(settings.width(), 340)
        settings.tabs.setCurrentIndex(list(settings.forms).index("Remotes"))
        await shoot_alone("remotes", settings)
        self.shell.checks.show()
        await until(self.shell.checks.found.text)
        await shoot_alone("checks", self.shell.checks)
        self.service.set_setting("answers.enabled", False)  # As a newcomer finds it
        await shoot_alone("welcome", self.shell.welcome)


async def tour(app: QApplication, places: Places) -> None:
    async with running(places) as service:
        for key, value in (("sound", False), ("style", "banner")):
            service.set_setting(f"alarm.{key}", value)
        with closing(Shell(service)) as shell:
            service.has_tray = True
            shell.sessions.resize(SCREEN["width"], SCREEN["height"])
            shell.sessions.show()
            await until(lambda: len(service.snapshot.alarm) > 1)
            theme.apply(app, dark=True)
            pictures = Tour(app, service, shell)
            await pictures.alarms()
            await pictures.sessions()
            await pictures.warden()
            await pictures.set_up()


def use_empty_home(folder: str) -> None:
    """Or Settings would offer your own SSH hosts and containers, and the checks name your files."""
    for name in [name for name in os.environ if name.startswith(("XDG_", "DBUS_"))]:
        del os.environ[name]
    os.environ |= dict.fromkeys(("HOME", "USERPROFILE"), folder)
    os.environ |= dict.fromkeys(("DOCKER_HOST", "CONTAINER_HOST"), f"unix://{folder}/none")
    Path(folder, ".ssh").mkdir()
    Path(folder, ".ssh", "config").write_text("Host build-server gpu-box\n")


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        use_empty_home(scratch)
        screens = Path(scratch, "screens.json")
        scaled = {key: round(SCREEN[key] * SCALE) for key in ("width", "height", "logicalDpi")}
        screens.write_text(json.dumps({"screens": [SCREEN | scaled]}))
        with staged() as places:
            app = QApplication(["screenshots", "-platform", f"offscreen:configfile={screens}"])
            app.setFont(QFont(["Inter", app.font().family()], 9))
            theme.follow_system(app)
            shoot_tray_icons()
            with asyncio.Runner(loop_factory=lambda: EventLoop(app)) as runner:
                runner.run(tour(app, places))


if __name__ == "__main__":
    main()
