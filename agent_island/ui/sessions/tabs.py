"""The tabs under a session's figures."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget

from agent_island.core.session import Session
from agent_island.core.snapshot import Snapshot
from agent_island.ui.intents import Intents
from agent_island.ui.sessions.list_view import SessionList
from agent_island.ui.sessions.rows import Heading, Row, subagent_rows
from agent_island.ui.sessions.transcript_tab import TranscriptTab
from agent_island.ui.sessions.workflow_tab import WorkflowTab
from agent_island.ui.widgets import EmptyState, button
from agent_island.workflows.sessions import has_workflow_client


class SubagentsTab(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self.list = SessionList("Subagents")
        self.empty = EmptyState("No subagents", "Those that this session starts are listed here.")
        self.addWidget(self.empty)
        self.addWidget(self.list)
        self.rows: list[Heading | Row] = []
        self._of: tuple[Snapshot, str] | None = None

    def show_family(self, snapshot: Snapshot, session_id: str) -> None:
        """There may be thousands, so they are laid out only while they are in view."""
        if not (self._of and self._of[0] is snapshot and self._of[1] == session_id):
            self._of, self.rows = (snapshot, session_id), subagent_rows(snapshot, session_id)
            if self.isVisible():
                self._lay_out()
        self.list.viewport().update()  # The ages

    def showEvent(self, event: QShowEvent) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        self.list.show_rows(self.rows)
        self.setCurrentWidget(self.list if self.rows else self.empty)


class Tabs(QTabWidget):
    session_wanted = Signal(str)

    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self._intents = intents
        self._session: Session | None = None
        self.transcript = TranscriptTab(intents.service.read_history)
        self.subagents = SubagentsTab()
        self.workflow = WorkflowTab(load=intents.service.workflow_runs)
        self.addTab(self.transcript, "Transcript")
        self.addTab(self.workflow, "Workflow")
        self.addTab(self.subagents, "Subagents")
        self.tabBar().setAccessibleName("Views of the session")
        self.subagents.list.entered_session.connect(lambda one: self._on_agent(one.session_id))
        self.setCornerWidget(button("Find", self.start_finding, "flat"))
        self.workflow.transcript_requested.connect(self._on_agent)

    def show_session(self, session: Session) -> None:
        self.subagents.show_family(self._intents.snapshot, session.session_id)
        rows = self.subagents.rows
        self.setTabText(self.indexOf(self.subagents), f"Subagents {len(rows) or ''}".strip())
        if self._session and session.session_id != self._session.session_id:
            has_some = {self.subagents: rows, self.workflow: session.progress}
            if not any(has and tab is self.currentWidget() for tab, has in has_some.items()):
                self.setCurrentWidget(self.transcript)
        if session != self._session:
            self._session = session
            self.setTabVisible(self.indexOf(self.workflow), has_workflow_client(session))
            self.transcript.show_session(session)
            self.workflow.show_session(session)

    def start_finding(self) -> None:
        self.setCurrentWidget(self.transcript)
        self.transcript.find_bar.open()

    def _on_agent(self, agent_id: str) -> None:
        self.session_wanted.emit(agent_id)
        self.setCurrentWidget(self.transcript)
