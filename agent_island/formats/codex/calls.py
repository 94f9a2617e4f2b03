"""What a Codex tool call would do or asks, in words for a preview."""

import json
import re

from agent_island.core.previews import clip
from agent_island.formats.fields import Record, table, tables, text
from agent_island.formats.records import parse

# Current models wrap a command in JavaScript, which is read as text and never run.
_WRAPPED_COMMAND = re.compile(r'\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*+")')
MAX_ARGUMENT_CHARS = 64_000


def call_text(call: Record) -> str | None:
    name = text(call.get("name"))
    if script := clip(text(call.get("input"))):
        return _wrapped_command(script) or script
    source = text(call.get("arguments")) or ""
    arguments = table(call.get("action"))
    if source and len(source) <= MAX_ARGUMENT_CHARS:
        arguments = table(parse(source.encode(errors="replace")))
    command = arguments.get("cmd") or arguments.get("command")
    if isinstance(command, list):
        command = " ".join(filter(None, map(text, command)))
    return clip(text(command) or question_text(arguments) or name)


def question_text(holder: Record) -> str | None:
    first = next(iter(tables(holder.get("questions"))), {})
    return clip(text(first.get("question")) or text(first.get("title")))


def _wrapped_command(script: str) -> str | None:
    try:
        return text(json.loads(match[1])) if (match := _WRAPPED_COMMAND.search(script)) else None
    except ValueError:
        return None
