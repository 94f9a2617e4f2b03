"""The Supervisor tab: who may be nudged, and what supervisors have decided."""

from PySide6.QtGui import QShowEvent
from shiboken6 import isValid

from agent_island.loop.off_loop import off_loop
from agent_island.service.service import Service
from agent_island.store.resources import resource
from agent_island.ui.table import Cell, Table, TableRow
from agent_island.ui.tasks import start
from agent_island.ui.theme import GRID, Tone
from agent_island.ui.warden import cells
from agent_island.ui.warden.host_tab import NO_AGENTS
from agent_island.ui.warden.page import LAPSE_MS, TableOrEmpty, WardenTab
from agent_island.ui.widgets import EmptyState, Label, button, caption, column, copy, row
from agent_island.ui.words import sentence
from agent_island.warden.audit import DECISIONS, FAILURES
from agent_island.warden.registry import Agent
from agent_island.warden.supervisor import MAX_NUDGES
from agent_island.warden.tables import AuditEntry

ABOUT = (
    f"A supervising agent may nudge the agents ticked here, {MAX_NUDGES} times in a row at most."
)
NO_DECISIONS = "No decisions yet"
GIVE_PROMPT = "Copy the supervisor's prompt, and give it to an agent."
RUN_SETUP = "Run “agent-island setup --warden”, and then give an agent the supervisor's prompt."
MIN_ROWS = 2
READ_LIMIT_S = 5.0


class SupervisorTab(WardenTab):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        headers = (
            "Agent",
            "Title",
            "Client",
            "State",
            *cells.USAGE_HEADERS,
            "Nudges",
            "Auto-continue",
        )
        optional = "Client", *cells.USAGE_HEADERS[:2], "Title", "State", "Nudges", "Warnings"
        self.agents = Table("Agents to supervise", headers, optional)
        self.agents.toggled.connect(self._on_toggled)
        headers_below = "Time", "Target", "Outcome", "Reason"
        self.decisions = Table("Recent decisions", headers_below, optional=("Time",))
        self._above = TableOrEmpty(self.agents, EmptyState(*NO_AGENTS))
        self._below = TableOrEmpty(self.decisions, EmptyState(NO_DECISIONS, GIVE_PROMPT))
        self._hint = GIVE_PROMPT
        if hints := self._below.empty.layout():
            hints.setContentsMargins(0, 0, 0, 0)
        copier = button("Copy the prompt", lambda: start(_copy_prompt(), self), "quiet", "small")
        about = row(words := Label(ABOUT, tone=Tone.DIM, wrap=True), copier, margin=(2, 1))
        about.setStretchFactor(words, 1)
        heading = row(caption("Recent decisions"), margin=(2, 0))
        parts = column(about, self._above, 3, heading, self._below, gap=1, margin=(4, 3))
        parts.setStretchFactor(self._above, 1_000)  # Up to the height of its rows
        parts.setStretchFactor(self._below, 1)
        self._below.setMinimumHeight(self.decisions.height_of_rows(1) + 4 * GRID)
        self.setLayout(parts)
        self._loaded: int | None = None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        start(self._check_setup(), on_error=lambda _: None)

    async def _check_setup(self) -> None:
        self._hint = RUN_SETUP if await self.service.lacks_warden_setup() else GIVE_PROMPT
        if isValid(self) and self._below.empty.title.text() == NO_DECISIONS:
            self._below.empty.set_text(NO_DECISIONS, self._hint)

    def refresh(self) -> None:
        agents = sorted(self.warden.agents(), key=lambda agent: agent.session.name)
        self._above.show_rows([_agent_row(agent) for agent in agents])
        self._above.setMaximumHeight(self.agents.height_of_rows(max(len(agents), MIN_ROWS)))
        if any(agent.nudges for agent in agents):
            self.refresh_soon(LAPSE_MS)
        if self._loaded != self.warden.entries_added:
            self._loaded = self.warden.entries_added
            start(self._load(), on_error=self._show_error)

    async def _load(self) -> None:
        entries = await self.warden.audit_entries(actions=DECISIONS)
        now = self.service.clock.wall()
        self._below.empty.set_text(NO_DECISIONS, self._hint)
        self._below.show_rows([_decision_row(entry, now) for entry in entries])

    def _show_error(self, message: str) -> None:
        self._loaded = None
        self._below.empty.set_text("The decisions cannot be read", sentence(message))
        self._below.show_rows([])

    def _on_toggled(self, session_id: str, on: bool) -> None:
        start(self.warden.set_auto_continue(session_id, on), self)


async def _copy_prompt() -> None:
    copy(await off_loop("the app's own files", _read_prompt, READ_LIMIT_S))


def _read_prompt() -> str:
    return resource("supervisor-prompt.txt").read_text("utf-8")


def _agent_row(agent: Agent) -> TableRow:
    session, counted = agent.session, agent.auto_continue or agent.nudges
    tone = Tone.WARNING if agent.nudges >= MAX_NUDGES else Tone.TEXT
    shown = [
        cells.name(session),
        cells.title(session),
        cells.client(session),
        cells.state(session),
        *cells.usage(session),
        Cell(f"{agent.nudges} of {MAX_NUDGES}", tone) if counted else Cell(cells.NOTHING, Tone.DIM),
        Cell(checked=agent.auto_continue, tip=f"Let a supervisor nudge {session.name}"),
    ]
    return TableRow(session.session_id, shown)


def _decision_row(entry: AuditEntry, now: float) -> TableRow:
    shown = [
        cells.moment(entry.at, now),
        cells.party(entry.recipient),
        cells.status(entry),
        cells.reason(entry),
    ]
    return TableRow(str(entry.number), shown, entry.status in FAILURES)
