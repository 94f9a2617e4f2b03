"""Bytes to records."""

import json
from codecs import BOM_UTF8

from agent_island.core.fields import Record

MAX_RECORD_BYTES = 14 * 2**20


def parse(data: bytes) -> Record | None:
    """The JSON object in these bytes, or None if they hold anything else."""
    try:
        # The standard parser, because Claude Code writes lone surrogates, which faster ones reject.
        value = json.loads(data.removeprefix(BOM_UTF8).decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
