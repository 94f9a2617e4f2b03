"""What each record of Copilot CLI's `events.jsonl` means.

`turn_start` and `turn_end` wrap one call of the model, and an abort or an error follows the
`turn_end`. So only a message that calls no tool ends a turn. A record with an `agentId` is a
subagent's.
"""

from agent_island.clients.copilot.requests import permission, request_of_call
from agent_island.core import events as ev
from agent_island.core.fields import Record, moment, table, tables, text, whole
from agent_island.core.previews import clip
from agent_island.core.replies import reply_end
from agent_island.core.requests import summary
from agent_island.core.session import Ask, Origin, Tier

SKIPPED_PREFIXES: tuple[bytes, ...] = (b'{"type":"model.', b'{"type":"session.binary_asset"')
NEEDED_TYPES: tuple[str, ...] = ()
IS_IN_TIME_ORDER = False
ROUTINE_MARKS: tuple[bytes, ...] = ()  # A subagent's calls count, also in a turn that has ended
SPAWN_MARKS: tuple[bytes, ...] = (b'"subagent.',)
SPENDING_MARKS: tuple[bytes, ...] = (b'"session.usage_record"',)
TITLE_MARKS: tuple[bytes, ...] = ()
MOVE_MARKS: tuple[bytes, ...] = (b'"session.context_changed"',)
TASK_MARKS: tuple[bytes, ...] = (b'"subagent.', b'"session.resume"', b'"system.message"')
PROMPT_MARKS: tuple[bytes, ...] = ()

REPLY_GRACE_S = 0.4  # For a queued prompt, a hook or autopilot to carry the turn on
HEADLESS_SIGN, SIGN_WITHIN_CHARS = "You are running in non-interactive mode", 300
ASKS = {"ask_user": Ask.QUESTION, "exit_plan_mode": Ask.PLAN}
# The first words of the types of record. Most of those types tell nothing of the state.
FAMILIES = (
    "assistant", "external_tool", "hook", "human_response", "mcp", "permission", "session", "skill",
    "subagent", "system", "tool", "tool_search",
)  # fmt: skip

Events = tuple[ev.Event, ...]


def header(record: Record, session_id: str) -> ev.Header | None:
    if record.get("type") != "session.start":
        return None
    data = table(record.get("data"))
    context = table(data.get("context"))
    return ev.Header(
        session_id,  # A fork's copy of this record may name the session that it came from
        Tier.INTERACTIVE,
        "its system prompt is not that of a headless run",
        moment(data.get("startTime")) or moment(record.get("timestamp")),
        text(context.get("cwd")),
        branch=text(context.get("branch")),
        version=text(data.get("copilotVersion")),
        announces_process=True,
    )


def read(record: Record, header: ev.Header) -> ev.Reading | None:
    kind, data = text(record.get("type")) or "", table(record.get("data"))
    agent_id, key = text(record.get("agentId")), text(record.get("id"))
    if (events := _events(kind, data, key)) is None:
        return None
    if agent_id and header.tier is Tier.SUBAGENT:
        events = events if agent_id == header.session_id else ()
    elif agent_id and agent_id != header.session_id:
        parent_id = text(data.get("parentId"))
        own = (ev.Delegated(agent_id, events, parent_id),) if events else ()
        events = *own, *_for_root(kind, data, agent_id)
    elif header.tier is Tier.SUBAGENT:
        events = ()
    at = moment(record.get("timestamp"))
    is_copy = bool(at and at < (header.started_at or 0.0))
    return ev.Reading(kind, at, events, copied=is_copy)


