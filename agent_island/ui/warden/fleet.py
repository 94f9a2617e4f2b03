"""Messaging or stopping the selected sessions."""

import asyncio
from collections.abc import Sequence

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPlainTextEdit, QWidget
from shiboken6 import isValid

from agent_island.clients.registry import CLIENTS
from agent_island.core import wording
from agent_island.core.errors import IslandError
from agent_island.core.session import Session, Tier
from agent_island.service.service import Service
from agent_island.ui.notice import Notice
from agent_island.ui.tasks import start
from agent_island.ui.theme import GRID, Tone
from agent_island.ui.widgets import Label, Role, button, restyle, row
from agent_island.ui.words import sentence
from agent_island.warden.audit import Result
from agent_island.warden.post import checked

MAX_LISTED = 8
STOPPING = "Its subagents and workflows stop too. The session stays open."


def first_few(items: Sequence[str], joint: str = ", ") -> str:
    more = [f"and {len(items) - MAX_LISTED} more"] if len(items) > MAX_LISTED else []
    return joint.join([*items[:MAX_LISTED], *more])


class FleetButtons(QWidget):
    def __init__(self, service: Service, *, for_one: bool = False) -> None:
        """For one session they are smaller, and show only while they can be used."""
        super().__init__()
        self._service, self._for_one = service, for_one
        self._sessions: Sequence[Session] = ()
        role: Role = "flat" if for_one else "plain"
        self._message = button("Message…", self._compose, role)
        self._stop = button("Stop…" if for_one else "Stop turns…", self._confirm, role)
        self.setLayout(row(self._message, self._stop, gap=1 if for_one else 2))

    def show_sessions(self, sessions: Sequence[Session]) -> None:
        self._sessions = sessions
        self._message.setEnabled(bool(sessions))
        self._stop.setEnabled(any(one.has_work for one in sessions))
        if self._for_one:
            agents = [one for one in sessions if one.tier is Tier.INTERACTIVE]
            self._message.setVisible(bool(agents))
            self._stop.setVisible(
                any(one.has_work and one.tier is not Tier.SUBAGENT for one in sessions)
            )

    def _compose(self) -> None:
        Composer(self._service, self._sessions, self).present()

    def _confirm(self) -> None:
        running = [one for one in self._sessions if one.has_work]
        names = first_few([wording.dotted(one.name, one.title) for one in running], "\n")
        title = f"Stop {wording.counted(len(running), 'turn')}?"
        question = Notice(title, STOPPING, parent=self)
        question.body.addWidget(Label(names, tone=Tone.DIM, wrap=True))
        question.offer("Stop", lambda: start(self._stop_turns(running), self))
        question.present()

    async def _stop_turns(self, asked: Sequence[Session]) -> None:
        known = self._service.snapshot.sessions
        entries = await self._service.stop_turns([known.get(one.session_id, one) for one in asked])
        names: dict[str, list[str]] = {}  # By reason
        for entry in (entry for entry in entries if entry.status == Result.FAILED):
            name = entry.recipient or wording.UNKNOWN
            reason = (entry.reason or "").removeprefix(f"Cannot stop {name}: ")
            names.setdefault(reason, []).append(name)
        if names:
            title = f"{wording.counted(sum(map(len, names.values())), 'turn')} could not be stopped"
            lines = [f"{first_few(failed)}: {reason}" for reason, failed in names.items()]
            Notice(title, first_few(lines, "\n"), parent=self).present()


class Composer(Notice):
    """It says what became of the message, and keeps the text while somebody has not got it."""

    def __init__(self, service: Service, sessions: Sequence[Session], parent: QWidget) -> None:
        super().__init__("Send a message", "", parent=parent)
        self._service = service
        self.text = QPlainTextEdit(placeholderText="It arrives under your name.")
        self.text.setAccessibleName("Message")
        self.text.setTabChangesFocus(True)
        self.text.setFixedHeight(30 * GRID)
        self.result_line = Label(wrap=True)
        notes = (CLIENTS[one.client].message_note for one in sessions if one.client in CLIENTS)
        self.result_line.setText(" ".join(map(sentence, sorted(set(filter(None, notes))))))
        self.result_line.set_tone(Tone.DIM)
        self.body.addWidget(self.text)
        self.body.addWidget(self.result_line)
        self.result_line.setVisible(bool(self.result_line.text()))
        self._send = button("Send", lambda: start(self._send_all(), self, self._fail), "primary")
        restyle(self._close, "role", "quiet")
        self.buttons.addWidget(self._send)
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(self._send.click)
        self._address(sessions)
        self.text.setFocus()

    def _address(self, sessions: Sequence[Session]) -> None:
        self._sessions = sessions
        self.message.setText(f"To {first_few([session.name for session in sessions])}")
        self._send.setEnabled(bool(sessions))

    async def _send_all(self) -> None:
        message, sessions = checked(self.text.toPlainText()), self._sessions
        self._send.setEnabled(False)
        self._tell("Sending…", Tone.DIM)
        results = await asyncio.gather(*(self._send_one(one, message) for one in sessions))
        lines = [line for _, line in sorted(results, key=lambda result: result[0])]
        if not (isValid(self) and self.isVisible()):
            if not all(sent for sent, _ in results):
                Notice("The message did not reach all", first_few(lines, "\n")).present()
        else:
            self._address(
                [one for one, (sent, _) in zip(sessions, results, strict=True) if not sent]
            )
            self._tell(first_few(lines, "\n"), Tone.ERROR if self._sessions else Tone.DIM)
            for part in (self.message, self.text, self._send):
                part.setVisible(bool(self._sessions))
            self.adjustSize()

    async def _send_one(self, session: Session, message: str) -> tuple[bool, str]:
        """Whether it is on its way, and what there is to say."""
        try:
            sent = await self._service.send(session.session_id, message)
        except IslandError as error:
            return False, sentence(str(error))
        if sent.status == Result.DELIVERED:
            return True, f"Delivered to {session.name}."
        return True, sentence(f"{session.name}: {sent.reason}")

    def _fail(self, message: str) -> None:
        self._tell(sentence(message), Tone.ERROR)

    def _tell(self, text: str, tone: Tone) -> None:
        self.result_line.setText(text)
        self.result_line.set_tone(tone)
        self.result_line.show()
        self.adjustSize()
