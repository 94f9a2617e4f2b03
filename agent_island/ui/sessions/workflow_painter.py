"""Draws a workflow's rows: a phase with its counts, or an agent with its bar on the time line."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from agent_island.core.previews import one_line
from agent_island.ui.marks import Mark, paint_mark
from agent_island.ui.painted_rows import Index, draw_text
from agent_island.ui.sessions.workflow_rows import PhaseHeading, WorkflowRows
from agent_island.ui.theme import GRID, MARK_SIZE, RADIUS, Tone, Type, colour, font
from agent_island.workflows import wording
from agent_island.workflows.run import AgentState, WorkflowAgent, span

PADDING = 2 * GRID
BAR_HEIGHT = 1.5 * GRID
LEAST_BAR_SHARE = 0.3  # Of a row's width
# Each column is as wide as its sample.
COLUMNS = {
    "name": "a-name-of-an-agent",
    "state": "running, attempt 2",
    "model": "sonnet-5-6",
    "tokens": "888k tokens",
    "calls": "88 tool calls",
    "time": "58 min",
}
DROP_ORDER = ("model", "calls", "time", "tokens")  # As the window narrows
NAME_SHARE = 0.25  # Of the width that is left over; the time line has the rest

_TONES = {"name": Tone.TEXT, "error": Tone.ERROR}
_MARKS: dict[str | None, Mark] = {
    AgentState.COMPLETED: Mark.DONE,
    AgentState.FAILED: Mark.ERROR,
    AgentState.BLOCKED: Mark.WARNING,
    AgentState.SKIPPED: Mark.CLOSED,
    AgentState.CANCELLED: Mark.UNREACHABLE,
    AgentState.RUNNING: Mark.WORKING,
}


def agent_mark(agent: WorkflowAgent) -> Mark:
    return _MARKS.get(agent.state, Mark.IDLE)


class WorkflowPainter(QStyledItemDelegate):
    def __init__(self, rows: WorkflowRows) -> None:
        super().__init__(rows)
        self._rows = rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, font(Type.BODY).pixelSize() + 5 * GRID + 2)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, box = self._rows.rows[index.row()], option.rect
        painter.save()
        if isinstance(row, WorkflowAgent):
            painter.fillRect(box.left(), box.top(), box.width(), 1, colour(Tone.LINE))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            _fill(painter, QRectF(box.adjusted(0, 2, 0, -1)), Tone.CARD, RADIUS)
        inside = box.adjusted(PADDING, 1, -PADDING, 0)
        if isinstance(row, PhaseHeading):
            fold = QRect(inside.left(), inside.top(), MARK_SIZE, inside.height())
            paint_mark(painter, fold, Mark.FOLDED if row.is_folded else Mark.UNFOLDED)
            inside.setLeft(fold.right() + PADDING)
            used = draw_text(painter, inside, row.title, Type.STRONG, Tone.TEXT)
            draw_text(painter, inside.adjusted(used + PADDING, 0, 0, 0), row.summary)
        else:
            self._paint_agent(painter, inside, row)
        painter.restore()

    def _paint_agent(self, painter: QPainter, box: QRect, agent: WorkflowAgent) -> None:
        paint_mark(
            painter, QRect(box.left(), box.top(), MARK_SIZE, box.height()), agent_mark(agent)
        )
        box = box.adjusted(MARK_SIZE + PADDING, 0, 0, 0)
        tokens, calls, time = wording.agent_figures(agent, self._rows.now)
        cells = {
            "name": wording.agent_name(agent),
            "state": wording.agent_state(agent),
            "model": wording.agent_model(agent),
            "tokens": tokens,
            "calls": calls,
            "time": time,
        }
        widths = _widths(box.width())
        if agent.state == AgentState.FAILED and agent.error:  # It takes the place of the figures
            widths = {"name": widths["name"], "error": sum(widths.values()) - widths["name"]}
            cells["error"] = one_line(agent.error)
        for name, width in widths.items():
            cell = QRect(box.left(), box.top(), width - PADDING, box.height())
            draw_text(painter, cell, cells[name], tone=_TONES.get(name, Tone.DIM))
            box.setLeft(box.left() + width)
        self._paint_bar(painter, box, agent)

    def _paint_bar(self, painter: QPainter, box: QRect, agent: WorkflowAgent) -> None:
        own, whole = span(agent, self._rows.now), self._rows.time_line
        if not (own and whole) or box.width() < BAR_HEIGHT:
            return
        # Even a moment gets a dot, so that width is kept out of the scale.
        scale = (box.width() - BAR_HEIGHT) / (whole[1] - whole[0] or 1.0)
        left, width = box.left() + (own[0] - whole[0]) * scale, (own[1] - own[0]) * scale
        top = QRectF(box).center().y() - BAR_HEIGHT / 2
        bar = QRectF(left, top, width + BAR_HEIGHT, BAR_HEIGHT)
        _fill(painter, bar, agent_mark(agent).tone, BAR_HEIGHT / 2)


def _widths(available: int) -> dict[str, int]:
    metrics = QFontMetrics(font(Type.BODY))
    widths = {name: metrics.horizontalAdvance(text) + 3 * GRID for name, text in COLUMNS.items()}
    available -= round(available * LEAST_BAR_SHARE)
    for name in DROP_ORDER:
        if sum(widths.values()) > available:
            del widths[name]
    widths["name"] += round(max(available - sum(widths.values()), 0) * NAME_SHARE)
    return widths


def _fill(painter: QPainter, box: QRectF, tone: Tone, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(tone))
    painter.drawRoundedRect(box, radius, radius)
