"""A session's warnings, each with the button that answers it."""

import time

from PySide6.QtWidgets import QFrame, QWidget

from agent_island.core import wording
from agent_island.core.session import Rule, Session, UsageWarning
from agent_island.ui.intents import Intents
from agent_island.ui.marks import Mark, StateMark
from agent_island.ui.notice import report
from agent_island.ui.tasks import start
from agent_island.ui.theme import GRID, MARK_SIZE, Tone, Type
from agent_island.ui.widgets import Label, button, column, copy, restyle, row, tooltip
from agent_island.ui.words import sentence

_BUTTONS = {
    Rule.NO_AUTOCOMPACT_CAP: "Copy command",
    Rule.CONTEXT_TOKENS: "Compact it",
    Rule.SUBAGENTS_PER_HOUR: "Stop it",
    Rule.TOKENS_PER_HOUR: "Stop it",
}
MAX_PAST = 4


class WarningRow(QWidget):
    def __init__(self, intents: Intents, rule: Rule) -> None:
        super().__init__()
        self._service, self._rule = intents.service, rule
        self._session_id = ""
        self._warning: UsageWarning | None = None
        self._busy: set[str] = set()
        self._news: str | None = None
        self.text, self.note = Label(wrap=True), Label(kind=Type.SMALL, tone=Tone.DIM, wrap=True)
        self.button = button(_BUTTONS[rule], self._on_click, scale="small")
        self.note.setContentsMargins(MARK_SIZE + 2 * GRID, GRID // 2, 0, GRID)
        parts = row(StateMark(Mark.WARNING, "Warning"), self.text, self.button)
        parts.setStretchFactor(self.text, 1)
        self.setLayout(column(parts, self.note, gap=0))

    def show_warning(self, session_id: str, warning: UsageWarning | None) -> None:
        if session_id != self._session_id or not warning:
            self._news = None
        self._session_id, self._warning = session_id, warning
        self.setVisible(warning is not None)
        if not warning:
            return
        busy, is_advice = session_id in self._busy, self._rule is Rule.NO_AUTOCOMPACT_CAP
        obstacle = warning.obstacle and f"`{_BUTTONS[self._rule]}` cannot work: {warning.obstacle}"
        note = "Waiting for the session…" if busy else self._news or obstacle
        self.text.setText(f"{warning.text} {warning.label}." if is_advice else warning.text)
        self.note.setText(sentence(note or ""))
        self.note.setVisible(bool(note))
        self.button.setEnabled(not (busy or obstacle))
        self.button.setToolTip(tooltip(warning.command))
        self.setAccessibleName(wording.warning_text(warning))

    def _on_click(self) -> None:
        start(self._answer(self._session_id), self)

    async def _answer(self, session_id: str) -> None:
        self._busy.add(session_id)
        self.show_warning(self._session_id, self._warning)
        try:
            outcome = await self._service.answer_warning(session_id, self._rule, copy)
            news = outcome.message if outcome.done else None
            if self._rule is Rule.NO_AUTOCOMPACT_CAP and outcome.command:
                copy(outcome.command)
                news = "Copied. Run it once you have quit the session."
            else:
                report(outcome, "That was not done", self)
            if session_id == self._session_id:
                self._news = news
        finally:
            self._busy.discard(session_id)
            self.show_warning(self._session_id, self._warning)


class Warnings(QFrame):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.setProperty("role", "warning")
        self._intents = intents
        self.rows = {rule: WarningRow(intents, rule) for rule in _BUTTONS}
        self.of_kin, self.past = Label(wrap=True), Label("", Type.SMALL, Tone.DIM, wrap=True)
        self.setLayout(column(*self.rows.values(), self.of_kin, self.past, margin=(3, 2)))

    def show_session(self, session: Session) -> None:
        raised = {one.rule: one for one in session.warnings if not one.subagent_id}
        for rule, warning_row in self.rows.items():
            warning_row.show_warning(session.session_id, raised.get(rule))
        self.of_kin.setText("\n".join(one.text for one in session.warnings if one.subagent_id))
        self.past.setText("\n".join(self._past(session)[-MAX_PAST:]))
        for label in (self.of_kin, self.past):
            label.setVisible(bool(label.text()))
        restyle(self, "role", "warning" if session.warnings else "card")
        self.setVisible(bool(session.warnings or self.past.text()))

    def _past(self, session: Session) -> list[str]:
        """The peak of each warning, unless that is the figure that is shown now."""
        now, ids = time.time(), {session.session_id, *session.former_ids}
        current = {(one.rule, one.value) for one in session.warnings}
        return [
            f"It {wording.episode_text(one.subject[1], one.peak, one.peak_at, now)}."
            for one in self._intents.snapshot.episodes
            if one.subject[0] in ids and (one.ended_at or (one.subject[1], one.peak) not in current)
        ]
