"""The digest of a transcript of any size, from its head and its tail.

The tail is read backwards. Every line counts until the last turn and the last usage are covered.
Further back, only marked lines are parsed: titles, background tasks and the last hour's subagents.
"""

from collections.abc import Iterator
from typing import IO, NamedTuple

from agent_island.core import events as ev
from agent_island.core.digest import REPEAT_AGE_S, Digest
from agent_island.core.session import Origin, Tier
from agent_island.core.spending import RATE_WINDOW_S, Spending, since
from agent_island.core.turn import Phase, Turn
from agent_island.disk.lines import Line, backward, forward, sifted
from agent_island.transcripts.decoder import Decoder
from agent_island.transcripts.first_count import count_last_hour
from agent_island.transcripts.reader import Reader

KIB, MIB = 2**10, 2**20
WHOLE_FILE_BYTES = 64 * KIB
HEAD_BYTES = MIB
HEADER_SEARCH_BYTES = 64 * MIB
LONG_LINE_BYTES = MIB // 4  # The most that one line takes of a budget
TAIL_SEARCH_BYTES = 128 * MIB  # Passed over in search of the last turn's start
LASTING_BYTES = MIB  # Searched before the last turn for titles, moves and background tasks
RETELLING_S = 1.0  # The most that passes between two records that are written again
LARGE_CONTEXT_TOKENS = 200_000  # Past this, the size before it tells whether the client compacts

_ASIDES = ev.Measured, ev.Spent, ev.UsesModel, ev.RateLimit, ev.Titled, ev.ToDos
_CLEAN_ENDS = ([ev.Output, ev.TurnEnded], [ev.Replied, ev.TurnEnded])


class Budget(NamedTuple):
    turn_bytes: int  # Parsed in search of the last turn's start
    last_hour_bytes: int  # Searched for subagents, and for tokens


FIRST_SIGHT = Budget(8 * MIB, 8 * MIB)
IN_A_FLOOD = Budget(MIB, MIB)  # The home's other files wait meanwhile


class _Stretch:
    """A part of the file that has been read backwards."""

    def __init__(self, start: int, oldest_at: float | None = None) -> None:
        self.start = start  # How far back it reaches
        self.oldest_at = oldest_at
        self.readings: list[ev.Reading] = []  # The newest first

    def add(self, reading: ev.Reading) -> None:
        self.readings.append(reading)
        self.oldest_at = reading.at or self.oldest_at


def read_head_and_tail(
    file: IO[bytes], size: int, decoder: Decoder, now: float, budget: Budget = FIRST_SIGHT
) -> tuple[Digest, int]:
    """The digest, and the offset of the first byte that is not in it."""
    digest, end = _read(file, size, decoder, now, budget)
    hour_ago = now - RATE_WINDOW_S
    if size <= WHOLE_FILE_BYTES or (digest.clock or 0.0) <= hour_ago:
        spending = since(digest.spending, hour_ago)
    elif decoder.may_be_open(digest.header):
        return count_last_hour(file, end, decoder, digest, now, budget.last_hour_bytes), end
    else:
        spending = Spending(unknown_before=digest.clock)
    return digest._replace(spending=spending), end


def _read(
    file: IO[bytes], size: int, decoder: Decoder, now: float, budget: Budget
) -> tuple[Digest, int]:
    digest, head_end = _head(file, size, decoder, now)
    floor = max(head_end, size - TAIL_SEARCH_BYTES)
    newest = next(backward(file, size, floor, max_bytes=0), None) if size > floor else None
    if newest is None:
        return digest, floor
    lines = (
        line
        for line in backward(file, newest.end, floor)
        if line.start > floor or floor == head_end
    )
    turn = _last_turn(lines, newest.end, decoder, digest, budget)
    if turn.start > head_end:
        earlier = _earlier(file, floor, turn, decoder, digest, now, budget)
        digest = _bridge(_folded(digest, earlier, decoder, now), marked=digest.turn.marked)
        if earlier.start > head_end and not _is_before_last_hour(earlier, now):
            digest = digest._replace(spawns_unknown_before=earlier.oldest_at or now)
    return _folded(digest, turn, decoder, now), newest.end


def _head(file: IO[bytes], size: int, decoder: Decoder, now: float) -> tuple[Digest, int]:
    digest, end = decoder.blank(), 0
    for line in forward(file, 0, min(size, HEADER_SEARCH_BYTES)):
        digest, end = decoder.add(digest, line, now), line.end
        has_begun = not digest.header.guessed or digest.turn.active_at
        if size > WHOLE_FILE_BYTES and (digest.first_prompt or (has_begun and end > HEAD_BYTES)):
            break
    return digest, end


