"""A record of a Codex rollout, as events."""

from collections.abc import Iterator

from agent_island.clients.codex import spending
from agent_island.clients.codex.calls import call_text, question_text, to_dos_in
from agent_island.clients.codex.header import header as header
from agent_island.clients.codex.header import hides_failures, is_inherited
from agent_island.core import events as ev
from agent_island.core.fields import Record, epoch, moment, number, table, tables, text, whole
from agent_island.core.previews import clip
from agent_island.core.replies import reply_end
from agent_island.core.session import Ask, Origin
from agent_island.transcripts.prompts import link_labels, typed_text

SKIPPED_PREFIXES: tuple[bytes, ...] = ()
NEEDED_TYPES: tuple[str, ...] = ("event_msg", "response_item")
IS_IN_TIME_ORDER = True
ROUTINE_MARKS: tuple[bytes, ...] = (
    b'"call_id"',
    b'"encrypted_content"',
    b'"CommandExecution"',
    b'"token_usage_record"',
    b'"token_count"',
)
TITLE_MARKS: tuple[bytes, ...] = ()
MOVE_MARKS: tuple[bytes, ...] = ()
TASK_MARKS: tuple[bytes, ...] = ()
PROMPT_MARKS: tuple[bytes, ...] = (b"turn_trigger",)
SPAWN_MARKS: tuple[bytes, ...] = (b"SubAgentActivity", b"collab_agent_spawn_end")
SPENDING_MARKS: tuple[bytes, ...] = (b'"input_tokens"', b'"task_started"', b'"turn_started"')

# Releases with no end marker write a reply and the tool calls that follow it in one go.
UNMARKED_GRACE_S = 1.5
ORIGINS = {
    "user": Origin.PERSON,
    "exec": Origin.HEADLESS,
    "goal": Origin.CONTINUATION,
    "automation": Origin.SCHEDULE,
    "heartbeat": Origin.SCHEDULE,
}
CALLS = ("function_call", "custom_tool_call", "local_shell_call")
RESULTS = ("function_call_output", "custom_tool_call_output")
BARE_ITEMS = ("message", "reasoning", *CALLS, *RESULTS)
UNEVENTFUL = (
    *("session_meta", "turn_context", "world_state", "retained_context", "dynamic_tools_updated"),
    *("inter_agent_communication", "inter_agent_communication_metadata"),
    *("security_risk_score", "realtime_item"),
)
IMPORTED_TURN = "external-import-turn-"
# These answer a request of the front end's, and the turn goes on.
HARMLESS_ERRORS = ("thread_rollback_failed", "active_turn_not_steerable")
EDITOR_REQUEST = "## My request for Codex:"

Events = tuple[ev.Event, ...]


def read(record: Record, header: ev.Header) -> ev.Reading | None:
    kind, payload = text(record.get("type")), table(record.get("payload"))
    ordinal = whole(record.get("ordinal"))
    label = text(payload.get("type")) or kind or "state"
    at = moment(record.get("timestamp"))
    events: Events = ()
    if ordinal is not None and ordinal < (header.first_own_ordinal or 0):
        at = None  # A copy of the parent's history, with fresh times
    elif kind in ("event_msg", "response_item") and not text(payload.get("type")):
        return None
    elif kind == "event_msg":
        events = _event(label, payload, header)
    elif kind == "response_item":
        events = _item(label, payload, may_end=ordinal is None and "phase" not in payload)
    elif kind == "message" and record.get("role") == "user":
        prompt = _typed(_content(record))
        events = (ev.Prompted(prompt),) if prompt else ()
    elif kind in BARE_ITEMS:
        events = _item(label, record, may_end=True)
    elif kind == "token_usage_record":
        events = *_measured(payload.get("usage")), *spending.recorded(payload, at)
    elif kind == "turn_context" and (model := text(payload.get("model"))):
        events = (ev.UsesModel(model),)
    elif kind == "compacted":
        events = ev.Chore(), ev.Measured(None, compacted=True)
    elif kind not in UNEVENTFUL and not (kind is None and {"record_type", "id"} & record.keys()):
        return None
    imported = (text(payload.get("turn_id")) or "").startswith(IMPORTED_TURN)
    return ev.Reading(label, at, events, copied=imported)


