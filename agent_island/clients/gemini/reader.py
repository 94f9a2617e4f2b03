"""What each record of a Gemini CLI chat means.

Nothing marks a turn. A message is written again, under its own id and time, whenever its tool calls
change. Patches remove cancelled and failed turns from the model's history, and are not applied.
"""

import re

from agent_island.clients.gemini.requests import request_of
from agent_island.core import events as ev
from agent_island.core.fields import Record, moment, table, tables, text, whole
from agent_island.core.previews import clip
from agent_island.core.records import parse
from agent_island.core.replies import reply_end
from agent_island.core.requests import summary
from agent_island.core.session import Ask, Origin, Tier
from agent_island.core.to_dos import listed_in

SKIPPED_PREFIXES: tuple[bytes, ...] = (b'{"$set":{"lastUpdated"',)
NEEDED_TYPES: tuple[str, ...] = ()
IS_IN_TIME_ORDER = False
ROUTINE_MARKS: tuple[bytes, ...] = ()
SPAWN_MARKS: tuple[bytes, ...] = (b'"invoke_agent"',)
SPENDING_MARKS: tuple[bytes, ...] = (b'"tokens":{',)
TITLE_MARKS: tuple[bytes, ...] = (b'{"$set":{"summary"',)
MOVE_MARKS: tuple[bytes, ...] = ()
TASK_MARKS: tuple[bytes, ...] = ()
PROMPT_MARKS: tuple[bytes, ...] = ()

# A step that calls tools looks like a reply until it is written again. An empty one may be retried.
REPLY_GRACE_S, EMPTY_REPLY_GRACE_S = 0.4, 2.0
SUMMARY_TAG, CONTEXT_TAG = "<state_snapshot>", "<session_context>"
SHELL_ESCAPE = "I ran the following shell command:"
CANCELLED = "Request cancelled."
ASKS = {"ask_user": Ask.QUESTION, "exit_plan_mode": Ask.PLAN}
ENDED = "success", "error", "cancelled"
# It gives up on a turn with no more than a notice.
_GAVE_UP = re.compile(
    r"Agent execution stopped|Response (stopped|truncated)|The session has reached the maximum"
    r"|A potential loop was detected|Sending this message .* might exceed"
)

Events = tuple[ev.Event, ...]


def header(record: Record, session_id: str) -> ev.Header | None:
    if not ((own_id := text(record.get("sessionId"))) and "projectHash" in record):
        return None
    started_at = moment(record.get("startTime"))
    if record.get("kind") == "subagent":
        return ev.Header(own_id, Tier.SUBAGENT, "its kind is subagent", started_at)
    return ev.Header(own_id, Tier.INTERACTIVE, "nothing shows it to be a headless run", started_at)


def read(record: Record, header: ev.Header) -> ev.Reading | None:
    kind, at = text(record.get("type")), moment(record.get("timestamp"))
    content = record.get("content")
    match kind:
        case "user":
            events = _prompt(record)
            is_prompt = bool(events) and isinstance(events[0], ev.TurnStarted)
            return ev.Reading("a prompt", at, events, may_be_retold=is_prompt)
        case "gemini" if calls := tables(record.get("toolCalls")):
            at = max(
                filter(None, (at, *(moment(one.get("timestamp")) for one in calls))), default=None
            )
            return ev.Reading("a tool call", at, _calls(record, calls))
        case "gemini" if isinstance(content, str):  # A copy holds a list
            grace_s = REPLY_GRACE_S if content.strip() else EMPTY_REPLY_GRACE_S
            reply = ev.Replied(reply_end(content), text(record.get("id")), grace_s, final=True)
            return ev.Reading("a reply", at, (ev.Retold(False), *_usage(record), reply))
        case "error":
            return ev.Reading("an error", at, _error(words_of(content)))
        case "info" | "warning":
            return ev.Reading("a notice", at, (ev.Retold(False), *_notice(words_of(content))))
        case "gemini":
            return ev.Reading("a copy of a reply", at, ())
    return _change(record, header)


