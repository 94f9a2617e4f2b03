"""All that a command prints goes through here, so that no control character reaches a terminal."""

import errno
import io
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from agent_island.core.errors import IslandError
from agent_island.core.previews import one_line, printable, shorten
from agent_island.core.reply_size import fit, serialise
from agent_island.core.wire import Json

if TYPE_CHECKING:
    from agent_island.core.outcome import Outcome

COLUMN_GAP = "  "
PATIENCE_S = 0.5


def prepare_streams() -> None:
    """UTF-8 whatever the locale. A windowed program on Windows starts with no streams at all."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def emit(value: Json) -> None:
    """One line of JSON, flushed at once."""
    with _printing():
        sys.stdout.buffer.write(serialise(fit(value)) + b"\n")
        sys.stdout.buffer.flush()


def say(text: str) -> None:
    with _printing():
        print(printable(text), flush=True)


@contextmanager
def _printing() -> Iterator[None]:
    """Raises BrokenPipeError if the reader has left, and IslandError for any other failure."""
    try:
        yield
    except OSError as error:
        discard_output()
        # Windows has a second number for a closed pipe.
        if error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL):
            raise BrokenPipeError from error
        raise IslandError(f"cannot print ({error.strerror}); send the output elsewhere") from error


def discard_output() -> None:
    """Send stdout nowhere, or Python would complain again when it flushes at exit."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def warn(text: str) -> None:
    print(f"agent-island: {one_line(text)}", file=sys.stderr, flush=True)


class ProgressLine:
    """For a person at a terminal, once the work has taken a while. Close it before printing."""

    def __init__(self, doing: str) -> None:
        self._doing, self._shown = doing, ""
        self._from = time.monotonic() + PATIENCE_S if sys.stderr.isatty() else float("inf")

    def show(self, done: float) -> None:
        if time.monotonic() > self._from and (line := f"{self._doing}: {done:.0%}") != self._shown:
            self._shown = line
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
        self._shown = ""


def table(header: Sequence[str], rows: Sequence[Sequence[str]], max_chars: int = 400) -> None:
    lines = [[shorten(one_line(cell), max_chars) for cell in line] for line in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    padded = (COLUMN_GAP.join(map(_padded, line, widths)).rstrip() for line in lines)
    say("\n".join(padded))


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two."""
    if text.removesuffix("…").isascii():
        return len(text)
    from rich.cells import cell_len  # Most tables do without its import

    return cell_len(text)


def tell(outcome: "Outcome", *, as_json: bool = False) -> None:
    if not outcome.done:
        raise IslandError(": ".join(filter(None, (outcome.message, outcome.command))))
    emit({"message": outcome.message}) if as_json else say(outcome.message)
