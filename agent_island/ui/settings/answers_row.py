"""`agent-island setup --answers` with a button: show each change, ask, and make it."""

from PySide6.QtCore import Qt

from agent_island.client_settings.entry import Purpose
from agent_island.core.settings import Settings
from agent_island.service.installer import Plan
from agent_island.ui.notice import Notice
from agent_island.ui.settings.form import Form
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import Label, button, code_box
from agent_island.ui.words import sentence

HINT = "Allow, deny and reply without going to the terminal. The client's own prompt stays usable."
UNDO = "The same button undoes this, and so does `agent-island setup --answers --remove`."
AFTER_REMOVAL = "The clients are then answered only in their own windows."


def add_answers_row(form: Form) -> None:
    service, note = form.intents.service, Label("", Type.SMALL, Tone.DIM, wrap=True)
    note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def tell(messages: list[str]) -> None:
        note.setText("\n".join(map(sentence, messages)))
        note.setVisible(bool(messages))

    async def ask() -> None:
        remove = form.intents.snapshot.settings.answers
        plan = await service.plan_setup(Purpose.ANSWERS, remove=remove)
        tell(list(plan.problems))
        verb = "Switch off" if remove else "Switch on"
        question = Notice(f"{verb} answering?", AFTER_REMOVAL if remove else UNDO, parent=form)
        question.body.addWidget(code_box(plan.preview, "The changes", lines=12))
        question.offer(verb, lambda: start(apply(plan), form))
        question.present()

    async def apply(plan: Plan) -> None:
        outcomes = await service.apply_setup(plan)
        tell([*plan.problems, *(outcome.message for outcome in outcomes)])

    def load(settings: Settings) -> None:
        switch.setText("Switch off…" if settings.answers else "Switch on…")

    switch = form.controls["answers.enabled"] = button("", lambda: start(ask(), form))
    form.on_load(load)
    form.add("Answer from the alarm", HINT, switch, below=note)
    note.hide()