def words_of(content: object) -> str:
    """A text, or a list of parts."""
    return text(content) or "".join(text(part.get("text")) or "" for part in tables(content))


def typed_words(record: Record) -> str:
    """The prompt as it was typed, before the client put files and commands' output into it."""
    return words_of(record.get("displayContent")) or words_of(record.get("content"))


def error_text(words: str) -> str:
    """The service's own message, out of its wrapping."""
    inner = words.removeprefix("[API Error: ").removesuffix("]")
    error = table((parse(inner.encode(errors="replace")) or {}).get("error"))
    return text(error.get("message")) or (inner if words.startswith("[API") else words)


def _change(record: Record, header: ev.Header) -> ev.Reading | None:
    if title := text(table(record.get("$set")).get("summary")):
        is_result = header.tier is Tier.SUBAGENT
        return ev.Reading("a summary", None, () if is_result else (ev.Titled(title, False),))
    if "$patch" in record:
        return ev.Reading("a patch", None, (ev.Retold(False),))
    is_known = record.keys() & {"$set", "$rewindTo", "projectHash"}
    return ev.Reading("a change", None, ()) if is_known else None


def _prompt(record: Record) -> Events:
    words, parts = typed_words(record), tables(record.get("content"))
    if any("functionResponse" in part for part in parts):
        return ()  # Its call's own record has told of the end
    if SUMMARY_TAG in words and words.rstrip().removesuffix("```").rstrip().endswith("snapshot>"):
        return ev.Measured(None, compacted=True), ev.Retold(True)
    if words.startswith((CONTEXT_TAG, SHELL_ESCAPE)):
        return ()
    return ev.TurnStarted(Origin.PERSON), ev.Prompted(clip(words))


def _calls(record: Record, calls: list[Record]) -> Events:
    events: list[ev.Event] = [ev.Retold(False), *_usage(record)]
    if not any(call.get("status") in ENDED for call in calls):
        events.append(ev.Output(reply_end(words_of(record.get("content")))))
    for call in calls:
        call_id, name, status = (
            text(call.get("id")) or "",
            text(call.get("name")),
            call.get("status"),
        )
        events += [ev.Spawned(call_id)] if name == "invoke_agent" else []
        events += listed_in(table(call.get("args"))) if name == "write_todos" else ()
        if status not in ENDED:
            events.append(ev.Called(call_id, clip(summary(request_of(call))), ASKS.get(name or "")))
        elif (name, status) == ("complete_task", "success"):
            events.append(ev.TurnEnded(call_id))
        else:
            events.append(ev.Returned(call_id))
    is_stopped = all(call.get("status") == "cancelled" for call in calls)
    return (*events, ev.Interrupted()) if is_stopped else tuple(events)


def _usage(record: Record) -> Events:
    tokens, model = table(record.get("tokens")), text(record.get("model"))
    if not (total := whole(tokens.get("total"))):
        return (ev.UsesModel(model),) if model else ()
    cached = min(whole(tokens.get("cached")) or 0, total)
    made = min(sum(whole(tokens.get(key)) or 0 for key in ("output", "thoughts")), total - cached)
    counts = ev.Tokens(total - cached - made, cached, output=made)
    return ev.Measured(total, model), ev.Spent(text(record.get("id")) or "", counts, model)


def _error(words: str) -> Events:
    """The error of a slash command is written in the same way, and is no turn's."""
    is_turns = words.startswith("[API Error")
    return (ev.Retold(False), ev.TurnFailed(None, clip(error_text(words)))) if is_turns else ()


def _notice(words: str) -> Events:
    if words == CANCELLED:
        return (ev.Interrupted(),)
    return (ev.Errored(clip(words)),) if _GAVE_UP.search(words[:200]) else ()
