"""What a document is made of, as plain values that any thread can make."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from agent_island.ui.theme import Tone, Type

# Controls, marks that reorder text, and all else that takes no room or that Qt would act on.
_INVISIBLE = (
    r"\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u2028-\u202e\u2060-\u206f\u2800\u3164\ud800-\udfff\ufdd0-\ufdef\ufe00-\ufe0f"
    r"\ufeff\uffa0\ufff0-\ufffc\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_ODD_SPACES = r"\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"  # A shell does not split at these
# Within an emoji, or a word of a script that needs them, the joiners are part of what is seen.
_JOINED = (
    rf"[^\x00-\x7f{_INVISIBLE}{_ODD_SPACES}](?:\ufe0f?[\u200c\u200d](?=[^\x00-\x7f])|\ufe0f)"
    r"|[\d#*]\ufe0f\u20e3"
)
_IN_PROSE = re.compile(rf"{_JOINED}|([{_INVISIBLE}]+)")
_IN_CODE = re.compile(rf"{_JOINED}|([{_INVISIBLE}{_ODD_SPACES}]+)")
MAX_SPANS = 400  # In one block. Past that it loses its styles, and keeps its words
MAX_BLOCK_CHARS = 3_000  # Qt lays a block out in one go


class Decor(IntEnum):
    """What the view paints behind or beside a block."""

    NONE = 0
    CARD = auto()
    CODE = auto()
    OUTLINE = auto()
    QUOTE = auto()
    RULE = auto()
    FOLDED = auto()
    UNFOLDED = auto()


BOXES = (Decor.CARD, Decor.CODE, Decor.OUTLINE)


class Bullet(IntEnum):
    DOT = auto()
    NUMBER = auto()
    TO_DO = auto()
    DONE = auto()


class Span(NamedTuple):
    text: str
    kind: Type = Type.BODY
    tone: Tone | None = None
    link: str | None = None
    bold: bool = False
    italic: bool = False
    struck: bool = False
    wash: Tone | None = None  # Behind it


class Block(NamedTuple):
    """A paragraph, or one line of code."""

    spans: tuple[Span, ...]
    above: int = 2  # In grid steps
    indent: int = 0  # In pixels
    decor: Decor = Decor.NONE
    opens_box: bool = True  # A box may hold several blocks
    closes_box: bool = True
    wash: Tone | None = None  # Across its box, as for a line of a diff
    bullet: Bullet | None = None
    number: int = 1
    source: str | None = None  # On the first block of some code: all of it, as it was written


class Table(NamedTuple):
    rows: tuple[tuple[tuple[Span, ...], ...], ...]  # The first is its heading
    aligns: tuple[str, ...]  # `left`, `center` or `right`, for each column
    indent: int = 0
    is_cut: bool = False


Part = Block | Table


def visible(spans: Iterable[Span]) -> tuple[Span, ...]:
    """With each character that cannot be seen spelled out, as in `<U+202E>`."""
    shown = [piece for span in spans for piece in _spelled_out(span) if piece.text]
    if len(shown) > MAX_SPANS:
        rest = "".join(span.text for span in shown[MAX_SPANS:])
        shown[MAX_SPANS:] = [Span(rest, shown[0].kind)]
    return tuple(shown)


def spelled_out(text: str, kind: Type = Type.BODY) -> str:
    """Like `visible`, as plain text for a label."""
    return "".join(span.text for span in _spelled_out(Span(text, kind)))


def in_pieces(spans: Iterable[Span]) -> Iterator[tuple[Span, ...]]:
    """The spans in pieces that each fit one block. There is always at least one."""
    piece: list[Span] = []
    room = MAX_BLOCK_CHARS
    for span in spans:
        start = 0
        while len(span.text) - start > room:
            yield (*piece, span._replace(text=span.text[start : start + room]))
            piece, start, room = [], start + room, MAX_BLOCK_CHARS
        piece.append(span._replace(text=span.text[start:]))
        room -= len(span.text) - start
    yield tuple(piece)


def paragraph(*spans: Span, above: int = 2, decor: Decor = Decor.NONE) -> list[Block]:
    pieces = list(in_pieces(visible(spans)))
    return [
        Block(piece, 0 if number else above, 0, decor, number == 0, number == len(pieces) - 1)
        for number, piece in enumerate(pieces)
    ]


def remark(text: str) -> Block:
    """A note from the app about what is shown."""
    return Block((Span(text, Type.SMALL, Tone.DIM),))


def _spelled_out(span: Span) -> Iterator[Span]:
    start = 0
    pattern = _IN_CODE if span.kind is Type.CODE else _IN_PROSE
    for found in pattern.finditer(span.text):
        if found[1]:
            yield span._replace(text=span.text[start : found.start()])
            codes = "".join(f"<U+{ord(char):04X}>" for char in found[1])
            yield span._replace(text=codes, tone=Tone.WARNING, wash=Tone.WARNING)
            start = found.end()
    yield span._replace(text=span.text[start:]) if start else span
