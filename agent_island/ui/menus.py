"""The app's menu, which the tray and the Sessions window share, and a session's own menu."""

import time
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from unicodedata import east_asian_width

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from agent_island.clients.registry import resume_line
from agent_island.core import wording
from agent_island.core.previews import MAX_PREVIEW_CHARS, one_line, shorten
from agent_island.core.queue import open_sessions
from agent_island.core.ring_rules import muted_as
from agent_island.core.session import Session, Tier
from agent_island.ui import words
from agent_island.ui.intents import Intents
from agent_island.ui.marks import Mark, StateMark, mark_icon, mark_of
from agent_island.ui.theme import GRID
from agent_island.ui.widgets import button, copy, literal, row, tooltip

MAX_MENU_SESSIONS = 12
MAX_ROW_CELLS = 84  # A Chinese letter takes two
SNOOZES_S = (600, 1_800, 3_600, 4 * 3_600, 12 * 3_600)
NEW = "New"
WARNING_SIGN = "\u26a0"


def add(menu: QMenu, text: str, on_trigger: Callable[[], object], keys: str = "") -> QAction:
    action = menu.addAction(literal(text))
    action.setShortcut(QKeySequence(keys))
    action.setShortcutVisibleInContextMenu(True)
    action.setMenuRole(QAction.MenuRole.NoRole)
    action.triggered.connect(lambda: on_trigger())  # noqa: PLW0108 - Qt would pass `checked`
    return action


def empty(menu: QMenu) -> None:
    menu.clear()
    for submenu in menu.findChildren(QMenu):
        submenu.deleteLater()


