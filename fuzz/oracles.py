"""What must hold of any output, said without the code under test."""

import json
import logging
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import asdict, is_dataclass
from datetime import UTC, datetime

from agent_island.core import reply_size, wording
from agent_island.core.wire import row

REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
# Windows cannot show a time outside these as a local one.
EARLIEST_S, LATEST_S = 0, datetime(3001, 1, 1, tzinfo=UTC).timestamp()
OUTSIDE_JSON = "arguments", "binding"  # These fields hold what another program wrote


def is_unsafe(char: str) -> bool:
    """A terminal would obey it, it reorders the text around it, or it cannot be encoded."""
    is_control = unicodedata.category(char) in ("Cc", "Cs")
    return is_control or unicodedata.bidirectional(char) in REORDERING


def check_line(text: str | None) -> None:
    assert not any(map(is_unsafe, text or "")), ascii(text)


def check_times(value: object) -> None:
    for name, at in _times(value):
        assert EARLIEST_S <= at <= LATEST_S, f"{name} is {at}"


def check_session(session):
    check_times(session)
    json.loads(reply_size.serialise(row(session)))
    said = wording.wait_text(session.wait, time.time()) if session.wait else None
    for text in (session.name, session.title, said):
        check_line(text)


def _times(value: object) -> Iterator[tuple[str, float]]:
    """Each field called `time`, `at` or `..._at`, at any depth."""
    if is_dataclass(value) or hasattr(value, "_asdict"):
        value = asdict(value) if is_dataclass(value) else value._asdict()
    if isinstance(value, dict):
        for name, inner in value.items():
            if name in OUTSIDE_JSON:
                continue
            if (name == "time" or f"_{name}".endswith("_at")) and inner is not None:
                yield name, inner
            else:
                yield from _times(inner)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _times(inner)


class LoggedFaults(logging.Handler):
    """The app logs a fault of its own and carries on, which must not hide it from a fuzzer."""

    def __init__(self) -> None:
        super().__init__()
        self.faults: list[str] = []
        logging.getLogger().addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            self.faults.append(self.format(record))
