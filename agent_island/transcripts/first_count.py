"""What a transcript has spent in the last hour, from a bounded part of its end."""

from typing import IO

from agent_island.core.digest import Digest
from agent_island.core.events import Delegated, Reading, Retold, Spent, TurnStarted
from agent_island.core.spending import RATE_WINDOW_S, since
from agent_island.disk.lines import sifted
from agent_island.transcripts.decoder import Decoder

# The search ends after this many records in a row from before the hour. A compaction may write old
# records again, so a few do not prove that all the earlier ones are old.
OLD_RECORDS = 200
OLD_RECORDS_IN_ORDER = 16  # Where they do. These tell whether the hour's first calls are repeats
# The other events change only what the digest already knows from the tail.
_OF_SPENDING = Spent, TurnStarted, Retold, Delegated


def count_last_hour(
    file: IO[bytes], end: int, decoder: Decoder, digest: Digest, now: float, max_bytes: int
) -> Digest:
    """The digest, with its own spending and its members'. `end` is the start of a line."""
    start, readings, old, reached = now - RATE_WINDOW_S, list[Reading](), 0, end
    decoder, marks = decoder.for_rereading(), decoder.reader.SPENDING_MARKS
    max_old = OLD_RECORDS_IN_ORDER if decoder.reader.IS_IN_TIME_ORDER else OLD_RECORDS

    def marks_now() -> tuple[bytes, ...]:
        return marks if old < max_old and end - reached < max_bytes else ()

    for line, is_marked in sifted(file, end, 0, marks_now):
        record, reached = decoder.record(line), line.start
        reading = decoder.reading(record, digest.header) if record else None
        if reading and reading.at:
            old = old + 1 if reading.at <= start else 0
        if reading and is_marked:
            events = tuple(one for one in reading.events if isinstance(one, _OF_SPENDING))
            readings.append(Reading(reading.label, reading.at, events))
        if old >= max_old:
            break
    counted = Digest(digest.header)
    for reading in reversed(readings):
        counted = decoder.fold(counted, reading, now)
    spending = since(counted.spending, start)
    if reached and not old:
        oldest = next((reading.at for reading in reversed(readings) if reading.at), now)
        spending = spending._replace(unknown_before=oldest)
    members = {
        key: digest.members.get(key, one)._replace(spending=one.spending)
        for key, one in counted.members.items()
    }
    return digest._replace(spending=spending, members={**digest.members, **members})
