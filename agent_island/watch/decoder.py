"""Lines of one transcript into its digest, with a count of what could not be used."""

import re
from collections import Counter

from agent_island.core.digest import Digest, fold
from agent_island.core.events import Header, Reading
from agent_island.core.session import Tier
from agent_island.disk.lines import Line
from agent_island.formats.fields import Record, text
from agent_island.formats.reader import Reader
from agent_island.formats.records import parse

MAX_SKIP_KINDS = 50


class Decoder:
    def __init__(self, reader: Reader, named_id: str, skipped: Counter[str]) -> None:
        self.reader = reader
        self._named_id = named_id
        self._skipped = skipped

    def blank(self) -> Digest:
        evidence = "its start could not be read, so it shows no machine marker"
        return Digest(Header(self._named_id, Tier.INTERACTIVE, evidence, guessed=True))

    def add(self, digest: Digest, line: Line, undated_at: float | None = None) -> Digest:
        if (record := self.record(line)) is None:
            return digest
        if digest.header.guessed and (header := self.reader.header(record, self._named_id)):
            # A later header with another id is a copy of the parent's.
            own = line.start == 0 or header.session_id == self._named_id
            digest = digest._replace(header=header) if own else digest
        reading = self.reading(record, digest.header)
        return fold(digest, reading, undated_at) if reading else digest

    def record(self, line: Line) -> Record | None:
        if line.data is None:
            self.skip("a line over 14 MiB")
        elif not (line.data.startswith(self.reader.SKIPPED_PREFIXES) or line.data.isspace()):
            if (record := parse(line.data)) is not None:
                return record
            self.skip("a line that is not a JSON object")
        return None

    def reading(self, record: Record, header: Header) -> Reading | None:
        reading = self.reader.read(record, header)
        if reading is None:
            # The kinds go to the log and to `doctor`, so only a plain word may come from the file.
            kind = text(record.get("type")) or ""
            self.skip(f"a record of type {kind if re.fullmatch('[a-z_-]{1,40}', kind) else '?'}")
        return reading

    def skip(self, kind: str) -> None:
        known = kind in self._skipped or len(self._skipped) < MAX_SKIP_KINDS
        self._skipped[kind if known else "a record of another type"] += 1
