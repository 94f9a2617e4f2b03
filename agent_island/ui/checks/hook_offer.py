"""`agent-island setup` with buttons: show the change, ask, and make it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from agent_island.client_settings.entry import Offer, Purpose
from agent_island.service.installer import Plan
from agent_island.ui.intents import Intents
from agent_island.ui.notice import Notice
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import Label, button, code_box, column, row
from agent_island.ui.words import sentence

ANY_CHANGE = Offer("Bring the set-up up to date", "An entry in a client's files needs a change.")


class HookOffer(QFrame):
    applied = Signal()

    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self.setProperty("role", "accent")
        self._intents = intents
        self._plan: Plan | None = None
        self.text = Label(kind=Type.SMALL, tone=Tone.DIM, wrap=True)
        self.button = button("Set up…", self._ask)
        self._title = Label(kind=Type.STRONG)
        texts = column(self._title, self.text, gap=1)
        parts = row(texts, self.button, margin=(4, 3))
        parts.setStretchFactor(texts, 1)
        self.setLayout(parts)
        self.hide()

    async def look(self) -> None:
        self._plan = plan = await self._intents.service.plan_setup(Purpose.ALARM)
        offer = plan.offer or ANY_CHANGE
        self._title.setText(offer.title)
        self.text.setText("\n".join(map(sentence, [offer.reason, *plan.problems])))
        self.button.setVisible(bool(plan.changes))
        self.setVisible(bool(plan.changes or plan.problems))

    def _ask(self) -> None:
        if not (plan := self._plan):
            return
        undo = "`agent-island setup --remove` undoes this."
        question = Notice("Add the hook?", undo, parent=self)
        question.body.addWidget(code_box(plan.preview, "The change", lines=12))
        question.offer("Add the hook", lambda: start(self._apply(plan), self))
        question.present()

    async def _apply(self, plan: Plan) -> None:
        outcomes = await self._intents.service.apply_setup(plan)
        self.text.setText("\n".join(sentence(outcome.message) for outcome in outcomes))
        self.button.setVisible(not all(outcome.done for outcome in outcomes))
        self.applied.emit()
