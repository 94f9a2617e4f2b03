"""The alarm as a banner."""

from PySide6.QtGui import (
    QScreen,
)

from agent_island.clients.registry import name_of, resume_line
from agent_island.core import wording
from agent_island.core.queue import reason_of
from agent_island.core.session import Session
from agent_island.ui import words
from agent_island.ui.alarm.commands import SNOOZES_S, Commands
from agent_island.ui.alarm.corner import CornerWindow
from agent_island.ui.marks import REASON_MARKS, Mark, StateMark
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import STRETCH, Label, button, column, row


class Banner(CornerWindow):
    def __init__(self, screen: QScreen, commands: Commands) -> None:
        super().__init__(screen, commands.dismissed.emit, "Agent Island banner")
        self.commands = commands
        self._mark = StateMark(Mark.DONE, "")
        self.heading = Label(kind=Type.STRONG, whole=True)
        self._where = Label(kind=Type.SMALL, tone=Tone.DIM)
        self.title, self._text = Label(kind=Type.LARGE), Label(tone=Tone.DIM)
        self._note = Label(kind=Type.SMALL, tone=Tone.DIM)
        self._open = button("", commands.open, "primary", "small")
        self._all = button("", commands.queue_wanted.emit, "quiet", "small")
        snooze = f"Snooze {wording.duration(SNOOZES_S[0])}"
        buttons = row(
            self._open,
            self._all,
            button(snooze, lambda: commands.snoozed.emit(SNOOZES_S[0]), "quiet", "small"),
            STRETCH,
            button("Dismiss", commands.dismissed.emit, "quiet", "small"),
        )
        top = row(self._mark, self.heading, STRETCH, self._where)
        self.fill(column(top, 1, self.title, self._text, self._note, 2, buttons, gap=1, margin=4))

    def refresh(self, now: float) -> None:
        selection = self.commands.selection
        if selection.lead:
            self._show_session(selection.lead, now)
        count = len(selection.snapshot.queue)
        self._all.setText(f"Show all {count}" if count > 1 else "Show")
        self.settle(self._mark.mark.tone, at_top=True)

    def _show_session(self, session: Session, now: float) -> None:
        reason, sessions = reason_of(session), self.commands.selection.snapshot.sessions
        self._mark.set_mark(REASON_MARKS[reason], wording.REASONS[reason])
        self.heading.setText(wording.REASONS[reason])
        self.heading.set_tone(self._mark.mark.tone)
        self._where.setText(wording.dotted(words.place(session), name_of(session.client)))
        self.title.setText(words.title(session))
        self._text.setText(words.waited_for(session, now) or "")
        elsewhere = session.peer and f"On {session.peer}: {resume_line(session)}"
        self._note.setText(wording.dotted(words.asides(session, sessions), elsewhere))
        for label in (self._text, self._note):
            label.setVisible(bool(label.text()))
        self._open.setText("Copy command" if session.peer else "Open session")
        self.setAccessibleName(f"{self.heading.text()}: {self.title.text()}")
