"""The Warden's window. Each tab is built when it is first shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QHideEvent, QIcon, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from agent_island.service.service import Service
from agent_island.store.resources import resource
from agent_island.ui import words
from agent_island.ui.intents import Intents
from agent_island.ui.marks import Mark, StateMark
from agent_island.ui.theme import GRID
from agent_island.ui.warden.audit_tab import AuditTab
from agent_island.ui.warden.host_tab import HostTab
from agent_island.ui.warden.internet_tab import InternetTab
from agent_island.ui.warden.lan_tab import LanTab
from agent_island.ui.warden.supervisor_tab import SupervisorTab
from agent_island.ui.widgets import Label, column, panel, row
from agent_island.ui.window import AppWindow
from agent_island.ui.zoom import Zoom, saved_percent

TABS: dict[str, Callable[[Service], QWidget]] = {
    "Host": HostTab,
    "LAN": LanTab,
    "Internet": InternetTab,
    "Audit": AuditTab,
    "Supervisor": SupervisorTab,
}
NAMES = list(TABS)
NARROW_WIDTH = 125 * GRID  # At the usual size of text
# Qt leaves room for a tab's text even where there is none.
CENTRED_ICONS = f"QTabBar::tab {{ padding-left: {2 * GRID}px; padding-right: -{2 * GRID}px; }}"
MAX_PROBLEMS = 2
TAB, ZOOM, GEOMETRY = "warden.tab", "warden.zoom", "warden.geometry"


class WardenWindow(AppWindow):
    def __init__(self, intents: Intents) -> None:
        super().__init__(intents, "Warden")
        self._service, saved = intents.service, intents.service.remembered
        self.pages: dict[str, QWidget] = {}
        self.tabs = QTabWidget()
        self.tabs.setProperty("role", "pages")
        self.tabs.tabBar().setAccessibleName("Sections of the Warden")
        for place, name in enumerate(NAMES):
            self.tabs.addTab(QWidget(), name)
            self.tabs.tabBar().setAccessibleTabName(place, name)
            self.bind(f"Ctrl+{place + 1}", partial(self.tabs.setCurrentIndex, place))
        self.problems = Label(wrap=True)
        trouble = row(StateMark(Mark.WARNING, "Problem"), self.problems, margin=(6, 2))
        self._trouble = panel("strip", trouble)
        self.setLayout(column(self._trouble, self.tabs, gap=0))

        self.zoom = Zoom(self, saved_percent(saved(ZOOM)))
        self.zoom.apply(self)
        self.zoom.changed.connect(self._label_tabs)
        for keys, steps in (("Ctrl+=", 1), ("Ctrl++", 1), ("Ctrl+-", -1)):
            self.bind(keys, partial(self.zoom.step, steps))
        self.bind("Ctrl+0", self.zoom.reset)
        if not self.restoreGeometry(self.remembered_state(GEOMETRY)):
            self.resize_to_fit(245 * GRID, 140 * GRID)
        self.tabs.setCurrentIndex(NAMES.index(name) if (name := saved(TAB) or "") in TABS else 0)
        self.tabs.currentChanged.connect(self._show_tab)
        self._show_tab(self.tabs.currentIndex())

    def refresh(self) -> None:
        problems = self.intents.snapshot.problems[:MAX_PROBLEMS]
        self.problems.setText(words.problems(problems))
        self._trouble.setVisible(bool(problems))

    def show_page(self, name: str) -> None:
        self.tabs.setCurrentIndex(NAMES.index(name))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.windowHandle().installEventFilter(self.zoom)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._service.remember(ZOOM, str(self.zoom.percent))
        self.remember_state(GEOMETRY, self.saveGeometry())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._label_tabs()

    def _show_tab(self, place: int) -> None:
        name = NAMES[place]
        if name not in self.pages and (holder := self.tabs.widget(place)):
            self.pages[name] = TABS[name](self._service)
            self.zoom.apply(self.pages[name])
            holder.setLayout(column(self.pages[name]))
        self.setWindowTitle(f"Warden \u2013 {name}")
        self._service.remember(TAB, name)

    def _label_tabs(self) -> None:
        narrow = self.width() < NARROW_WIDTH * self.zoom.percent / 100
        if narrow == (not self.tabs.tabText(0)):
            return
        self.tabs.tabBar().setStyleSheet(CENTRED_ICONS if narrow else "")
        for place, name in enumerate(NAMES):
            icon = QIcon(str(resource(f"tab-{name.lower()}.svg"))) if narrow else QIcon()
            self.tabs.setTabText(place, "" if narrow else name)
            self.tabs.setTabIcon(place, icon)
            self.tabs.setTabToolTip(place, name if narrow else "")
