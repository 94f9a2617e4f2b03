"""Reading one field that another machine has sent. What is not understood reads as unknown."""

import re
from enum import Enum
from typing import Any, TypeVar

from agent_island.core.previews import preview

MAX_FOLDER_CHARS = 1_024
MAX_COUNT = 10**12
# Every system can show these, in any time zone.
EARLIEST_TIME_S, LATEST_TIME_S = 172_800, 32_503_680_000

_WORD = r"\w[\w.:-]{0,127}"

Word = TypeVar("Word", bound=Enum)


def member(kind: type[Word], value: object) -> Word | None:
    return next((one for one in kind if one.name.lower() == value), None)


def word(value: object) -> str | None:
    return value if isinstance(value, str) and re.fullmatch(_WORD, value) else None


def line(value: object) -> str | None:
    return preview(value[:MAX_FOLDER_CHARS]) if isinstance(value, str) else None


def folder(value: object) -> str | None:
    """Whole or not at all, since it goes into a command."""
    usable = isinstance(value, str) and 0 < len(value) <= MAX_FOLDER_CHARS and value.isprintable()
    return str(value) if usable else None


def count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value <= MAX_COUNT else None


def moment(value: Any, ahead_s: float) -> float | None:
    """Their time by our clock. Their clock is `ahead_s` ahead of ours."""
    if type(value) not in (int, float) or not 0 <= value < LATEST_TIME_S:
        return None
    return float(min(max(value - ahead_s, EARLIEST_TIME_S), LATEST_TIME_S))


def items(value: object, most: int) -> list[object]:
    return value[:most] if isinstance(value, list) else []
