"""The LAN tab: the other instances, and pairing with them."""

import sys
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit
from shiboken6 import isValid

from agent_island.core.wording import UNKNOWN
from agent_island.peers.naming import MACOS_ADVICE, LinkState, Listing
from agent_island.service.service import Service
from agent_island.ui.intents import Intents
from agent_island.ui.lifetime import when_destroyed
from agent_island.ui.marks import Mark
from agent_island.ui.notice import Notice
from agent_island.ui.table import Cell, Table, TableRow
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.warden import cells
from agent_island.ui.warden.page import TableOrEmpty, WardenTab
from agent_island.ui.widgets import (
    STRETCH,
    EmptyState,
    Label,
    button,
    caption,
    code_box,
    column,
    copy,
    row,
)
from agent_island.ui.words import sentence

HEADERS = "Name", "ID", "Version", "Address", "Agents", "Last seen", "Link"
LAST_SEEN_MS = 15_000
OFF = (
    "LAN discovery is off",
    "Switch it on here and on another machine to hear each one's alarms on both."
    " While it is off, nothing listens and nothing is sent.",
)
NOBODY = (
    "No other instance is seen",
    "Switch LAN discovery on there too. On a network with no multicast, add it by address."
    + (f" Also {MACOS_ADVICE}." if sys.platform == "darwin" else ""),
)
COMPARE = (
    "Anybody on the network can claim a name. Pair only if the other machine shows these same two"
    " IDs, to the last letter. It will see your sessions' titles and previews, and can message"
    " your agents."
)
LINKS = {
    LinkState.UNPAIRED: Cell("Not paired", Tone.DIM),
    LinkState.WAITING: Cell("Pair there too", mark=Mark.NEEDS_INPUT),
    LinkState.LINKED: Cell("Paired", mark=Mark.DONE),
    LinkState.UNREACHABLE: Cell("Unreachable", mark=Mark.UNREACHABLE),
}
ASKS = Cell("Asks to pair", Tone.WARNING, Mark.NEEDS_INPUT)


class LanTab(WardenTab):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._lan, self._intents = service.lan, Intents(service)
        self._listings: dict[str, Listing] = {}
        self._trouble: str | None = None
        self.switch = QCheckBox("LAN discovery")
        self.switch.toggled.connect(self._switch)
        self.own_id = Label(kind=Type.CODE, tone=Tone.DIM)
        self.own_id.setAccessibleDescription("This instance's ID")
        self.own_id.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._copy = button("Copy ID", lambda: copy(self.own_id.text()), "quiet", "small")
        self.table = Table("Peers", HEADERS, ("Version", "ID", "Last seen", "Agents", "Address"))
        self.table.choice_changed.connect(self._show_choice)
        self._list = TableOrEmpty(self.table, EmptyState())
        self.detail = Label(kind=Type.SMALL, tone=Tone.DIM, wrap=True)
        self._add = button("Add by address…", self._ask_address)
        self._pair = button("Pair…", self._confirm_pair, "primary")
        self._unpair = button("Unpair", self._unpair_chosen, "danger")
        head = row(2, self.switch, 4, self.own_id, self._copy)
        head.setStretchFactor(self.own_id, 1)
        foot = row(STRETCH, self._add, self._unpair, self._pair)
        page = column(head, self._list, row(2, self.detail), foot, gap=3, margin=(4, 3))
        page.setStretchFactor(self._list, 1)
        self.setLayout(page)
        when_destroyed(self, self._lan.on_change(lambda _: self.refresh_soon()))
        start(self._load(), on_error=self._show_unreadable)

    def refresh(self) -> None:
        lan, now = self._lan, self.service.clock.wall()
        with QSignalBlocker(self.switch):
            self.switch.setChecked(lan.is_on)
        self.own_id.setText(own_id := lan.own_id or "")
        self._copy.setVisible(bool(own_id))
        self._add.setEnabled(lan.port is not None)
        if self._trouble and not lan.is_loaded:
            self._list.empty.set_text("The pairings cannot be read", sentence(self._trouble))
        else:
            self._list.empty.set_text(*(NOBODY if lan.is_on else OFF))
        self._listings = {one.peer_id: one for one in (lan.listings() if lan.is_loaded else ())}
        self._list.show_rows([_row(listing, now) for listing in self._listings.values()])
        self._show_choice()
        if lan.is_on and self._listings:
            self.refresh_soon(LAST_SEEN_MS)

    async def _load(self) -> None:
        await self._lan.load()
        self._show_unreadable(None)

    def _show_unreadable(self, cause: str | None) -> None:
        self._trouble = cause
        if isValid(self):
            self.refresh_soon()

    def _chosen(self) -> Listing | None:
        return next(map(self._listings.get, self.table.chosen()), None)

    def _show_choice(self) -> None:
        chosen = self._chosen()
        self._pair.setEnabled(bool(chosen and chosen.link_state is LinkState.UNPAIRED))
        self._unpair.setEnabled(bool(chosen and chosen.link_state is not LinkState.UNPAIRED))
        detail = chosen.detail if chosen and self._lan.port else None
        self.detail.setText(sentence(detail) if detail else "")
        self.detail.setVisible(bool(detail))

    def _switch(self, on: bool) -> None:
        self._intents.change("network.lan_discovery", on, self)
        self.refresh()

    def _confirm_pair(self) -> None:
        if not (chosen := self._chosen()):
            return
        question = Notice(f"Pair with {_name(chosen)}?", COMPARE, parent=self)
        for whose, peer_id in (_name(chosen), chosen.peer_id), ("This machine", self._lan.own_id):
            box = code_box(peer_id or UNKNOWN, f"ID of {whose}", lines=1)
            question.body.addLayout(column(caption(whose), box, gap=1))
        question.offer("Pair", lambda: start(self._lan.pair(chosen.peer_id), self))
        question.present()

    def _ask_address(self, address: str = "", peer_id: str = "", trouble: str = "") -> None:
        how = "Take the ID from the other machine itself. Then add this machine there too."
        question = Notice("Add a peer by address", trouble or how, parent=self)
        question.message.set_tone(Tone.ERROR if trouble else Tone.TEXT)
        fields = {"Address": QLineEdit(address), "ID": QLineEdit(peer_id)}
        fields["Address"].setPlaceholderText("build-box, or 192.168.1.20:24817")
        for name, field in fields.items():
            field.setAccessibleName(name)
            question.body.addLayout(column(caption(name), field, gap=1))

        def add() -> None:
            address, peer_id = (field.text() for field in fields.values())
            again = partial(self._ask_address, address, peer_id)
            start(self._lan.pair(peer_id, address), on_error=again)

        question.offer("Pair", add)
        question.present()
        fields["Address"].setFocus()

    def _unpair_chosen(self) -> None:
        if chosen := self._chosen():
            start(self._lan.unpair(chosen.peer_id), self)


def _name(listing: Listing) -> str:
    return listing.profile.name if listing.profile else UNKNOWN


def _row(listing: Listing, now: float) -> TableRow:
    shown = listing.as_json()
    facts = (shown[key] for key in ("version", "address", "agents"))
    return TableRow(
        listing.peer_id,
        [
            Cell(_name(listing)),
            Cell(f"{listing.peer_id.partition('-')[0]}…", Tone.DIM, tip=listing.peer_id),
            *(Cell(UNKNOWN if fact is None else str(fact), Tone.DIM) for fact in facts),
            cells.age(listing.last_seen, now),
            ASKS if listing.asks_to_pair else LINKS[listing.link_state],
        ],
    )
