"""Entries cut down to what the Transcript tab can show. Made off the UI thread."""

from dataclasses import dataclass, replace
from enum import Enum

from agent_island.core import wording
from agent_island.core.page import FOLDED_KINDS, Entry, Kind, size_text, stub_text
from agent_island.core.previews import one_line, printable, shorten
from agent_island.core.requests import Change, Command, Edit, Plan, Questions, Request, Script
from agent_island.ui import words
from agent_island.ui.rendering.parts import Block, Part, Span, paragraph
from agent_island.ui.theme import Type

MAX_SUMMARY_CHARS = 72
# Laying out more than this at once would be felt.
MAX_BRIEF_CHARS, MAX_BRIEF_LINES = 4_000, 80
MAX_OPEN_CHARS, MAX_OPEN_LINES = 20_000, 400


class CallKind(Enum):
    """What a tool call does."""

    READ = "Read", "read {}", "file"
    SEARCH = "Search", "searched {}", "time"
    EDIT = "Edit", "edited {}", "file"
    RUN = "Run", "ran {}", "command"
    PLAN = "Plan", "made {}", "plan"
    ASK = "Ask", "asked {}", "question"
    OTHER = None, "used {}", "tool"

    def __init__(self, verb: str | None, summary: str, noun: str) -> None:
        self.verb = verb  # Begins the call's line
        self._summary, self._noun = summary, noun

    def summary(self, count: int) -> str:
        """Such as `read 3 files`."""
        return self._summary.format(wording.counted(count, self._noun))


_KINDS_BY_TOOL = {
    **dict.fromkeys(("read", "read_file", "view"), CallKind.READ),
    **dict.fromkeys(("grep", "grep_search", "search_file_content", "glob", "rg"), CallKind.SEARCH),
}
_VERBS = {Change.CREATE: "Create", Change.WRITE: "Write", Change.DELETE: "Delete"}


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    seq: int
    kind: Kind | None
    time: float | None
    brief: str  # What shows at first
    opened: str | None = None  # What shows once it is unfolded, if that is more
    lines: int = 1
    whole_size: str | None = None  # Set if even `opened` is not all of it
    tool: str | None = None  # Of a call, whose `brief` is then what the tool acts on
    brief_parts: tuple[Part, ...] = ()  # `brief` and `opened` with formatting, if any
    opened_parts: tuple[Part, ...] = ()
    call_id: str | None = None
    failure: str | None = None  # Of a result
    call_kind: CallKind = CallKind.OTHER
    paths: tuple[str, ...] = ()  # The files of an edit, and its lines added and removed
    added: int = 0
    removed: int = 0


def item_of(entry: Entry, cwd: str | None = None) -> Item:
    if entry.omitted_bytes is not None:
        return Item(entry.seq, None, entry.time, stub_text(entry.omitted_bytes))
    head = _head(entry.text, MAX_OPEN_CHARS, MAX_OPEN_LINES)
    opened = printable(head).rstrip()
    if entry.kind in FOLDED_KINDS:
        line = _first_line(opened)
        brief = line[len(entry.tool) :].lstrip(": ") if entry.tool else line
        if entry.kind is Kind.THINKING:
            brief = line = line.strip("*")
    elif isinstance(entry.request, Plan):
        brief = line = opened
    else:
        brief = line = _head(opened, MAX_BRIEF_CHARS, MAX_BRIEF_LINES).rstrip()
    is_cut = len(head) < len(entry.text)
    has_more, is_reply = is_cut or opened.strip() != line.strip(), entry.kind is Kind.ASSISTANT
    code = f", exit {entry.exit_code}" if entry.exit_code else ""
    item = Item(
        entry.seq,
        entry.kind,
        entry.time,
        brief,
        opened if has_more else None,
        entry.text.count("\n") + 1,
        size_text(len(entry.text.encode("utf-8", "replace"))) if is_cut else None,
        entry.tool and shorten(one_line(entry.tool), MAX_SUMMARY_CHARS),
        _markdown(brief, is_cut=has_more) if is_reply else (),
        _markdown(opened, is_cut=is_cut) if is_reply and has_more else (),
        entry.call_id,
        f"failed{code}" if entry.failed else None,
    )
    return _as_call(item, entry.request, cwd) if entry.kind is Kind.TOOL_CALL else item


