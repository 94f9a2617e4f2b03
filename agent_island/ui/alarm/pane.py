"""The card's main part: one session, what it asks, and the buttons."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractSlider, QWidget

from agent_island.clients.registry import name_of, resume_line
from agent_island.core import wording
from agent_island.core.previews import preview
from agent_island.core.queue import reason_of
from agent_island.core.session import Reason, Session
from agent_island.ui import menus, words
from agent_island.ui.alarm.commands import Commands
from agent_island.ui.keys import Key, KeyButton
from agent_island.ui.marks import REASON_MARKS
from agent_island.ui.theme import GRID, Tone, Type
from agent_island.ui.waits.panel import WaitPanel
from agent_island.ui.why import WhyPanel
from agent_island.ui.widgets import STRETCH, Label, chip, column, line, row

EMPTY = "Nothing waits for you", "Requests, errors and finished turns line up here as they come."
MARGINS = 7, 6
MAX_WARNINGS = 2
EARLIER = "\u2191 Page Up for what comes before"


class Pane(QWidget):
    wants_room = Signal()

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._selection = commands, commands.selection
        self._client, self._place = chip(), Label(kind=Type.STRONG, whole=True)
        self._branch = Label(kind=Type.SMALL, tone=Tone.DIM)
        self._time = Label(kind=Type.SMALL, tone=Tone.DIM, whole=True)
        self.heading, self.title = Label(kind=Type.HEADLINE), Label(kind=Type.TITLE)
        self._prompt, self._earlier = Label(tone=Tone.DIM), Label("", Type.SMALL, Tone.DIM)
        self.warning = Label(tone=Tone.WARNING, wrap=True)
        self.wait, self.why = WaitPanel(self._selection.briefing, commands.outbox), WhyPanel()
        self.open = KeyButton("", Key.OPEN, commands.open, "primary")
        snooze = KeyButton(
            "Snooze", Key.SNOOZE, lambda: menus.pop_up(snooze, commands.fill_snoozes)
        )
        more = KeyButton("\u22ef", Key.MORE, lambda: menus.pop_up(more, commands.fill_more), "flat")
        more.setAccessibleName("More")
        self._dismiss_one = KeyButton("Dismiss this", Key.DISMISS_ONE, commands.dismiss_one)
        self._dismiss = KeyButton("", Key.DISMISS, commands.dismissed.emit)
        self._for_a_session = self.open, snooze, more

        origin = row(self._client, self._place, self._branch, self._time)
        origin.setStretchFactor(self._branch, 1)
        buttons = row(self.open, snooze, STRETCH, more, self._dismiss_one, self._dismiss)
        head = column(
            origin, 1, self.heading, self.title, self._prompt, self.warning, self._earlier, gap=1
        )
        foot = column(self.why, 1, line(), 1, buttons)
        parts = column(head, self.wait, foot, gap=1, margin=MARGINS)
        parts.setStretchFactor(self.wait, 1)
        self.setLayout(parts)
        self.wait.wants_room.connect(self.wants_room)
        self.wait.bar.used.connect(self._selection.touch)
        self.wait.content.verticalScrollBar().valueChanged.connect(self._show_earlier)

    def press(self, key: Key) -> None:
        keyed = {button.key: button for button in self.findChildren(KeyButton)}
        if key is Key.MUTE:
            self._commands.mute_one()
        elif key is Key.WHY:
            self._selection.toggle_why()
        elif key is Key.DISMISS_ONE or keyed[key].isVisible():  # It works while hidden too
            keyed[key].click()

    def scroll_pages(self, pages: int) -> None:
        actions = QAbstractSlider.SliderAction
        action = actions.SliderPageStepAdd if pages > 0 else actions.SliderPageStepSub
        self.wait.view.verticalScrollBar().triggerAction(action)

    def wanted_height(self, width: int) -> int:
        layout = self.layout()
        assert layout
        self.wait.view.updateGeometry()
        return max(layout.heightForWidth(width), 0) or layout.sizeHint().height()

    def buttons_width(self, *, with_all: bool) -> int:
        """`with_all` includes Dismiss this, which is otherwise only in the menu."""
        shown = [*self._for_a_session, self._dismiss]
        shown += [self._dismiss_one] if with_all else []
        return sum(one.sizeHint().width() + 2 * GRID for one in shown) + 2 * MARGINS[0] * GRID

    def fit(self, width: int) -> None:
        has_several = len(self._selection.snapshot.queue) > 1
        self._dismiss_one.setVisible(has_several and width >= self.buttons_width(with_all=True))

    def refresh(self, now: float) -> None:
        selection = self._selection
        lead = selection.lead
        has_several = len(selection.snapshot.queue) > 1
        for widget in (self._client, *self._for_a_session):
            widget.setVisible(lead is not None)
        self._dismiss.setText("Dismiss all" if has_several else "Dismiss" if lead else "Close")
        self.wait.refresh(_notes(lead) if lead else ())
        self.why.setVisible(bool(lead and selection.shows_why))
        if lead:
            self._show_session(lead, now)
        else:
            for label in (self._place, self._branch, self._time, self.title):
                label.clear()
            self.heading.setText(EMPTY[0])
            self._prompt.setText(EMPTY[1])
        self.heading.set_tone(REASON_MARKS[reason_of(lead)].tone if lead else Tone.TEXT)
        warnings = lead.warnings[:MAX_WARNINGS] if lead else ()
        self.warning.setText("\n".join(f"{menus.WARNING_SIGN} {one.text}" for one in warnings))
        for label in (self._prompt, self.title, self.warning):
            label.setVisible(bool(label.text()))
        self._show_earlier()

    def _show_session(self, session: Session, now: float) -> None:
        sessions = self._selection.snapshot.sessions
        self._client.setText(name_of(session.client))
        self._place.setText(words.place(session))
        self._branch.setText(wording.dotted(words.subagent(session, sessions), session.branch))
        self._time.setText(_times(session, now))
        self.heading.setText(wording.REASONS[reason_of(session)])
        self.title.setText(words.title(session))
        prompt = preview(session.wait and session.wait.prompt)
        self._prompt.setText(f"You asked: {prompt}" if prompt and prompt != session.title else "")
        self.open.setText("Copy command" if session.peer else "Open session")
        if self._selection.shows_why:
            self.why.explain(self._selection.why(session))

    def _show_earlier(self) -> None:
        """It keeps its line, so that the text does not jump as it comes and goes."""
        self._earlier.setText(EARLIER if self.wait.content.verticalScrollBar().value() else "")
        self._earlier.setVisible(self._selection.briefing.brief().is_read_from_end)


def _times(session: Session, now: float) -> str:
    age, wait = words.age(session, now), session.wait
    if wait is None or wait.reason is Reason.NEEDS_INPUT:
        return f"waiting {age}"
    worked = None if wait.took_s is None else f"worked {wording.duration(wait.took_s)}"
    return wording.dotted(worked, f"{age} ago")


def _notes(session: Session) -> list[str]:
    notes = [f"{text}." for text in words.running_on(session)]
    if session.peer:
        notes.append(f"To open it, run this on {session.peer}: {resume_line(session)}")
    return notes
