"""The Host tab: the agents that messages reach."""

from PySide6.QtWidgets import QAbstractItemView

from agent_island.core import wording
from agent_island.core.session import Session
from agent_island.service.service import Service
from agent_island.ui.notice import Notice
from agent_island.ui.table import Table, TableRow
from agent_island.ui.tasks import start
from agent_island.ui.theme import Tone, Type
from agent_island.ui.warden import cells
from agent_island.ui.warden.fleet import FleetButtons
from agent_island.ui.warden.page import LAPSE_MS, TableOrEmpty, WardenTab
from agent_island.ui.widgets import EmptyState, Label, button, column, row
from agent_island.warden.registry import Agent

HEADERS = "Agent", "Title", "Client", "Last seen", "State", *cells.USAGE_HEADERS
OPTIONAL = "Last seen", "Client", *cells.USAGE_HEADERS[:2], "Title"
NO_AGENTS = "No agent is registered", "Start a coding agent, and its session shows here."
DEREGISTERING = (
    "Messages will be held and nudges will fail, until the session restarts or you type in it."
    " Its process and its data are not touched."
)


class HostTab(WardenTab):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self.table = Table("Agents", HEADERS, OPTIONAL)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.choice_changed.connect(self._show_choice)
        self._list = TableOrEmpty(self.table, EmptyState(*NO_AGENTS))
        self.summary = Label(kind=Type.SMALL, tone=Tone.DIM)
        self._fleet = FleetButtons(service)
        self._deregister = button("Deregister…", self._confirm, "danger")
        foot = row(2, self.summary, self._fleet, self._deregister)
        foot.setStretchFactor(self.summary, 1)
        self.setLayout(column(self._list, foot, gap=3, margin=(4, 3)))

    def refresh(self) -> None:
        now = self.service.clock.wall()
        agents = sorted(self.warden.agents(), key=lambda agent: agent.session.name)
        self._list.show_rows([_row(agent, now) for agent in agents])
        held = self.warden.messages_held
        self.summary.setText(
            wording.dotted(
                wording.counted(len(agents), "agent") if agents else None,
                f"{wording.counted(held, 'message')} held" if held else None,
            )
        )
        self._show_choice()
        if agents:
            self.refresh_soon(LAPSE_MS)

    def _chosen(self) -> list[Session]:
        sessions = {agent.session.session_id: agent.session for agent in self.warden.agents()}
        return list(filter(None, map(sessions.get, self.table.chosen())))

    def _show_choice(self) -> None:
        self._fleet.show_sessions(chosen := self._chosen())
        self._deregister.setEnabled(bool(chosen))

    def _confirm(self) -> None:
        chosen = self._chosen()

        async def deregister() -> None:
            for session in chosen:
                await self.warden.deregister(session.session_id)

        whom = chosen[0].name if len(chosen) == 1 else wording.counted(len(chosen), "agent")
        question = Notice(f"Deregister {whom}?", DEREGISTERING, parent=self)
        question.offer("Deregister", lambda: start(deregister(), self))
        question.present()


def _row(agent: Agent, now: float) -> TableRow:
    session = agent.session
    return TableRow(
        session.session_id,
        [
            cells.name(session),
            cells.title(session),
            cells.client(session),
            cells.age(agent.last_seen, now),
            cells.state(session),
            *cells.usage(session),
        ],
    )
