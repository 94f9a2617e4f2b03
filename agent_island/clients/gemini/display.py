"""A record of Gemini CLI as a person reads it: each message once, also one that a patch removed."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from agent_island.clients.gemini import reader
from agent_island.clients.gemini.requests import request_of
from agent_island.core import events as ev
from agent_island.core.fields import Record, table, tables, text
from agent_island.core.page import Kind
from agent_island.core.session import Tier
from agent_island.transcripts.passages import TURN_START, Passage, call, flat, result, said

REPEATS_WITHIN = 8  # A message is written again within this many records
_EXIT_CODE = re.compile("^Exit Code: ([0-9]+)$", re.MULTILINE)
_PROCESS_GROUP = re.compile(r"\nProcess Group PGID: [0-9]+\Z")
_ANY_HEADER = ev.Header("", Tier.INTERACTIVE, "")


def passages(record: Record, earlier: Iterator[Record]) -> list[Passage]:
    """What the record adds for a reader. `earlier` are the records before it, newest first."""
    words = reader.words_of(record.get("content"))
    match record.get("type"):
        case "user":
            return [] if _is_retold(earlier) else _from_user(record)
        case "gemini":
            same = (
                one for one in islice(earlier, REPEATS_WITHIN) if one.get("id") == record.get("id")
            )
            return _from_model(record, next(same, None))
        case "error":
            return said(Kind.ERROR, reader.error_text(words))
        case "info" | "warning":
            return said(Kind.NOTICE, "Interrupted" if words == reader.CANCELLED else words)
    return [Passage(Kind.NOTICE, "Rewound")] if "$rewindTo" in record else []


def _is_retold(earlier: Iterator[Record]) -> bool:
    for record in earlier:
        reading = reader.read(record, _ANY_HEADER)
        for event in reading.events if reading else ():
            if isinstance(event, ev.Retold):
                return event.begins
    return False


def _from_user(record: Record) -> list[Passage]:
    parts, words = tables(record.get("content")), reader.typed_words(record)
    if results := [table(part["functionResponse"]) for part in parts if "functionResponse" in part]:
        return list(map(_result, results))
    reading = reader.read(record, _ANY_HEADER)
    if reading and reading.may_be_retold:
        return [TURN_START, *said(Kind.USER, words or "[attachment]")]
    if reading and reading.events:
        return [Passage(Kind.NOTICE, "Context compacted"), *said(Kind.SUMMARY, words)]
    if not words.startswith(reader.SHELL_ESCAPE):
        return []
    command, output = [*words.split("```")[1::2], "", ""][:2]
    typed = Passage(Kind.COMMAND, f"! {command.removeprefix('sh').strip()}")
    return [typed, *said(Kind.TOOL_RESULT, output)]


def _from_model(record: Record, before: Record | None) -> list[Passage]:
    """`before` is the same message as it was last written."""
    known = [one.get("id") for one in tables((before or {}).get("toolCalls"))]
    calls = [
        call(one.get("name"), one.get("args"), one.get("id"), partial(request_of, one))
        for one in tables(record.get("toolCalls"))
        if one.get("id") not in known
    ]
    if before or not isinstance(record.get("content"), str):
        return calls
    thoughts = (text(one.get("description")) for one in tables(record.get("thoughts")))
    thinking = said(Kind.THINKING, "\n\n".join(filter(None, thoughts)))
    return [*thinking, *said(Kind.ASSISTANT, record["content"]), *calls]


def _result(answer: Record) -> Passage:
    response = table(answer.get("response"))
    words = flat(response.get("output", response.get("error", response)))
    words = words.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    code = None
    if answer.get("name") == "run_shell_command":
        words = _PROCESS_GROUP.sub("", words).removeprefix("Output: ")
        code = _EXIT_CODE.search(words[-200:])
    return result(words, answer.get("id"), failed="error" in response, code=code and code[1])
