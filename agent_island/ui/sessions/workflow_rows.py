"""A run as the rows of a list: each phase, then its agents."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt

from agent_island.ui.painted_rows import Index
from agent_island.ui.widgets import tooltip
from agent_island.workflows import wording
from agent_island.workflows.run import (
    AgentState,
    Run,
    WorkflowAgent,
    by_interest,
    by_phase,
    is_finished,
    span,
)

FOLDS_ABOVE_AGENTS = 20  # A smaller run is in view as it is

_ROOT = QModelIndex()


@dataclass(frozen=True, slots=True)
class PhaseHeading:
    title: str
    summary: str
    is_folded: bool = False


class WorkflowRows(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[PhaseHeading | WorkflowAgent] = []
        self.run_key: str | None = None
        self.now = 0.0
        self.time_line: tuple[float, float] | None = None
        self.folds: dict[str, bool] = {}  # The person's own choices, by the phase's title
        self._keys: list[tuple[str | None, str | int]] = []
        self._shown: object = None  # What the rows were made from
        self._grows = False  # The time line ends at the present, since an agent is running

    def show_run(self, run: Run | None, now: float, query: str = "") -> None:
        self.now = now
        if (shown := (run, query, dict(self.folds))) != self._shown:
            self._shown = shown
            self._set_rows(run, query)
            agents = run.agents if run else ()
            spans = [found for agent in agents if (found := span(agent, now))]
            self.time_line = (min(s[0] for s in spans), max(s[1] for s in spans)) if spans else None
            self._grows = any(a.state == AgentState.RUNNING and a.started_at for a in agents)
        elif self.time_line and self._grows:
            self.time_line = self.time_line[0], max(self.time_line[1], now)

    def _set_rows(self, run: Run | None, query: str) -> None:
        """Rows that stay keep their place, and with it the selection and the scroll position."""
        rows = list(self._rows_of(run, query.casefold().split())) if run else []
        self.run_key = run_key = run.key if run else None
        keys = [
            (run_key, row.index if isinstance(row, WorkflowAgent) else row.title) for row in rows
        ]
        steps = SequenceMatcher(None, self._keys, keys, autojunk=False).get_opcodes()
        for _, start, stop, new_start, new_stop in (s for s in steps[::-1] if s[0] != "equal"):
            if stop > start:
                self.beginRemoveRows(_ROOT, start, stop - 1)
                del self.rows[start:stop]
                self.endRemoveRows()
            if new_stop > new_start:
                self.beginInsertRows(_ROOT, start, start + new_stop - new_start - 1)
                self.rows[start:start] = rows[new_start:new_stop]
                self.endInsertRows()
        self.rows, self._keys = rows, keys
        if rows:
            self.dataChanged.emit(self.index(0), self.index(len(rows) - 1))

    def _rows_of(self, run: Run, terms: list[str]) -> Iterator[PhaseHeading | WorkflowAgent]:
        """What failed stays in view in a phase that folds by itself. A filter unfolds all."""
        for phase, agents in by_phase(run):
            title, shown = wording.phase_title(phase), sorted(agents, key=by_interest)
            folds = len(run.agents) > FOLDS_ABOVE_AGENTS and is_finished(agents)
            is_folded = not terms and self.folds.get(title, folds)
            if terms:
                shown = [agent for agent in shown if _matches(agent, title, terms)]
            elif is_folded:
                failed = [agent for agent in shown if agent.state == AgentState.FAILED]
                shown = [] if title in self.folds else failed
            if shown or not terms:
                yield PhaseHeading(title, wording.phase_summary(agents), is_folded)
                yield from shown

    def agent_at(self, index: Index) -> WorkflowAgent | None:
        row = self.rows[index.row()] if index.isValid() else None
        return row if isinstance(row, WorkflowAgent) else None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(row, WorkflowAgent):
            lines = (wording.agent_name(row), wording.agent_facts(row, self.now))
            return tooltip("\n".join([*lines, wording.agent_note(row) or ""]).rstrip())
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        if isinstance(row, PhaseHeading):
            return f"{row.title}: {row.summary}{', collapsed' if row.is_folded else ''}"
        return f"{wording.agent_name(row)}: {wording.agent_facts(row, self.now)}"


def _matches(agent: WorkflowAgent, phase: str, terms: list[str]) -> bool:
    texts = wording.agent_name(agent), wording.agent_state(agent), wording.agent_note(agent), phase
    about = " ".join(filter(None, (*texts, wording.agent_model(agent)))).casefold()
    return all(term in about for term in terms)
