"""The banner for a runaway or a quota. It is never full screen."""

import asyncio
from collections.abc import Sequence

from PySide6.QtGui import QScreen

from agent_island.clients.registry import name_of, obstacle
from agent_island.core import wording
from agent_island.core.actions import Action
from agent_island.core.runaways import Excess
from agent_island.core.session import Tier
from agent_island.ui import words
from agent_island.ui.alarm.corner import CornerWindow
from agent_island.ui.intents import Intents
from agent_island.ui.marks import Mark, StateMark
from agent_island.ui.notice import Notice
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import STRETCH, Label, button, column, row

STOPPING = "Stopping…"


class WarningBanner(CornerWindow):
    """It shows one session, or one quota, until the person has answered for that."""

    def __init__(self, screen: QScreen, intents: Intents) -> None:
        super().__init__(screen, self._dismiss, "Agent Island warning")
        self._intents, self._service = intents, intents.service
        self._shown: Sequence[Excess] = ()
        self._at_left = False
        self._stopping: asyncio.Task[None] | None = None
        self.heading = Label("", Type.STRONG, Tone.WARNING, whole=True)
        self._where, self.title = Label(kind=Type.SMALL, tone=Tone.DIM), Label(kind=Type.LARGE)
        self.text, self.note = Label(wrap=True), Label("", Type.SMALL, Tone.DIM, wrap=True)
        self._more = Label("", Type.SMALL, Tone.DIM)
        self.stop = button("", self._on_stop, "primary", "small")
        opens = button("Open", self._open, "quiet", "small")
        dismiss = button("Dismiss", self._dismiss, "quiet", "small")
        top = row(StateMark(Mark.WARNING, "Warning"), self.heading, STRETCH, self._where)
        buttons = row(self.stop, opens, self._more, STRETCH, dismiss)
        self.fill(column(top, 1, self.title, self.text, self.note, 2, buttons, gap=1, margin=4))

    def show_notices(self, notices: Sequence[Excess], *, at_left: bool) -> None:
        if at_left != self._at_left:  # It may land under the pointer
            self._at_left = at_left
            self.ignore_input_briefly()
        about = dict.fromkeys(notice.subject[0] for notice in notices)
        before = self._shown[0].subject[0] if self._shown else None
        key = before if before in about else next(reversed(about))
        self._shown = [notice for notice in notices if notice.subject[0] == key]
        if key != before:
            self._stopping = None
            self.ignore_input_briefly()
        self._more.setText(f"and {len(about) - 1} more" if len(about) > 1 else "")
        self._draw()

    def _draw(self) -> None:
        first = self._shown[0]
        session, is_stopping = first.session, bool(self._stopping and not self._stopping.done())
        cause = session and obstacle(session, Action.CANCEL)
        self.heading.setText("Running away" if session else "Quota nearly used")
        self._where.setText(
            wording.dotted(words.place(session), name_of(session.client)) if session else ""
        )
        self.title.setText(words.title(session) if session else first.name)
        self.text.setText("\n".join(notice.text for notice in self._shown))
        self.note.setText(STOPPING if is_stopping else words.sentence(str(cause)) if cause else "")
        self.note.setVisible(bool(self.note.text()))
        self.stop.setText("Stop" if session else f"Stop all of {name_of(first.client or '')}")
        self.stop.setEnabled(not (cause or is_stopping))
        self.setAccessibleName(f"{self.heading.text()}: {self.title.text()}")
        self.settle(Tone.WARNING, at_top=False, at_left=self._at_left)

    def _on_stop(self) -> None:
        service, shown = self._service, self._shown

        async def stop() -> None:
            outcomes = await service.stop_runaway(shown[0])
            if failures := [one.message for one in outcomes if not one.done]:
                Notice("It was not stopped", "\n".join(failures)).present()
            service.answer_notices(notice.subject for notice in shown)

        self._stopping = start(stop())
        self._draw()

    def _open(self) -> None:
        """A session with no window of its own here is shown in ours."""
        session = self._shown[0].session
        if session and session.tier is Tier.INTERACTIVE and not session.peer:
            self._intents.open(session.session_id)
        else:
            self._intents.session_wanted.emit(session.session_id if session else "")
        self._dismiss()

    def _dismiss(self) -> None:
        self._service.answer_notices(notice.subject for notice in self._shown)
