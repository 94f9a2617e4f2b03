"""An item of the Transcript tab, as the parts of a document."""

import time
from collections.abc import Iterator, Sequence
from enum import StrEnum

from agent_island.core import wording
from agent_island.core.page import FOLDED_KINDS, LABELS, Kind
from agent_island.ui.rendering.parts import Block, Decor, Part, Span, paragraph
from agent_island.ui.sessions.transcript_folds import Look
from agent_island.ui.sessions.transcript_items import CallKind, Item
from agent_island.ui.theme import GRID, MARK_SIZE, Tone, Type

FOLD_INDENT = MARK_SIZE + GRID

_HEADING_TONES = {Kind.USER: Tone.ACCENT, Kind.COMMAND: Tone.ACCENT, Kind.ERROR: Tone.ERROR}
_CARDED_KINDS = (Kind.USER, Kind.COMMAND, Kind.MESSAGE)


class LinkAction(StrEnum):
    """Our own links in the document, written as `action:seq`."""

    FOLD = "fold"
    FOLD_RUN = "fold-run"
    COPY = "copy"


def item_parts(item: Item, look: Look, excerpt: str | None = None) -> Iterator[Part]:
    """`excerpt` is a passage that was found beyond what can be shown of it."""
    if look.run:
        yield _run_line(look.run, is_open=look.is_shown)
    if not look.is_shown:
        return
    if item.kind is None or item.kind is Kind.NOTICE:
        yield Block((Span(item.brief, Type.SMALL, Tone.DIM if item.kind else Tone.WARNING),), 3)
    elif item.kind in FOLDED_KINDS:
        indent = FOLD_INDENT * (1 + look.is_in_run)
        yield from (one._replace(indent=one.indent + indent) for one in _step(item, look))
    else:
        yield from _message(item, item.kind, look.is_open and item.opened is not None)
    if excerpt:
        yield from paragraph(
            Span("Further on: ", tone=Tone.DIM), Span(excerpt), decor=Decor.OUTLINE
        )


def _message(item: Item, kind: Kind, is_open: bool) -> Iterator[Part]:
    when = "" if item.time is None else f" · {wording.moment(item.time, time.time())}"
    heading = [
        Span(LABELS[kind], Type.CAPTION, _HEADING_TONES.get(kind, Tone.DIM)),
        Span(when, Type.CAPTION, Tone.DIM),
    ]
    text = (is_open and item.opened) or item.brief
    if kind is Kind.ASSISTANT:
        copy = Span("Copy", Type.SMALL, Tone.DIM, f"{LinkAction.COPY}:{item.seq}")
        yield Block((*heading, Span("     ", Type.SMALL), copy), 4)
        yield from item.opened_parts if is_open else item.brief_parts
    elif kind in _CARDED_KINDS:
        body = Span(text, Type.CODE if kind is Kind.COMMAND else Type.BODY)
        yield Block(tuple(heading), 4, decor=Decor.CARD, closes_box=False)
        yield Block((body,), decor=Decor.CARD, opens_box=False)
    else:
        yield from (Block(tuple(heading), 4), Block((Span(text),), 1))
    if item.opened is not None:
        label = "Show less" if is_open else "Show more"
        fold = Span(label, Type.SMALL, Tone.ACCENT, f"{LinkAction.FOLD}:{item.seq}")
        yield Block((fold, Span("    ", Type.SMALL), *_copy_link(item)), 1)


def _step(item: Item, look: Look) -> Iterator[Part]:
    result = look.result
    # Beside a diff or a plan, the client's word that it went well says nothing.
    is_told = result and (result.failure or item.call_kind not in (CallKind.EDIT, CallKind.PLAN))
    bodies = [item] if item.opened else []
    bodies += [result] if result and is_told and (result.opened or result.brief) else []
    decor = Decor.NONE if not bodies else Decor.UNFOLDED if look.is_open else Decor.FOLDED
    link = f"{LinkAction.FOLD}:{item.seq}" if bodies else None
    spans = tuple(span._replace(link=link) for span in _step_words(item, result))
    yield Block(spans, 1 if look.is_in_run else 2, decor=decor)
    for one in bodies if look.is_open else ():
        is_prose = one.kind in (Kind.THINKING, Kind.SUMMARY) or item.call_kind is CallKind.ASK
        plain = Span(one.opened or one.brief, Type.BODY if is_prose else Type.CODE)
        source = None if one.whole_size else plain.text
        yield from one.opened_parts or [Block((plain,), decor=Decor.CODE, source=source)]
        if one.whole_size:
            yield Block(_copy_link(one), 1)


def _step_words(item: Item, result: Item | None) -> Iterator[Span]:
    if item.tool:
        yield Span(f"{item.tool}  ", bold=True)
        yield Span(item.brief, Type.CODE)
        yield from _changes([item])
    else:
        is_output = item.kind is Kind.TOOL_RESULT and item.brief
        yield Span(f"{LABELS[item.kind or Kind.NOTICE]}  ", tone=Tone.DIM)
        yield Span(item.brief or "(empty)", Type.CODE if is_output else Type.BODY, Tone.DIM)
    outcome = result or item
    if outcome.failure:
        failure = "not approved" if item.call_kind is CallKind.PLAN else outcome.failure
        yield Span(f"  · {failure}", tone=Tone.ERROR)
    elif (
        outcome.kind is Kind.TOOL_RESULT
        and outcome.lines > 1
        and item.call_kind is not CallKind.EDIT
    ):
        yield Span(f"  · {outcome.lines:,}\u00a0lines", Type.SMALL, Tone.DIM)


def _run_line(run: Sequence[Item], *, is_open: bool) -> Block:
    calls, phrases = [item for item in run if item.kind is Kind.TOOL_CALL], []
    for call_kind in CallKind:
        own = [item for item in calls if item.call_kind is call_kind]
        paths = {path for item in own for path in item.paths}
        if own:
            phrases.append(call_kind.summary(len(paths or own)))
    text = ", ".join(phrases) or wording.counted(len(run), "step")
    link = f"{LinkAction.FOLD_RUN}:{run[0].seq}"
    spans = Span(text[0].upper() + text[1:], tone=Tone.DIM), *_changes(calls)
    decor = Decor.UNFOLDED if is_open else Decor.FOLDED
    return Block(tuple(span._replace(link=link) for span in spans), 2, FOLD_INDENT, decor)


def _changes(calls: Sequence[Item]) -> Iterator[Span]:
    if added := sum(item.added for item in calls):
        yield Span(f"  +{added:,}", tone=Tone.ACCENT)
    if removed := sum(item.removed for item in calls):
        yield Span(f"  \u2212{removed:,}", tone=Tone.ERROR)


def _copy_link(item: Item) -> tuple[Span, ...]:
    label, link = f"Copy all {item.whole_size}", f"{LinkAction.COPY}:{item.seq}"
    return (Span(label, Type.SMALL, Tone.ACCENT, link),) if item.whole_size else ()
