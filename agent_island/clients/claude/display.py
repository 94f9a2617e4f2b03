"""A Claude Code record as a person reads it. The client's bookkeeping is left out."""

import re
from collections.abc import Iterator
from functools import partial

from agent_island.clients.claude.requests import request_of_call
from agent_island.clients.claude.user_records import SCHEDULED_TASK
from agent_island.core.fields import Record, table, tables, text, whole
from agent_island.core.page import Kind
from agent_island.core.previews import clip, preview
from agent_island.transcripts.passages import (
    OPENING_KINDS,
    TURN_START,
    Passage,
    call,
    content_text,
    result,
    said,
)
from agent_island.transcripts.prompts import tagged

_MESSAGE_ORIGINS = ("peer", "scheduled", "task_notification")
_PEER_LEAD = "Another Claude session sent a message:\n"
_OUTPUT_TAGS = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
_EXIT_CODE = re.compile("Error: Exit code ([0-9]+)")
_CONTEXT_TAGS = ("<system-reminder>", "<ide_opened_file>", "<ide_selection>")


def in_context(record: Record, earlier: Iterator[Record], is_subagent: bool) -> list[Passage]:
    """As `passages`, with what the records before it add. Those come newest first."""
    found = passages(record, is_subagent)
    chain = (
        (each, passages(each, is_subagent))
        for each in earlier
        if "parentUuid" in each and (is_subagent or each.get("isSidechain") is not True)
    )
    if "parentUuid" in record and _opening(record, found):
        if taken_back := _first_taken_back(record, chain):
            quote = preview(clip(taken_back.text))
            notice = f"Rewound: all from \u201c{quote}\u201d to here was taken back"
            found.insert(1 if found[0] is TURN_START else 0, Passage(Kind.NOTICE, notice))
    elif _is_local_output(record) and _follows_forked_skill(earlier):
        return [Passage(Kind.ASSISTANT, passage.text) for passage in found]
    return found


def _opening(record: Record, found: list[Passage]) -> Passage | None:
    """What was typed or sent, unless it joined a turn that was under way."""
    first = next((passage for passage in found if passage is not TURN_START), None)
    is_input = first and first.kind in OPENING_KINDS and record.get("type") != "attachment"
    return first if is_input else None


def _first_taken_back(
    record: Record, chain: Iterator[tuple[Record, list[Passage]]]
) -> Passage | None:
    """`/rewind` writes nothing. The next input has the same parent as the first one taken back."""
    parent, oldest, has_turn = record["parentUuid"], None, False
    for each, found in chain:
        if each.get("subtype") == "compact_boundary":
            return None
        if each.get("uuid") == parent:
            if found or oldest:
                return None
            parent = each["parentUuid"]  # Bookkeeping may be written ahead of the input
            continue
        oldest = _opening(each, found) or oldest
        has_turn |= any(passage.kind in (Kind.USER, Kind.ASSISTANT) for passage in found)
        if each["parentUuid"] == parent and (parent is None or (oldest and has_turn)):
            return oldest if has_turn else None
    return None


def _is_local_output(record: Record) -> bool:
    """Whether it is the output of a slash command. Older releases write that as a `user` line."""
    words = text(record.get("content") or table(record.get("message")).get("content")) or ""
    is_output = words.startswith("<local-command-stdout>") and "commandRun" not in record
    return is_output and record.get("type") in ("system", "user")


def _follows_forked_skill(earlier: Iterator[Record]) -> bool:
    """A forked skill is written as a person's prompt, and its reply as a command's output."""
    for each in earlier:
        if found := passages(each):
            return found[-1].kind is Kind.USER and found[-1].text.startswith("/")
    return False


def passages(record: Record, is_subagent: bool = False) -> list[Passage]:
    """Claude Code 1.0 writes subagents' lines into their parent's file; those are left out."""
    if record.get("isSidechain") is True and not is_subagent:
        return []
    content = table(record.get("message")).get("content")
    match record.get("type"):
        case "user":
            return _user(record, content)
        case "assistant" if record.get("isApiErrorMessage"):
            return said(Kind.ERROR, content_text(content))
        case "assistant" if isinstance(content, str):
            return said(Kind.ASSISTANT, content)
        case "assistant":
            return [passage for block in tables(content) for passage in _reply(block)]
        case "system":
            return _system(record)
        case "attachment":
            return _attachment(table(record.get("attachment")))
    return []


def _reply(block: Record) -> list[Passage]:
    match block.get("type"):
        case "text":
            return said(Kind.ASSISTANT, block.get("text"))
        case "thinking":
            return said(Kind.THINKING, block.get("thinking"))
        case "tool_use" | "server_tool_use" | "mcp_tool_use":
            name, given = text(block.get("name")) or "tool", block.get("input")
            request = partial(request_of_call, name, table(given), None)
            return [call(name, given, block.get("id"), request)]
    return []


