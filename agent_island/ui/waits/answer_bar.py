"""The buttons and the field that answer what is shown above them."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from agent_island.core.answers import Allow, Answer, Choose, Deny, Picked, settles
from agent_island.core.requests import Plan, Question, Questions
from agent_island.ui.keys import Key, KeyButton, has_ctrl, is_typing, key_of
from agent_island.ui.theme import Tone, Type
from agent_island.ui.waits.briefing import Briefing
from agent_island.ui.waits.choices import DIGITS, Choices
from agent_island.ui.waits.field import Field
from agent_island.ui.waits.outbox import Draft, Outbox
from agent_island.ui.widgets import Label, column, row

GUARD_MS = 500  # For this long, a key or a click was meant for what was shown before
YES_KEYS = Key.ALLOW, Key.ALWAYS
# The texts of the three buttons, and the field's placeholder.
APPROVAL_WORDS = "Allow once", "Always allow", "Deny", "Say what to do instead"
PLAN_WORDS = "Approve", "Approve with edits", "Send back", "Say what to change"


class AnswerBar(QWidget):
    used = Signal()
    sent = Signal()

    def __init__(self, briefing: Briefing, outbox: Outbox, is_drawn: Callable[[], bool]) -> None:
        """`is_drawn` tells whether all of the request has been put on the screen."""
        super().__init__()
        self._briefing, self._outbox, self._is_drawn = briefing, outbox, is_drawn
        self._shown: object = None
        self._guard = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._guard.timeout.connect(self.refresh)
        self.choices, self.field = Choices(), Field()
        self.choices.toggled.connect(self._toggle)
        self.allow = KeyButton("", Key.ALLOW, lambda: self._give(Allow()), "plain")
        self.always = KeyButton("", Key.ALWAYS, lambda: self._give(Allow(with_grant=True)), "flat")
        self.deny = KeyButton("", Key.DENY, self._deny, "plain")
        self.back = KeyButton("Back", Key.BACK, lambda: self._turn(-1), "flat")
        self.send = KeyButton("", Key.SEND, self._send, "plain")
        self.grant = Label("", Type.SMALL, Tone.DIM, wrap=True)
        self.field.textChanged.connect(self._on_typed)
        line = row(self.allow, self.deny, self.back, self.field, self.send)
        for button in (self.allow, self.deny, self.back, self.send):
            line.setAlignment(button, Qt.AlignmentFlag.AlignTop)
        wider = row(self.always, self.grant)
        wider.setStretchFactor(self.grant, 1)
        self.setLayout(column(line, wider, gap=1))

    def refresh(self) -> None:
        session, brief = self._briefing.session, self._briefing.brief()
        offer, question = brief.offer, self._question
        is_offered = bool(session and (offer or self._briefing.takes_reply))
        self._notice_change()
        self.setVisible(is_offered)
        self.choices.setVisible(question is not None)
        if not (session and is_offered):
            return
        yes, always, no, invitation = (
            PLAN_WORDS if offer and isinstance(offer.request, Plan) else APPROVAL_WORDS
        )
        may_allow = brief.may_accept and not question
        is_last = self._draft.step + 1 >= len(brief.questions)
        for button, text in (
            (self.allow, may_allow and yes),
            (self.always, may_allow and brief.grant and always),
            (self.deny, offer and no),
            (self.back, question and self._draft.step > 0 and "Back"),
            (self.send, (question or not offer) and ("Send" if is_last else "Next")),
        ):
            button.setText(text or "")
            button.setVisible(bool(text))
            button.setEnabled(self._is_armed and (button is not self.send or self._has_enough))
        self.grant.setText(f"That will also {brief.grant}.")
        self.grant.setHidden(self.always.isHidden())
        if question:
            self._show_question(question)
            invitation = "Something else" if question.options else "Your answer"
        self.field.show_text(self._draft.text, invitation if offer else "Reply")
        self.field.setReadOnly(self._outbox.is_sent(session, offer))

    def press(self, event: QKeyEvent) -> bool:
        """False for a key that is not one of its own."""
        key, digit = key_of(event), event.key() - Qt.Key.Key_1
        buttons = {
            one.key: one for one in (self.allow, self.always, self.deny, self.back, self.send)
        }
        is_choice = has_ctrl(event) and 0 <= digit < len(DIGITS)
        if not (is_choice or key in buttons or key is Key.WRITE):
            return False
        self.refresh()  # So that the key meets what is shown, and no button that is out of date
        if event.isAutoRepeat() or not self.isVisible():
            return True
        if is_choice:
            self._toggle(digit)
        elif key is Key.WRITE:
            self.used.emit()
            self.field.setFocus()
        elif key is Key.SEND and self.send.isHidden() and self._draft.text.strip():
            self.deny.click()  # The text is its reason
        elif key and buttons[key].isVisible() and not (key in YES_KEYS and is_typing()):
            buttons[key].click()
        return True

    def hideEvent(self, event: QHideEvent) -> None:
        self._shown = None

    @property
    def _draft(self) -> Draft:
        session, offer = self._briefing.session, self._briefing.brief().offer
        draft = self._outbox.drafts[session.session_id] if session else Draft()
        if offer and offer != draft.offer:
            draft.offer, draft.step, draft.picks = offer, 0, {}
        return draft

    @property
    def _question(self) -> Question | None:
        questions = self._briefing.brief().questions
        return questions[self._draft.step] if questions else None

    @property
    def _picked(self) -> Picked:
        draft = self._draft
        return draft.picks.get(draft.step, Picked())._replace(own_words=draft.text.strip())

    @property
    def _labels(self) -> list[str]:
        """Of this question's options, as the client wrote them."""
        offer = self._briefing.brief().offer
        asked = offer and offer.request
        assert isinstance(asked, Questions)
        return [option.label for option in asked.questions[self._draft.step].options]

    @property
    def _has_enough(self) -> bool:
        question = self._question
        return settles(self._picked, question) if question else bool(self._draft.text.strip())

    @property
    def _is_armed(self) -> bool:
        """Whether an answer may be given: none was sent, and the request has been in view."""
        session = self._briefing.session
        is_open = session and not self._outbox.is_sent(session, self._briefing.brief().offer)
        return bool(is_open and self._is_drawn() and not self._guard.isActive())

    def _notice_change(self) -> None:
        session, brief = self._briefing.session, self._briefing.brief()
        subject = session and session.session_id, brief.offer
        shown = subject, brief.may_accept, self._is_drawn()
        if shown == self._shown:
            return
        is_new_subject = not isinstance(self._shown, tuple) or self._shown[0] != subject
        self._shown = shown
        self._guard.start(GUARD_MS)
        focused = self.window().focusWidget()
        if is_new_subject and focused and self.isAncestorOf(focused):
            self.window().setFocus()

    def _show_question(self, question: Question) -> None:
        total = len(self._briefing.brief().questions)
        place = f"{self._draft.step + 1} of {total}" if total > 1 else None
        chosen = [n for n, label in enumerate(self._labels) if label in self._picked.labels]
        self.choices.show_question(question, place, chosen)

    def _on_typed(self) -> None:
        self._draft.text = self.field.toPlainText()
        self._edited()

    def _toggle(self, number: int) -> None:
        question, draft = self._question, self._draft
        if question and self._is_armed and number < len(labels := self._labels):
            chosen = set(self._picked.labels) ^ {labels[number]}
            kept = chosen if question.takes_several else chosen & {labels[number]}
            draft.picks[draft.step] = Picked(tuple(label for label in labels if label in kept))
        self._edited()

    def _turn(self, steps: int) -> None:
        draft = self._draft
        draft.picks[draft.step] = self._picked
        draft.step += steps
        draft.text = draft.picks.get(draft.step, Picked()).own_words
        self._edited()

    def _edited(self) -> None:
        self.used.emit()
        self._outbox.changed.emit()

    def _send(self) -> None:
        draft, total = self._draft, len(self._briefing.brief().questions)
        if not total:
            self._give(None)
        elif draft.step + 1 < total:
            self._turn(1)
        else:
            self._give(Choose((*(draft.picks[step] for step in range(draft.step)), self._picked)))

    def _deny(self) -> None:
        self._give(Deny(self._draft.text.strip() or None))

    def _give(self, answer: Answer | None) -> None:
        """None sends the text as a reply."""
        session, offer = self._briefing.session, self._briefing.brief().offer
        self._notice_change()
        if not (session and self._is_armed):
            return
        self.window().setFocus()
        self.used.emit()
        if offer and answer:
            self._outbox.answer(session, offer, answer)
        else:
            self._outbox.reply(session)
        self.sent.emit()
