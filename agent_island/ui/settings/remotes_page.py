"""The Remotes page of Settings: each remote with its link, and the places that can be added."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QLineEdit

from agent_island.remotes.offers import named_for
from agent_island.remotes.remote import LinkState, Remote
from agent_island.remotes.saved import Kind, Target
from agent_island.ui.intents import Intents
from agent_island.ui.lifetime import when_destroyed
from agent_island.ui.settings.form import CONTROL_WIDTH, Form
from agent_island.ui.settings.lists import RowsCard
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.widgets import STRETCH, Label, button, chip, column, row
from agent_island.ui.words import sentence

MAX_OFFERS = 30
KINDS = {Kind.SSH: "SSH", Kind.DOCKER: "Container", Kind.WSL: "WSL", Kind.COMMAND: "Command"}
LINKS = {
    LinkState.LINKED: ("Linked", Tone.ACCENT),
    LinkState.CONNECTING: ("Connecting", Tone.DIM),
    LinkState.UNREACHABLE: ("Unreachable", Tone.WARNING),
    LinkState.FAILED: ("Needs you", Tone.ERROR),
}


class RemotesPage(Form):
    def __init__(self, intents: Intents) -> None:
        super().__init__(intents)
        self._remotes = intents.service.remotes
        self._offers: list[Target] = []
        self._adding: Target | None = None
        self._added, self._offered = RowsCard(margin=(3, 1)), RowsCard(margin=(3, 1))
        self.field = QLineEdit(placeholderText="user@host")
        self.field.returnPressed.connect(self._add_typed)
        self.field.setFixedWidth(CONTROL_WIDTH)
        self.field.textChanged.connect(self._draw)
        self.note = Label("", Type.SMALL, wrap=True)
        self.add(
            "Remotes",
            "Their sessions ring here. Nothing is installed there, and only Python 3.11 is needed.",
            below=self._added,
        )
        self.add(
            "Add one",
            "Type a host, or choose one from your ssh config, or a container or WSL that runs.",
            self.field,
            button("Add", self._add_typed),
            below=column(self.note, self._offered),
        )
        when_destroyed(self, self._remotes.on_change(lambda _: self._draw()))
        self._say("")
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        async def look() -> None:
            self._offers = await self._remotes.offers()
            self._draw()

        start(look(), on_error=partial(self._say, tone=Tone.ERROR))

    def _draw(self) -> None:
        remotes, typed = self._remotes.listed(), self.field.text().strip().lower()
        taken = {(one.target.kind, one.target.words) for one in remotes}
        offers = [
            one
            for one in self._offers
            if (one.kind, one.words) not in taken and typed in one.words[0].lower()
        ]
        rows = [self._offer_row(offer) for offer in offers[:MAX_OFFERS]]
        if len(offers) > MAX_OFFERS:
            more = f"and {len(offers) - MAX_OFFERS} more; type to find one"
            rows.append(row(Label(more, tone=Tone.DIM), margin=(0, 1)))
        self._added.show_rows([self._remote_row(remote) for remote in remotes])
        self._offered.show_rows(rows)

    def _remote_row(self, remote: Remote) -> QLayout:
        name = remote.target.name
        remove = button("Remove", lambda: start(self._remotes.remove(name), self), "flat")
        remove.setAccessibleName(f"Remove {name}")
        retry = None
        if remote.state in (LinkState.FAILED, LinkState.UNREACHABLE):
            retry = button("Try again", remote.retry, "flat")
            retry.setAccessibleName(f"Try {name} again")
        where = Label(str(remote.target), tone=Tone.DIM)
        top = row(
            Label(name, whole=True), where, STRETCH, chip(*LINKS[remote.state]), retry or 0, remove
        )
        if not remote.detail:
            return top
        return column(
            top, Label(sentence(remote.detail), Type.SMALL, Tone.DIM, wrap=True), 1, gap=0
        )

    def _offer_row(self, offer: Target) -> QLayout:
        add = button("Add", partial(self._add, offer), "flat")
        add.setAccessibleName(f"Add {offer.words[0]}")
        add.setEnabled(self._adding is None)
        kind = Label(KINDS[offer.kind], tone=Tone.DIM, whole=True)
        return row(Label(offer.words[0]), kind, STRETCH, add)

    def _add_typed(self) -> None:
        if typed := self.field.text().strip().removeprefix("ssh ").strip():
            known = (one for one in self._offers if one.words == (typed,))
            self._add(next(known, named_for(Kind.SSH, typed)))

    def _add(self, wanted: Target) -> None:
        async def add() -> None:
            try:
                await self._remotes.add(target)
                self.field.clear()
                self._say("")
            finally:
                self._adding = None
                self._draw()

        if self._adding is None:
            target = self._adding = self._remotes.with_free_name(wanted)
            self._say(f"Connecting to {target.name}…")
            self._draw()
            start(add(), on_error=partial(self._say, tone=Tone.ERROR))

    def _say(self, text: str, tone: Tone = Tone.DIM) -> None:
        self.note.setText(sentence(text))
        self.note.set_tone(tone)
        self.note.setVisible(bool(text))