def _as_call(item: Item, request: Request | None, cwd: str | None) -> Item:
    from agent_island.ui.rendering.allowance import Allowance
    from agent_island.ui.rendering.code import code_blocks
    from agent_island.ui.rendering.requests import request_parts

    def shown(call_kind: CallKind, brief: str, parts: tuple[Part, ...]) -> Item:
        opened = (item.opened or brief) if parts else None
        return replace(
            item,
            tool=call_kind.verb,
            call_kind=call_kind,
            brief=brief,
            opened=opened,
            opened_parts=parts,
        )

    match request:
        case Command(source, language=language) | Script(source, language):
            brief = _first_line(source) if isinstance(request, Command) else item.brief
            head = printable(_head(source, MAX_OPEN_CHARS, MAX_OPEN_LINES))
            blocks = code_blocks(head, language) if head.strip() != brief else []
            return shown(
                CallKind.RUN, brief, _without_copying(blocks) if item.whole_size else tuple(blocks)
            )
        case Plan(markdown):
            head = printable(_head(markdown, MAX_OPEN_CHARS, MAX_OPEN_LINES))
            return shown(CallKind.PLAN, "", _markdown(head, is_cut=bool(item.whole_size)))
        case Questions():
            return shown(
                CallKind.ASK, "", tuple(request_parts(request, cwd, Allowance(reveals=True)))
            )
        case Edit():
            return _as_edit(item, request, cwd)
    call_kind = _KINDS_BY_TOOL.get((item.tool or "").lower(), CallKind.OTHER)
    if call_kind is CallKind.READ:
        path = (item.opened or f": {item.brief}").partition("\n")[0].partition(": ")[2]
        item = replace(item, brief=_first_line(words.relative(path, cwd)))
    return replace(item, call_kind=call_kind, tool=call_kind.verb or item.tool)


def _as_edit(item: Item, edit: Edit, cwd: str | None) -> Item:
    from agent_island.ui.rendering.code import diff_blocks

    paths = tuple(words.relative(one_line(file.path), edit.folder or cwd) for file in edit.files)
    whole = ["\n".join(file.lines) for file in edit.files]
    parts, lines_left, chars_left = list[Part](), MAX_OPEN_LINES, MAX_OPEN_CHARS
    for file, path, diff in zip(edit.files, paths, whole, strict=True):
        if len(paths) > 1 and lines_left > 0:
            parts += paragraph(Span(f"{_VERBS.get(file.change, 'Edit')} "), Span(path, Type.CODE))
        if head := _head(diff, max(chars_left, 0), max(lines_left, 0)).replace("\r", ""):
            blocks = diff_blocks(head.removesuffix("\n").split("\n"), file.path)
            parts += [blocks[0]._replace(source=diff), *blocks[1:]]
        lines_left, chars_left = lines_left - len(file.lines) - 1, chars_left - len(diff)
    signs = [line[:1] for file in edit.files for line in file.lines]
    is_one = len(paths) == 1
    return replace(
        item,
        tool=_VERBS.get(edit.files[0].change, "Edit") if is_one else "Edit",
        call_kind=CallKind.EDIT,
        brief=shorten(paths[0], 200) if is_one else wording.counted(len(paths), "file"),
        opened=item.opened if parts else None,
        opened_parts=tuple(parts),
        paths=paths,
        added=signs.count("+"),
        removed=signs.count("-"),
    )


def _markdown(text: str, *, is_cut: bool) -> tuple[Part, ...]:
    from agent_island.ui.rendering.markdown import markdown_parts

    parts = markdown_parts(text)
    last = max((n for n, part in enumerate(parts) if getattr(part, "opens_box", True)), default=0)
    return (*parts[:last], *_without_copying(parts[last:])) if is_cut else tuple(parts)


def _without_copying(parts: list[Part] | list[Block]) -> tuple[Part, ...]:
    """Code that may be cut short is not offered for copying."""
    return tuple(one._replace(source=None) if isinstance(one, Block) else one for one in parts)


def _first_line(text: str) -> str:
    return shorten(one_line(text.lstrip()[:MAX_OPEN_CHARS].partition("\n")[0]), MAX_SUMMARY_CHARS)


def _head(text: str, max_chars: int, max_lines: int) -> str:
    return "".join(text[:max_chars].splitlines(keepends=True)[:max_lines])
