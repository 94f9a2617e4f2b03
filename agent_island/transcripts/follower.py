"""Following one transcript. Size against offset is the truth, and no file stays open."""

import errno
import os
import time
from collections.abc import Iterable
from typing import IO

from agent_island.core.spending import joined
from agent_island.core.waits import OldWaits
from agent_island.disk.files import open_transcript, size_of
from agent_island.disk.lines import forward
from agent_island.disk.long_paths import reachable
from agent_island.disk.stamps import Stamp, stamp_unless_gone
from agent_island.transcripts.decoder import Decoder
from agent_island.transcripts.first_read import IN_A_FLOOD, read_head_and_tail

SLICE_BYTES = 2**20  # Then the next file has its turn
MAX_BACKLOG_BYTES = 32 * 2**20  # Past this, the tail is read anew and the rest is passed over
FINGERPRINT_BYTES = 128
RETRY_S = 1.0
# A client stamps a record a little before it writes it.
WRITE_DELAY_S = 5.0
# A home's clock may lag ours, as under WSL, so a record that is appended may look this old.
CLOCK_SKEW_S = 300.0
TICK_S = 0.001  # Records are stamped no finer


class Follower:
    def __init__(self, path: str, decoder: Decoder, news_since: float) -> None:
        self.path, self.system_path = path, reachable(path)
        self.digest = decoder.blank()
        self.old_waits = OldWaits(news_since)
        self.stamp: Stamp | None = None
        self.behind = False  # The last slice did not reach the end
        self.is_gone = False
        self.trouble: str | None = None  # Why it cannot be read at present
        self.retry_at: float | None = None  # After a read that failed
        self.changed_at = 0.0  # When the file last did
        self._current_at = 0.0  # When nothing was last known to be unread
        self._decoder = decoder
        self._offset: int | None = None
        self._searched = 0  # No newline lies between the offset and here
        self._fingerprint = b""  # The bytes before the offset, which tell a rewrite

    @property
    def has_session(self) -> bool:
        return not self.digest.header.guessed or self.digest.turn.active_at is not None

    @property
    def active_at(self) -> float:
        return max(self.changed_at, self.digest.clock or 0.0)

    def is_current(self, now: float) -> bool:
        """Whether `poll` would find nothing to do. It reads nothing but the file's size."""
        try:
            found = stamp_unless_gone(self.path)
        except OSError:
            return False
        retry = self.retry_at is not None and now >= self.retry_at
        current = found is not None and found == self.stamp and not (self.behind or retry)
        if current and self.retry_at is None:
            self._current_at, self.trouble, self.is_gone = now, None, False
        return current

    def poll(self, now: float, news_since: float) -> bool:
        """Read a slice of what is new. Returns whether the digest changed."""
        if self.is_current(now):
            return False
        before, self.behind = self.digest, False
        try:
            self._look(now, news_since)
        except OSError as error:
            self._note_failure(error, now)
        active_at = self.digest.turn.active_at
        came_old = active_at and active_at < min(self._current_at, now) - CLOCK_SKEW_S
        if active_at and came_old and active_at != before.turn.active_at:
            # As when a sync tool brings it from another machine.
            self.old_waits = OldWaits(max(self.old_waits.before, active_at + TICK_S))
        return self.digest is not before

    def mark_as_old(self, watching_since: float | None) -> None:
        """After the first look: what is there does not ring, unless it came since we began."""
        turn = self.digest.turn
        active_at = turn.active_at or 0.0
        is_news = watching_since and watching_since <= active_at <= time.time() + WRITE_DELAY_S
        if not is_news:
            earliest = self.old_waits.before - CLOCK_SKEW_S
            may_wait = turn.ending or turn.output_at or turn.proposal
            self.old_waits = OldWaits(max(earliest, active_at + (TICK_S if may_wait else 0)))

    def _look(self, now: float, news_since: float) -> None:
        found = stamp_unless_gone(self.path)
        self.is_gone = found is None
        if found is None:
            return
        if found != self.stamp:
            self.changed_at = now if self.stamp else found.modified_ns / 1e9
        if self.stamp and now < self.old_waits.before - WRITE_DELAY_S:
            self.old_waits = OldWaits(now - WRITE_DELAY_S)  # The clock went back
        self.stamp = found
        with open_transcript(self.path) as file:
            self._read(file, now, news_since)
        self.retry_at = self.trouble = None

    def _note_failure(self, error: OSError, now: float) -> None:
        if error.errno in (errno.EINVAL, errno.EFBIG):  # It will be no different until it changes
            self._decoder.skip("a file that cannot be read")
            self.retry_at = float("inf")
        else:
            self.retry_at = now + RETRY_S
            self.trouble = None if error.errno == errno.ENOENT else error.strerror or str(error)

    def _read(self, file: IO[bytes], now: float, news_since: float) -> None:
        size, offset = size_of(file), self._offset
        if offset is not None and (
            size < self._searched or _before(file, offset) != self._fingerprint
        ):
            offset = None
            # A client may cut off its last turn, which lays bare the end of the one before.
            seen_until = min(self.digest.turn.started_at or 0.0, now)
            self.old_waits = OldWaits(max(self.old_waits.before, news_since, seen_until))
        if offset is None:
            self.digest, offset = read_head_and_tail(file, size, self._decoder, now)
        elif next(forward(file, self._searched, size, max_bytes=0), None) is None:
            pass  # Still inside one line
        elif size - offset > MAX_BACKLOG_BYTES:
            offset = self._catch_up(file, size, now)
        else:
            offset = self._read_slice(file, offset, size, now)
        self._offset, self._fingerprint = offset, _before(file, offset)
        self._searched = offset if self.behind else size

    def _read_slice(self, file: IO[bytes], start: int, size: int, now: float) -> int:
        offset = start
        for line in forward(file, start, size):
            self.digest, offset = self._decoder.add(self.digest, line, now, is_fresh=True), line.end
            if offset - start >= SLICE_BYTES and offset < size:
                self.behind = True
                break
        return offset

    def _catch_up(self, file: IO[bytes], size: int, now: float) -> int:
        old = self.digest
        new, offset = read_head_and_tail(file, size, self._decoder, now, IN_A_FLOOD)
        turn = new.turn if new.turn.active_at else old.turn
        if turn.started_at is None:  # It began before the part that was read
            turn = turn._replace(
                origin=old.turn.origin,
                started_at=old.turn.started_at,
                headless_via=old.turn.headless_via,
            )
        typed_at = max(filter(None, (old.typed_at, new.typed_at)), default=None)
        self.digest = new._replace(
            turn=turn,
            title=new.title or old.title,
            moved_to=new.moved_to or old.moved_to,
            typed_at=typed_at,
            spending=joined(old.spending, new.spending),
            typed_via=new.typed_via or old.typed_via,
            headless_since=new.headless_since or (None if new.opened_at else old.headless_since),
        )
        return offset


def all_stand_still(followers: Iterable[Follower]) -> bool:
    """As `is_current` for each. This loop is most of an idle home's cost, so it calls little."""
    for one in followers:
        try:
            found = os.stat(one.system_path)
        except (OSError, ValueError):
            return False
        if (found.st_size, found.st_mtime_ns, found.st_ino) != one.stamp or one.retry_at:
            return False
    return True


def _before(file: IO[bytes], offset: int) -> bytes:
    start = file.seek(max(offset - FINGERPRINT_BYTES, 0))
    return file.read(offset - start)
