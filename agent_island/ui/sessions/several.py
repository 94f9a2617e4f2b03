"""The right of the Sessions window, while several sessions are selected."""

from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from agent_island.core import wording
from agent_island.core.session import Session
from agent_island.ui.intents import Intents
from agent_island.ui.theme import Tone, Type
from agent_island.ui.warden.fleet import FleetButtons
from agent_island.ui.widgets import STRETCH, Label, button, column, row

MUTED = "alarm.muted_sessions"


class SeveralSessions(QWidget):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self._intents = intents
        self._sessions: Sequence[Session] = ()
        self.title, self._states = Label(kind=Type.TITLE), Label(tone=Tone.DIM, wrap=True)
        for label in (self.title, self._states):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._mute = button("Mute", self._toggle_mute)
        self._fleet = FleetButtons(intents.service)
        buttons = row(STRETCH, self._fleet, self._mute, STRETCH)
        self.setLayout(column(STRETCH, self.title, self._states, 3, buttons, STRETCH, margin=6))

    def show_sessions(self, sessions: Sequence[Session]) -> None:
        self._sessions = sessions
        self._fleet.show_sessions(sessions)
        states = Counter(map(wording.state_text, sessions))
        self.title.setText(f"{len(sessions)} sessions")
        self._states.setText(wording.dotted(*(f"{word}: {n}" for word, n in states.items())))
        self._mute.setText("Unmute" if self._all_muted() else "Mute")

    def _ids(self) -> list[str]:
        return [session.session_id for session in self._sessions]

    def _all_muted(self) -> bool:
        return set(self._ids()) <= set(self._intents.snapshot.settings.muted_sessions)

    def _toggle_mute(self) -> None:
        change = self._intents.exclude if self._all_muted() else self._intents.include
        change(MUTED, *self._ids(), parent=self)