def _event(kind: str, payload: Record, header: ev.Header) -> Events:
    match kind:
        case "task_started" | "turn_started":
            trigger = text(table(payload.get("turn_attribution")).get("turn_trigger"))
            copied = is_inherited(payload, header)
            origin = ORIGINS.get(trigger or "", Origin.OTHER)
            own = header.front_end if header.silent_front_end else None
            via = (own or "codex_exec") if origin is Origin.HEADLESS else None
            return (ev.TurnStarted(origin, marked=True, copied=copied, headless_via=via),)
        case "task_complete" | "turn_complete":
            return _ended(payload, header)
        case "error" if _cause(payload) not in HARMLESS_ERRORS:
            return (ev.Errored(clip(text(payload.get("message"))), _cause(payload)),)
        case "turn_aborted" | "thread_rolled_back":
            return (ev.Interrupted(),)
        case "context_compacted":
            return (ev.Chore(),)
        case "entered_review_mode" | "exited_review_mode":
            return (ev.Reviewed(),)
        case "thread_goal_updated" if goal := text(table(payload.get("goal")).get("objective")):
            return (ev.Named(clip(goal) or goal),)
        case "user_message":
            return (_prompted(text(payload.get("message"))),)
        case "agent_message":
            return (ev.Output(reply_end(text(payload.get("message")))),)
        case "item_completed":
            return _completed(table(payload.get("item")))
        case "token_count":
            return _counted(payload, header)
        case "collab_agent_spawn_end" if thread_id := text(payload.get("new_thread_id")):
            return (ev.Spawned(thread_id),)
    return ()


def _cause(error: Record) -> str | None:
    """The error's code: a word, or the only key of an object."""
    info = error.get("codex_error_info")
    code = text(info) or next(iter(table(info)), None)
    return None if code == "other" else code


def _ended(payload: Record, header: ev.Header) -> Events:
    key, error = text(payload.get("turn_id")), payload.get("error")
    if not error:
        reply = reply_end(text(payload.get("last_agent_message")))
        return (ev.TurnEnded(key, reply, may_hide_failure=hides_failures(header)),)
    cause = _cause(table(error))
    message = clip(text(error) or text(table(error).get("message")))
    failed = ev.TurnFailed(key, message, hit_limit=cause == "usage_limit_exceeded", cause=cause)
    # The count that was written for an overflow is made up.
    return (ev.Measured(None), failed) if cause == "context_window_exceeded" else (failed,)


def _completed(item: Record) -> Events:
    key = text(item.get("id"))
    match item.get("type"):
        case "UserMessage":
            return (_prompted(_content(item)),)
        case "AgentMessage" if item.get("delivery") == "async" and item.get("questions"):
            return (ev.Proposed(Ask.QUESTION, key, question_text(item) or clip(_content(item))),)
        case "AgentMessage":
            return (ev.Output(reply_end(_content(item))),)
        case "Plan":
            lines = (clip(text(item.get("text"))) or "").strip().splitlines()
            return (ev.Proposed(Ask.PLAN, key, lines[0].lstrip("# ") if lines else None),)
        case "EnteredReviewMode" | "ExitedReviewMode":
            return (ev.Reviewed(),)
        case "SubAgentActivity" if item.get("kind") == "started":
            spawn_id = text(item.get("agent_thread_id")) or key
            return (ev.Spawned(spawn_id),) if spawn_id else ()
        case "CommandExecution" if item.get("source") == "user_shell":
            return (ev.Chore(),)
    return ()


def _item(kind: str, item: Record, *, may_end: bool) -> Events:
    call_id = text(item.get("call_id"))
    if kind in CALLS and call_id:
        ask = Ask.QUESTION if item.get("name") == "request_user_input" else None
        return ev.Called(call_id, call_text(item), ask), *to_dos_in(item)
    if kind in RESULTS and call_id:
        return (ev.Returned(call_id),)
    if kind == "message" and item.get("role") == "assistant" and may_end:
        return (ev.Replied(reply_end(_content(item)), None, UNMARKED_GRACE_S),)
    return (ev.Output(),) if kind in ("reasoning", "web_search_call") else ()


def _content(item: Record) -> str | None:
    return "\n".join(text(part.get("text")) or "" for part in tables(item.get("content"))) or None


def _typed(prompt: str | None) -> str | None:
    return link_labels(typed_text(prompt.rpartition(EDITOR_REQUEST)[2])) if prompt else None


def _prompted(prompt: str | None) -> ev.Prompted:
    if prompt and prompt[:64].lstrip().startswith("<heartbeat"):
        return ev.Prompted(None, Origin.SCHEDULE)
    return ev.Prompted(_typed(prompt))


def _measured(usage: object) -> Events:
    tokens = whole(table(usage).get("total_tokens"))
    return (ev.Measured(tokens),) if tokens else ()


def _counted(payload: Record, header: ev.Header) -> Events:
    size = _measured(table(payload.get("info")).get("last_token_usage"))
    return *size, *spending.counted(payload, header), *_limits(table(payload.get("rate_limits")))


def _limits(limits: Record) -> Iterator[ev.RateLimit]:
    for window in (table(limits.get("primary")), table(limits.get("secondary"))):
        if (used := number(window.get("used_percent"))) is not None:
            minutes, resets_at = whole(window.get("window_minutes")), window.get("resets_at")
            yield ev.RateLimit(
                text(limits.get("limit_id")) or "codex", minutes, used, epoch(resets_at)
            )
