"""What following a transcript needs from a client's format. A module can be a `Reader`."""

from typing import Protocol

from agent_island.core.events import Header, Reading
from agent_island.core.fields import Record


class Reader(Protocol):
    # A line that starts with one of these is of no use, and is not worth parsing.
    SKIPPED_PREFIXES: tuple[bytes, ...]
    # The types of record that tell the state, so that a change in their shape is a fault.
    NEEDED_TYPES: tuple[str, ...]
    # Whether it is known never to write an old record again.
    IS_IN_TIME_ORDER: bool
    # A tool call, its result or its usage holds one of these.
    ROUTINE_MARKS: tuple[bytes, ...]
    # Lines that matter long after their turn hold one of these, so they are found unparsed.
    SPAWN_MARKS: tuple[bytes, ...]
    SPENDING_MARKS: tuple[bytes, ...]  # A call's usage, and what tells whether that is a copy
    TITLE_MARKS: tuple[bytes, ...]
    MOVE_MARKS: tuple[bytes, ...]
    TASK_MARKS: tuple[bytes, ...]
    PROMPT_MARKS: tuple[bytes, ...]

    def header(self, record: Record, session_id: str) -> Header | None:
        """The header, if this record of a file that is named for `session_id` gives one."""

    def read(self, record: Record, header: Header) -> Reading | None:
        """The record's events, or None if it is not understood."""
