"""What a session asks of the person, whole and as it was written. Nothing here is masked."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from agent_island.core.fields import Record, number, table, tables, text

EVERYWHERE = "@@ wherever this occurs in the file"
MAX_COMPARED_LINES = 2_000  # A diff takes quadratic time. Past this, all shows as replaced


class Command(NamedTuple):
    line: str
    folder: str | None = None
    reason: str | None = None  # In the words of the client or its model
    language: str = "bash"


class Script(NamedTuple):
    """A program that calls tools, of which any one may be what asks."""

    source: str
    language: str


class Change(StrEnum):
    EDIT = "edit"
    CREATE = "create"
    WRITE = "write"  # Whatever the file held is replaced, and is not known
    DELETE = "delete"


class FileChange(NamedTuple):
    path: str
    change: Change
    lines: tuple[str, ...] = ()  # Of a unified diff: each starts with +, -, @ or a space
    moved_to: str | None = None


class Edit(NamedTuple):
    files: tuple[FileChange, ...]
    folder: str | None = None  # What the paths are relative to
    reason: str | None = None


class Option(NamedTuple):
    label: str
    description: str | None = None


class Question(NamedTuple):
    text: str
    options: tuple[Option, ...] = ()
    takes_several: bool = False
    about: str | None = None
    bounds: tuple[float, float] | None = None  # Set if it asks for a number


class Questions(NamedTuple):
    questions: tuple[Question, ...]


class Plan(NamedTuple):
    markdown: str


class ToolCall(NamedTuple):
    tool: str
    arguments: Record
    server: str | None = None  # For an MCP server's tool


Request = Command | Script | Edit | Questions | Plan | ToolCall


def summary(request: Request) -> str:
    """The request in a few words, for a preview."""
    match request:
        case Command(words) | Script(words) | Plan(words):
            return words
        case Edit(files):
            return ", ".join(f"{file.change} {file.path}" for file in files)
        case Questions(questions):
            return " ".join(question.text for question in questions)
        case ToolCall(tool, arguments, server):
            named = (
                f"{key}: {value}" for key, value in arguments.items() if isinstance(value, str)
            )
            return "\n".join([f"{server} {tool}" if server else tool, *named])


def tool_call(name: str, arguments: Record) -> ToolCall:
    """Clients name an MCP server's tools `mcp__SERVER__TOOL`."""
    server, _, tool = name.removeprefix("mcp__").partition("__")
    is_mcp = name.startswith("mcp__") and tool
    return ToolCall(tool, arguments, server) if is_mcp else ToolCall(name, arguments)


def questions_in(holder: Record) -> Questions | None:
    asked = tuple(
        _question(words, one)
        for one in tables(holder.get("questions"))
        if (words := text(one.get("question")) or text(one.get("title")))
    )
    return Questions(asked) if asked else None


def replacing(path: object, old: object, new: object, *, everywhere: object = False) -> Edit | None:
    """An edit that replaces `old` by `new`. None unless those and the path are strings."""
    if not (isinstance(path, str) and isinstance(old, str) and isinstance(new, str)):
        return None
    heading = (EVERYWHERE,) if everywhere is True else ()
    return Edit((FileChange(path, Change.EDIT, (*heading, *compared(old, new))),))


def writing(path: object, content: object) -> Edit | None:
    """An edit that writes a whole file. None unless the path and the content are strings."""
    if not (isinstance(path, str) and isinstance(content, str)):
        return None
    return Edit((FileChange(path, Change.WRITE, added(content)),))


def compared(old: str, new: str) -> tuple[str, ...]:
    """The lines of a diff between two parts of a file, whose place in it is not known."""
    from difflib import unified_diff

    before, after = _lines(old), _lines(new)
    if len(before) + len(after) > MAX_COMPARED_LINES:
        return *_signed("-", before), *_signed("+", after)
    # With all the context there is one hunk, and three lines of heading.
    return tuple(islice(unified_diff(before, after, n=MAX_COMPARED_LINES, lineterm=""), 3, None))


def added(content: str) -> tuple[str, ...]:
    return tuple(_signed("+", _lines(content.removesuffix("\n"))))


def _lines(content: str) -> list[str]:
    return content.split("\n") if content else []


def _signed(sign: str, lines: list[str]) -> Iterable[str]:
    return (sign + line for line in lines)


def _question(words: str, given: Record) -> Question:
    low, high, unit = number(given.get("min")), number(given.get("max")), text(given.get("unit"))
    bounds = None if low is None or high is None else (low, high)
    wanted = bounds and f"A number from {low:g} to {high:g}{f' {unit}' if unit else ''}"
    about = _joined(text(given.get("description")), wanted)
    options = _options(given.get("options"))
    takes_several = given.get("multiSelect", given.get("multiple")) is True
    return Question(words, options, takes_several, about, bounds)


def _options(given: object) -> tuple[Option, ...]:
    return tuple(
        Option(label, _joined(*(text(table(one).get(key)) for key in ("description", "preview"))))
        for one in (given if isinstance(given, list) else ())
        if (label := text(one) or text(table(one).get("label")))
    )


def _joined(*lines: str | None) -> str | None:
    return "\n".join(filter(None, lines)) or None