def _last_turn(
    lines: Iterator[Line], end: int, decoder: Decoder, head: Digest, budget: Budget
) -> _Stretch:
    stretch, spent, prompts = _Stretch(end), 0, 0
    sizes: set[ev.Measured] = set()
    last_two: list[type] = []
    is_clean = among_repeats = False
    sure_before: float | None = None  # An older record than this shows that a prompt was no copy
    for line in lines:
        stretch.start = line.start
        # In a turn that has replied and ended, the tool calls on the way change nothing.
        if is_clean and _is_routine(line.data or b"", decoder.reader):
            continue
        record = decoder.record(line)
        if record is None or (reading := decoder.reading(record, head.header)) is None:
            continue
        # The repeats end where the time, read backwards, leaps ahead.
        leaps = reading.at and stretch.oldest_at and reading.at > stretch.oldest_at + REPEAT_AGE_S
        among_repeats = reading.follows_repeats or (among_repeats and not leaps)
        stretch.add(reading)
        at_start = False
        for event in reading.events:
            sizes |= {event} if isinstance(event, ev.Measured) else set()
            prompts += isinstance(event, ev.Prompted)
            if len(last_two) < 2 and _is_telling(event):
                last_two.insert(0, type(event))
            if isinstance(event, ev.TurnStarted):
                at_start = event.origin is not Origin.CONTINUATION
                break
            # Where no start is marked, the prompt before the last one is surely outside its turn.
            at_start = isinstance(event, ev.Prompted) and prompts > 1 and not head.turn.marked
        is_clean = _are_enough(sizes) and last_two in _CLEAN_ENDS
        if reading.may_be_retold and reading.at:
            at_start, sure_before = False, reading.at - RETELLING_S
        elif any(isinstance(event, ev.Retold) and event.begins for event in reading.events):
            sure_before = None
        elif sure_before and reading.at:
            at_start = reading.at < sure_before
        spent += min(line.end - line.start, LONG_LINE_BYTES)
        if (at_start and _are_enough(sizes) and not among_repeats) or spent > budget.turn_bytes:
            break
    return stretch


def _are_enough(sizes: set[ev.Measured]) -> bool:
    """Whether these sizes of the context tell all that the usage warnings need."""
    return len(sizes) > 1 or any((size.tokens or 0) <= LARGE_CONTEXT_TOKENS for size in sizes)


def _is_telling(event: ev.Event) -> bool:
    """Whether it bears on how a turn has ended."""
    is_thought = isinstance(event, ev.Output) and not event.text
    return not (is_thought or isinstance(event, _ASIDES))


def _is_routine(data: bytes, reader: Reader) -> bool:
    holds = data.__contains__
    lasting = reader.SPAWN_MARKS + reader.TASK_MARKS
    return any(map(holds, reader.ROUTINE_MARKS)) and not any(map(holds, lasting))


def _earlier(
    file: IO[bytes],
    floor: int,
    turn: _Stretch,
    decoder: Decoder,
    head: Digest,
    now: float,
    budget: Budget,
) -> _Stretch:
    stretch, reader = _Stretch(turn.start, turn.oldest_at), decoder.reader
    sought = {reader.TITLE_MARKS, reader.MOVE_MARKS, reader.TASK_MARKS}
    if head.header.tier is Tier.AUTOMATION:
        sought.add(reader.PROMPT_MARKS)

    def note(reading: ev.Reading) -> None:
        """Nothing before one of these matters any more, for its topic."""
        for event in reading.events:
            match event:
                case ev.Titled(by_person=True):
                    sought.discard(reader.TITLE_MARKS)
                case ev.Moved():
                    sought.discard(reader.MOVE_MARKS)
                case ev.TurnEnded(pending_tasks=0):
                    sought.discard(reader.TASK_MARKS)
                case ev.TurnStarted(origin=Origin.PERSON):
                    sought.discard(reader.PROMPT_MARKS)

    def marks() -> list[bytes]:
        distance = turn.start - stretch.start
        found = [mark for topic in sought for mark in topic if distance < LASTING_BYTES]
        counting = distance < budget.last_hour_bytes and not _is_before_last_hour(stretch, now)
        return [*found, *reader.SPAWN_MARKS] if counting else found

    for newer in turn.readings:
        note(newer)
    for line, marked in sifted(file, turn.start, floor, marks):
        stretch.start = line.start
        record = decoder.record(line) if marked or not _is_before_last_hour(stretch, now) else None
        if record is not None and (reading := decoder.reading(record, head.header)):
            stretch.add(reading if marked else reading._replace(events=()))
            note(stretch.readings[-1])
    return stretch


def _is_before_last_hour(stretch: _Stretch, now: float) -> bool:
    return stretch.oldest_at is not None and stretch.oldest_at < now - RATE_WINDOW_S


def _folded(digest: Digest, stretch: _Stretch, decoder: Decoder, now: float) -> Digest:
    for reading in reversed(stretch.readings):
        digest = decoder.fold(digest, reading, now)
    return digest


def _bridge(digest: Digest, *, marked: bool) -> Digest:
    """Drop what the unread lines may have outdated. The tail may begin inside a marked turn."""
    old = digest.turn
    phase = Phase.OPEN if marked else Phase.IDLE
    turn = Turn(
        phase,
        marked=marked,
        model_asked=True,
        answered=True,
        tasks=old.tasks,
        scheduled_tasks=old.scheduled_tasks,
        has_team=old.has_team,
    )
    return digest._replace(
        turn=turn,
        context=ev.Measured(None),
        previous_tokens=None,
        limits=(),
        to_do_list=(),
        in_copy=False,
        in_retelling=False,
        recent_keys=(),
    )
