"""All that a command prints goes through here, so that no control character reaches a terminal."""

import json
import sys
from collections.abc import Sequence

from agent_island.core.previews import one_line, printable, shorten

COLUMN_GAP = "  "


def emit(value: object) -> None:
    """One line of JSON, flushed at once. It is all ASCII, so it is valid in any encoding."""
    print(json.dumps(value), flush=True)


def say(text: str) -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(f"agent-island: {one_line(text)}", file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], max_chars: int = 400) -> None:
    lines = [[shorten(one_line(cell), max_chars) for cell in line] for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (COLUMN_GAP.join(map(str.ljust, line, widths)).rstrip() for line in lines)
    say("\n".join(padded))