def _user(record: Record, content: object) -> list[Passage]:
    blocks = tables(content)
    results = [_result(block) for block in blocks if block.get("type") == "tool_result"]
    rest = [b for b in blocks if b.get("type") != "tool_result" and not _is_context(b)]
    words = content_text(rest if blocks else content).strip()
    if record.get("isCompactSummary"):
        return said(Kind.SUMMARY, words)
    if record.get("turnOrigin") in _MESSAGE_ORIGINS:
        return [TURN_START, *(_tagged_input(words) or said(Kind.MESSAGE, words))]
    if record.get("isMeta"):
        return said(Kind.NOTICE, words) if words.startswith("Stop hook feedback:") else results
    found = _tagged_input(words)
    if found is None:
        found = said(Kind.USER, words)
    opens_turn = not results and any(p.kind in OPENING_KINDS for p in found)
    return [TURN_START, *found] if opens_turn else [*results, *found]


def _is_context(block: Record) -> bool:
    words = (text(block.get("text")) or "").strip()
    return any(words.startswith(tag) and words.endswith(f"</{tag[1:]}") for tag in _CONTEXT_TAGS)


def _result(block: Record) -> Passage:
    words, failed = content_text(block.get("content")).rstrip(), bool(block.get("is_error"))
    while words.endswith("</system-reminder>") and (start := words.rfind("<system-reminder>")) >= 0:
        words = words[:start].rstrip()
    if failed and not words.startswith("Error"):
        words = f"Error: {tagged(words, 'tool_use_error') or words}"
    code = _EXIT_CODE.match(words) if failed else None
    return result(words, block.get("tool_use_id"), failed=failed, code=code and code[1])


def _tagged_input(words: str) -> list[Passage] | None:
    """What the client itself put in the person's place, or None for a plain prompt."""
    if words.startswith("[Request interrupted by user"):
        return [Passage(Kind.NOTICE, "Interrupted")]
    if words.startswith(("<command-name>", "<command-message>")):
        name = tagged(words, "command-name") or tagged(words, "command-message")
        return said(Kind.COMMAND, f"{name or ''} {tagged(words, 'command-args') or ''}")
    if words.startswith("<bash-input>"):
        return said(Kind.COMMAND, f"! {tagged(words, 'bash-input') or ''}")
    if words.startswith(tuple(f"<{tag}>" for tag in _OUTPUT_TAGS)):
        return said(Kind.TOOL_RESULT, "\n".join(tagged(words, tag) or "" for tag in _OUTPUT_TAGS))
    if words.startswith("<task-notification>"):
        parts = (tagged(words, tag) for tag in ("summary", "result", "system-reminder"))
        return said(Kind.MESSAGE, "\n".join(filter(None, parts)) or words)
    if scheduled := SCHEDULED_TASK.match(words):
        task = words[scheduled.end() :].replace("</scheduled-task>", "", 1).strip()
        return said(Kind.MESSAGE, f"Scheduled task {scheduled[1]}: {task}")
    if words.removeprefix(_PEER_LEAD).startswith("<teammate-message"):
        return said(Kind.MESSAGE, _teammate_messages(words))
    return None


def _teammate_messages(words: str) -> str:
    lines = []
    for message in words.split("<teammate-message")[1:]:
        attributes, _, body = message.partition(">")
        sender = attributes.partition('teammate_id="')[2].partition('"')[0] or "A teammate"
        lines.append(f"{sender}: {body.partition('</teammate-message>')[0].strip()}")
    return "\n".join(lines)


def _system(record: Record) -> list[Passage]:
    words = text(record.get("content")) or ""
    match record.get("subtype"):
        case "compact_boundary":
            return [Passage(Kind.NOTICE, "Context compacted")]
        case "local_command":
            return _tagged_input(words) or []
        case "informational":
            return said(Kind.NOTICE, words)
        case "api_error":
            attempt = whole(record.get("retryAttempt"))
            return said(Kind.NOTICE, f"The request failed; retry {attempt or ''}")
    return []


def _attachment(attachment: Record) -> list[Passage]:
    match attachment.get("type"):
        case "queued_command":
            words = content_text(attachment.get("prompt")).strip()
            from_peer = table(attachment.get("origin")).get("kind") == "peer"
            return _tagged_input(words) or said(Kind.MESSAGE if from_peer else Kind.USER, words)
        case "hook_stopped_continuation":
            return said(Kind.NOTICE, f"Stopped by a hook. {text(attachment.get('message')) or ''}")
    return []
