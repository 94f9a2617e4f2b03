"""What the person can do with an alarm, in whichever window it shows."""

from collections.abc import Callable
from functools import partial
from itertools import count

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from agent_island.clients.registry import resume_line
from agent_island.core.wording import duration
from agent_island.ui import menus
from agent_island.ui.alarm.selection import Selection
from agent_island.ui.intents import Intents
from agent_island.ui.keys import Key
from agent_island.ui.widgets import copy

SNOOZES_S = (600, 1_800, 3_600, 4 * 3_600)


class Commands(QObject):
    """Each signal asks the presenter to act on the whole alarm. The methods act on one session."""

    opened = Signal(str)
    snoozed = Signal(int)
    dismissed = Signal()
    done_with = Signal()  # The last session in the queue was dealt with
    queue_wanted = Signal()

    def __init__(self, intents: Intents, selection: Selection, parent: QObject) -> None:
        super().__init__(parent)
        self.selection, self._intents, self.outbox = selection, intents, intents.outbox

    def open(self) -> None:
        """A peer's session cannot be opened here, so its command is copied."""
        if (lead := self.selection.lead) is None:
            self.dismissed.emit()
        elif lead.peer:
            copy(resume_line(lead))
        else:
            self.opened.emit(lead.session_id)

    def dismiss_one(self) -> None:
        self._for_lead(self._intents.service.dismiss_one)

    def mute_one(self) -> None:
        self._for_lead(partial(self._intents.include, "alarm.muted_sessions"))

    def fill_snoozes(self, menu: QMenu) -> None:
        snooze_one = self._intents.service.snooze_one
        digits = map(str, count(1))
        for seconds in SNOOZES_S:
            act = partial(self.snoozed.emit, seconds)
            menus.add(menu, f"All for {duration(seconds)}", act, next(digits))
        menu.addSeparator()
        for seconds in SNOOZES_S:
            act = partial(self._for_lead, partial(snooze_one, seconds=seconds))
            menus.add(menu, f"This session for {duration(seconds)}", act, next(digits))

    def fill_more(self, menu: QMenu) -> None:
        selection = self.selection
        menus.add(menu, "Why?", selection.toggle_why, Key.WHY.value)
        menus.add(menu, "Dismiss this session", self.dismiss_one, Key.DISMISS_ONE.value)
        if selection.lead and not selection.is_test:
            menu.addSeparator()
            menus.add_session_commands(menu, self._intents, selection.lead, Key.MUTE.value)

    def _for_lead(self, act: Callable[[str], object]) -> None:
        """Act on the session that is shown. The card then shows the next one, or closes."""
        selection = self.selection
        if (lead := selection.lead) is None or selection.is_test:
            self.dismissed.emit()
            return
        is_alone = len(selection.snapshot.queue) == 1
        selection.touched = not is_alone
        act(lead.session_id)
        if is_alone:
            self.done_with.emit()
        elif selection.lead and selection.lead.session_id == lead.session_id:
            selection.step(1)