class _KeyedMenu(QMenu):
    """An entry's key works while the menu is open."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        pressed = QKeySequence(event.text() if event.text().isdigit() else event.keyCombination())
        keyed = (action for action in self.findChildren(QAction) if action.shortcut() == pressed)
        if action := next(keyed, None):
            self.close()
            action.trigger()
        else:
            super().keyPressEvent(event)


def pop_up(under: QWidget, fill: Callable[[QMenu], None]) -> None:
    menu = _KeyedMenu(under)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill(menu)
    menu.popup(under.mapToGlobal(under.rect().bottomLeft()))


def menu_button(name: str, fill: Callable[[QMenu], None]) -> QPushButton:
    made: QPushButton = button("", lambda: pop_up(made, fill), "flat")
    made.setLayout(row(StateMark(Mark.MORE, "")))
    made.setFixedSize(8 * GRID, 7 * GRID)
    made.setAccessibleName(name)
    made.setToolTip(name)
    return made


def add_sessions(menu: QMenu, intents: Intents) -> None:
    snapshot, now = intents.snapshot, time.time()
    for problem in snapshot.problems:
        text = _fitted([words.sentence(one_line(problem))])
        add(menu, text, intents.sessions_wanted.emit).setIcon(mark_icon(Mark.WARNING))
    menu.addSeparator()
    sessions = open_sessions(snapshot, now)
    unseen = {session.session_id for session in snapshot.unseen}
    for session in sessions[:MAX_MENU_SESSIONS]:
        entry = _entry(session, now, is_new=session.session_id in unseen)
        is_run = session.tier is Tier.AUTOMATION  # It has no window to go to
        show = intents.session_wanted.emit if is_run else intents.open
        action = add(menu, entry, partial(show, session.session_id))
        action.setIcon(mark_icon(mark_of(session)))
        action.setIconVisibleInMenu(True)
        action.setToolTip(tooltip(words.warnings(session) or session.name))
    if left_out := sessions[MAX_MENU_SESSIONS:]:
        sign = f" {WARNING_SIGN}" if any(session.warnings for session in left_out) else ""
        add(menu, f"{len(left_out)} more…{sign}", intents.sessions_wanted.emit)
    if not sessions:
        nothing = "No session is open" if snapshot.ready else "Looking…"
        menu.addAction(nothing).setEnabled(False)
    menu.addSeparator()


def add_commands(menu: QMenu, intents: Intents) -> None:
    snapshot, service = intents.snapshot, intents.service
    if snapshot.queue:
        add(menu, f"Show the queue of {len(snapshot.queue)}", intents.queue_wanted.emit)
    if snapshot.unseen:
        add(menu, f"Dismiss {len(snapshot.unseen)} new", service.dismiss)
    if quiet := words.quiet_hours(snapshot.settings, service.clock.minute_of_day()):
        add(menu, f"{quiet}…", intents.settings_wanted.emit)
    snooze = menu.addMenu("Snooze")
    for seconds in SNOOZES_S:
        add(snooze, wording.duration(seconds), partial(service.snooze, seconds))
    if snapshot.snoozed_until is not None:
        snooze.setTitle(words.snoozed(snapshot.snoozed_until, time.time()))
        add(menu, "End snooze", partial(service.snooze, None))
    add(menu, "Test alarm", intents.test_alarm_wanted.emit)
    menu.addSeparator()
    on = snapshot.settings.lan_discovery
    discovery = add(menu, "LAN discovery", partial(intents.change, "network.lan_discovery", not on))
    discovery.setCheckable(True)
    discovery.setChecked(on)
    add(menu, "Warden", intents.warden_wanted.emit)
    add(menu, "Settings…", intents.settings_wanted.emit)
    add(menu, "Check set-up…", intents.checks_wanted.emit)
    menu.addSeparator()
    add(menu, "Quit", intents.quit)


def add_session_commands(
    menu: QMenu, intents: Intents, session: Session, mute_keys: str = ""
) -> None:
    add(menu, "Copy name", partial(copy, session.name))
    add(
        menu,
        "Copy command to open it" if session.machine else "Copy resume command",
        partial(copy, resume_line(session)),
    )
    menu.addSeparator()
    settings = intents.snapshot.settings
    for what, key, item in (
        ("this session", "alarm.muted_sessions", session.session_id),
        ("this folder", "alarm.muted_folders", session.cwd),
        (
            "this remote" if session.remote else "this peer",
            "alarm.muted_peers",
            session.machine and session.machine.name,
        ),
    ):
        if item:
            muted = item in settings.get(key)
            keys = mute_keys if item == session.session_id and not muted else ""
            change = intents.exclude if muted else intents.include
            action = add(menu, f"Mute {what}", partial(change, key, item), keys)
            action.setCheckable(True)
            action.setChecked(muted)
    if muted_as(session, settings):
        add(menu, "All that is muted…", intents.settings_wanted.emit)


def _entry(session: Session, now: float, *, is_new: bool) -> str:
    state = words.blocker(session, now) or wording.state_text(session)
    place = words.place(session)
    parts = dict.fromkeys((words.title(session), place, state, words.progress(session)))
    text = _fitted([*([NEW] if is_new else []), *filter(None, parts)], place)
    return f"{text} {WARNING_SIGN}" if session.warnings else text


def _fitted(parts: list[str], place: str | None = None) -> str:
    """One row. Short parts stay whole, and the long ones share the room that is left.

    The place gets half a share, and keeps its end, where worktrees and machines differ.
    """
    room = MAX_ROW_CELLS - len(" · ") * (len(parts) - 1)
    shown = [shorten(part, MAX_PREVIEW_CHARS) for part in parts]
    shares = {at: 1 if part == place else 2 for at, part in enumerate(parts)}
    for at in sorted(shares, key=lambda at: _cells(shown[at]) / shares[at]):
        text, own_room = shown[at], room * shares[at] // sum(shares.values())
        if _cells(text) > own_room:
            for_end = own_room // 2 if parts[at] == place else 0
            end = _start_of(parts[at][::-1], for_end)[::-1]
            shown[at] = f"{_start_of(text, own_room - for_end - 1).rstrip()}…{end}"
        room -= _cells(shown[at])
        del shares[at]
    return wording.dotted(*shown)


def _cells(text: str) -> int:
    """Its width, roughly. To measure it would load the fonts, 4 MiB, before any window opens."""
    return sum(2 if east_asian_width(letter) in ("W", "F") else 1 for letter in text)


def _start_of(text: str, cells: int) -> str:
    return text[: bisect_right(list(accumulate(map(_cells, text[:cells]))), cells)]
