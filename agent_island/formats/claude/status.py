"""Claude Code's live status file, `sessions/<pid>.json`."""

from typing import NamedTuple

from agent_island.core.events import Header
from agent_island.core.session import Ask, Process
from agent_island.core.verdict import Activity, Status
from agent_island.formats.claude.header import tier_of
from agent_island.formats.fields import Record, epoch, text, whole

ACTIVITIES = {
    "busy": Activity.BUSY,
    "waiting": Activity.WAITING,
    "idle": Activity.IDLE,
    "shell": Activity.IDLE,
}
ASKS = {"permission prompt": Ask.APPROVAL, "input needed": Ask.QUESTION}
MENU = "dialog open"
MS = 1_000


class StatusFile(NamedTuple):
    header: Header  # For a session that has no transcript yet
    process: Process
    start_ticks: str | None
    pid_domain: str | None
    status: Status | None  # None while it says nothing about the turn


def status_file(record: Record, written_at: float) -> StatusFile | None:
    pid, session_id = whole(record.get("pid")), text(record.get("sessionId"))
    if not (pid and session_id):
        return None
    opened_at, entrypoint = epoch(record.get("startedAt"), MS), text(record.get("entrypoint"))
    header = Header(
        session_id,
        *tier_of(entrypoint),
        started_at=opened_at,
        cwd=text(record.get("cwd")),
        front_end=entrypoint,
        version=text(record.get("version")),
    )
    process = Process(
        pid,
        None,
        opened_at,
        tmux_pane=text(record.get("tmux")),
        inbox=text(record.get("messagingSocketPath")),
        job_id=text(record.get("jobId")),
    )
    ticks = record.get("procStart")
    start_ticks = str(ticks) if whole(ticks) else text(ticks)
    status = _status(record, written_at)
    return StatusFile(header, process, start_ticks, text(record.get("pidDomain")), status)


def _status(record: Record, written_at: float) -> Status | None:
    word, waiting_for = text(record.get("status")) or "", text(record.get("waitingFor")) or ""
    activity = ACTIVITIES.get(word)
    if activity is None or (activity is Activity.WAITING and waiting_for == MENU):
        return None
    since = epoch(record.get("statusUpdatedAt") or record.get("updatedAt"), MS) or written_at
    evidence = f"its status file says {word}"
    if activity is Activity.WAITING and waiting_for in ASKS:
        evidence += f" ({waiting_for})"
    return Status(activity, since, evidence, ASKS.get(waiting_for))
