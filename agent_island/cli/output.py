"""All that a command prints goes through here, so that no control character reaches a terminal."""

import io
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_island.core.errors import IslandError
from agent_island.core.fitting import fit, serialise
from agent_island.core.previews import one_line, printable, shorten
from agent_island.core.wire import Json

if TYPE_CHECKING:
    from agent_island.core.outcome import Outcome

COLUMN_GAP = "  "


def prepare_streams() -> None:
    """UTF-8 whatever the locale. A windowed program on Windows starts with no streams at all."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def emit(value: Json) -> None:
    """One line of JSON, flushed at once."""
    sys.stdout.buffer.write(serialise(fit(value)) + b"\n")
    sys.stdout.buffer.flush()


def say(text: str) -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(f"agent-island: {one_line(text)}", file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], max_chars: int = 400) -> None:
    lines = [[shorten(one_line(cell), max_chars) for cell in line] for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (COLUMN_GAP.join(map(str.ljust, line, widths)).rstrip() for line in lines)
    say("\n".join(padded))


def tell(outcome: "Outcome", *, as_json: bool = False) -> None:
    if not outcome.done:
        raise IslandError(": ".join(filter(None, (outcome.message, outcome.command))))
    emit({"message": outcome.message}) if as_json else say(outcome.message)
