"""A record of a Claude Code transcript, as events."""

from collections.abc import Iterable

from agent_island.clients.claude.assistant_records import assistant_events
from agent_island.clients.claude.header import header as header
from agent_island.clients.claude.spending import is_copied
from agent_island.clients.claude.user_records import local_command, settled_tasks, user_events
from agent_island.core import events as ev
from agent_island.core.fields import Record, moment, table, text, whole
from agent_island.core.previews import clip
from agent_island.core.session import Tier
from agent_island.version import APP_NAME

SKIPPED_PREFIXES: tuple[bytes, ...] = (b'{"type":"api-request', b'{"type":"file-history-')
NEEDED_TYPES: tuple[str, ...] = ("user", "assistant")
IS_IN_TIME_ORDER = False
ROUTINE_MARKS: tuple[bytes, ...] = (b'"tool_use_id"', b'"tool_use"')
TITLE_MARKS: tuple[bytes, ...] = (b'-title"',)
MOVE_MARKS: tuple[bytes, ...] = (b'"relocatedCwd"',)
TASK_MARKS: tuple[bytes, ...] = (
    *(b"async_launched", b"<task-id>", b"teammate_", b'"turn_duration"', b'"routing"'),
    *(b'"resumedAgentId"', b'"backgroundTaskId"', b'"timeoutMs"', b'"forked"'),
    *(b'"CronDelete"', b'"ScheduleWakeup"'),
)
PROMPT_MARKS: tuple[bytes, ...] = (b'"human"',)
SPAWN_MARKS: tuple[bytes, ...] = (b'"Agent"', b'"Task"')
SPENDING_MARKS: tuple[bytes, ...] = (b'"input_tokens"',)

UNEVENTFUL = (
    *("agent-", "api-request", "atis-latch", "call-started", "cost-state", "declined-call"),
    *("file-history-", "last-prompt", "mode", "permission-mode", "pr-link", "progress"),
    *("summary", "tag", "tools-used", "worktree-state"),
)
PENDING_COUNTS = ("pendingBackgroundAgentCount", "pendingWorkflowCount")
CONVERSATION = ("user", "assistant", "system")
# Nothing but the words of these notices tells whether the client waits out a usage limit.
WILL_RESUME, WILL_NOT_RESUME = "set to continue automatically", "Automatic continue "


def read(record: Record, header: ev.Header) -> ev.Reading | None:
    kind = text(record.get("type")) or ""
    # The oldest releases write a subagent's lines into its parent's file.
    inline = record.get("isSidechain") is True and header.tier is not Tier.SUBAGENT
    events = () if inline else _events(kind, record)
    if events is None:
        return None
    stop_reason = text(table(record.get("message")).get("stop_reason"))
    detail = text(record.get("subtype")) or stop_reason
    label = f"{kind} ({detail})" if detail else kind
    at = moment(record.get("timestamp"))
    may_repeat = kind in CONVERSATION and record.get("isSidechain") is not True
    return ev.Reading(
        label,
        at,
        tuple(events),
        text(record.get("gitBranch")),
        copied=is_copied(record),
        key=text(record.get("uuid")) if may_repeat else None,
        follows_repeats=detail == "compact_boundary" and record.get("entrypoint") != "cli",
    )


def _events(kind: str, record: Record) -> Iterable[ev.Event] | None:
    match kind:
        case "user" | "assistant" if not isinstance(record.get("message"), dict):
            return None
        case "user":
            return user_events(record)
        case "assistant":
            return assistant_events(record)
        case "system":
            return _system(record)
        case "attachment":
            return _attachment(table(record.get("attachment")))
        case "queue-operation" if record.get("operation") == "dequeue":
            return [ev.Dequeued()]
        case "queue-operation":
            # A notification that will wake the session settles its task only once it does.
            return [
                task for task in settled_tasks(text(record.get("content")) or "") if task.cancelled
            ]
        case "custom-title" | "ai-title":
            title = clip(text(record.get("customTitle")) or text(record.get("aiTitle")))
            return [ev.Titled(title, by_person=kind == "custom-title")] if title else []
        case "last-prompt" if record.get("rewound") is True:
            return [ev.Withdrawn()]
        case "relocated":
            return [ev.Moved(cwd)] if (cwd := text(record.get("relocatedCwd"))) else []
        case "continued-in":
            new_id = text(record.get("continuedInSessionId"))
            return [ev.ContinuedIn(new_id)] if new_id else []
    return [] if kind.startswith(UNEVENTFUL) else None


def _system(record: Record) -> Iterable[ev.Event]:
    content = text(record.get("content")) or ""
    match record.get("subtype"):
        case "turn_duration":
            pending = sum(whole(record.get(key)) or 0 for key in PENDING_COUNTS)
            return [ev.TurnEnded(pending_tasks=pending)]
        case "compact_boundary":
            return [ev.Chore(), ev.Measured(None, compacted=True)]
        case "local_command":
            return local_command(content)
        case "informational" if WILL_RESUME in content or content.startswith(WILL_NOT_RESUME):
            return [ev.WillResume(WILL_RESUME in content)]
    return []


def _attachment(attachment: Record) -> Iterable[ev.Event]:
    match attachment.get("type"):
        case "hook_stopped_continuation" if attachment.get("hookEvent") != "Stop":
            return [ev.Interrupted()]
        case "plugin_note" if attachment.get("plugin") == APP_NAME:  # We note only a cancel
            return [ev.Interrupted()]
        case "queued_command" if table(attachment.get("origin")).get("kind") == "human":
            return [ev.Joined()]
        case "queued_command":
            return settled_tasks(text(attachment.get("prompt")) or "")
    return []