def _events(kind: str, data: Record, key: str | None) -> Events | None:
    call_id, request_id = text(data.get("toolCallId")), text(data.get("requestId"))
    match kind:
        case "user.message":
            return _prompt(data)
        case "assistant.turn_start":
            return (ev.Output(),)
        case "assistant.message":
            return _message(data, key)
        case "tool.execution_start" if call_id and data.get("toolName") in tuple(ASKS):
            return (_call(call_id, data["toolName"], data.get("arguments"), is_shown=True),)
        case "tool.execution_complete" if call_id:
            # Neither a shell escape nor the tidying up after a crash is the model's work.
            is_aside = data.get("isUserRequested") is True or data.get("model") == "resumed"
            return () if is_aside else (ev.Returned(call_id),)
        case "permission.requested" if request_id and data.get("resolvedByHook") is not True:
            asked = summary(permission(table(data.get("permissionRequest"))))
            return (ev.Called(request_id, clip(asked), Ask.APPROVAL),)
        case "permission.completed" if request_id:
            return (ev.Returned(request_id),)
        case "session.error":
            return (ev.Errored(clip(text(data.get("message"))), text(data.get("errorType"))),)
        case "abort" if data.get("reason") == "autopilot_credit_limit":
            return (ev.TurnFailed(key, "Autopilot has reached its credit limit", hit_limit=True),)
        case "abort":
            return (ev.Interrupted(),)
    return _of_session(kind, data, key)


def _of_session(kind: str, data: Record, key: str | None) -> Events | None:
    match kind:
        case "session.usage_record":
            return _usage(table(data.get("usage")), key)
        case "session.compaction_complete" if data.get("success") is True:
            return (ev.Measured(None, compacted=True),)
        case "session.task_complete":
            return (ev.Replied(reply_end(text(data.get("summary"))), key, REPLY_GRACE_S),)
        case "session.resume":
            return (ev.Opened(),)
        case "session.context_changed" if cwd := text(data.get("cwd")):
            return (ev.Moved(cwd),)
        case "system.message" if data.get("role") == "system":
            start = (text(data.get("content")) or "")[:SIGN_WITHIN_CHARS]
            return (ev.Driven(by_person=HEADLESS_SIGN not in start),)
        case "subagent.started":
            title = text(data.get("agentDescription")) or text(data.get("agentDisplayName"))
            return ev.TurnStarted(Origin.OTHER), ev.Named(clip(title) or "Subagent")
        case "subagent.completed":
            return (ev.Interrupted() if data.get("cancelled") is True else ev.TurnEnded(),)
        case "subagent.failed":
            return (ev.TurnFailed(key, clip(text(data.get("error")))),)
    return () if kind.partition(".")[0] in FAMILIES else None


def _for_root(kind: str, data: Record, agent_id: str) -> Events:
    match kind:
        case "subagent.started":
            is_background = data.get("executionMode") == "background" and not data.get("parentId")
            return ev.Spawned(agent_id), *([ev.TaskLaunched(agent_id)] if is_background else [])
        case "subagent.completed" | "subagent.failed":
            return (ev.TaskSettled(agent_id, cancelled=data.get("cancelled") is True),)
    return ()


def _prompt(data: Record) -> Events:
    """A prompt that names a source is the client's own, or another agent's."""
    if data.get("source") not in (None, "user") or data.get("isAutopilotContinuation") is True:
        return ()
    if data.get("delivery") == "steering":
        return (ev.Joined(),)
    return ev.TurnStarted(Origin.PERSON), ev.Prompted(clip(text(data.get("content"))))


def _message(data: Record, key: str | None) -> Events:
    words = reply_end(text(data.get("content")))
    calls = [
        _call(call_id, name, one.get("arguments"), is_shown=False)
        for one in tables(data.get("toolRequests"))
        if (call_id := text(one.get("toolCallId"))) and (name := text(one.get("name")))
    ]
    has_more = (whole(data.get("chunkIndex")) or 0) + 1 < (whole(data.get("chunkCount")) or 0)
    if calls or has_more:
        return ev.Output(words), *calls
    return (ev.Replied(words, key, REPLY_GRACE_S, final=True),)


def _call(call_id: str, name: str, arguments: object, *, is_shown: bool) -> ev.Called:
    words = clip(summary(request_of_call(name, arguments)))
    return ev.Called(call_id, words, ASKS.get(name) if is_shown else None)


def _usage(usage: Record, key: str | None) -> Events:
    given, made = whole(usage.get("inputTokens")), whole(usage.get("outputTokens")) or 0
    if given is None:
        return ()
    read = min(whole(usage.get("cacheReadTokens")) or 0, given)
    written = min(whole(usage.get("cacheWriteTokens")) or 0, given - read)
    tokens, model = ev.Tokens(given - read - written, read, written, made), text(usage.get("model"))
    return ev.Measured(given + made, model), ev.Spent(key or "", tokens, model)
