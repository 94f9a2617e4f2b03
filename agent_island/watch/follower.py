"""Following one transcript. Size against offset is the truth, and no file stays open."""

import errno
from typing import IO

from agent_island.core.digest import Digest
from agent_island.core.verdict import History
from agent_island.disk.files import open_transcript, size_of
from agent_island.disk.lines import forward
from agent_island.disk.stamps import Stamp, stamp
from agent_island.watch.cold import IN_A_FLOOD, read_cold
from agent_island.watch.decoder import Decoder

SLICE_BYTES = 2**20  # Then the next file has its turn
MAX_BACKLOG_BYTES = 32 * 2**20  # Past this, the tail is read anew and the rest is passed over
FINGERPRINT_BYTES = 128
RETRY_S = 5.0
# A client stamps a record a little before it writes it.
WRITE_DELAY_S = 5.0


class Follower:
    def __init__(self, path: str, decoder: Decoder, news_since: float) -> None:
        self.path = path
        self.digest = decoder.blank()
        self.history = History(news_since)
        self.stamp: Stamp | None = None
        self._changed_at = 0.0
        self.behind = False
        self._decoder = decoder
        self._offset: int | None = None
        self._searched = 0  # No newline lies between the offset and here
        self._fingerprint = b""
        self._retry_at: float | None = None

    @property
    def has_session(self) -> bool:
        return not self.digest.header.guessed or self.digest.turn.active_at is not None

    @property
    def active_at(self) -> float:
        return max(self._changed_at, self.digest.clock or 0.0)

    def poll(self, now: float, news_since: float) -> bool:
        """Read a slice of what is new. Returns whether the digest changed or the file is gone."""
        found = stamp(self.path)
        retry = self._retry_at is not None and now >= self._retry_at
        if found is None or (found == self.stamp and not (self.behind or retry)):
            self.stamp = found
            return found is None
        self._changed_at = now if self.stamp else found[1] / 1e9
        self.stamp, self.behind, before = found, False, self.digest
        if now < self.history.before:
            self.history = self.history._replace(before=now - WRITE_DELAY_S)  # The clock went back
        try:
            with open_transcript(self.path) as file:
                self._read(file, now, news_since)
            self._retry_at = None
        except OSError as error:
            if self._retry_at is None and error.errno != errno.ENOENT:
                self._decoder.skip("a file that cannot be read")
            self._retry_at = (
                float("inf") if error.errno in (errno.EINVAL, errno.EFBIG) else now + RETRY_S
            )
        if self.history.everything and _activity(self.digest) != _activity(before):
            self.history = self.history._replace(everything=False)
        return self.digest is not before

    def _read(self, file: IO[bytes], now: float, news_since: float) -> None:
        size, offset = size_of(file), self._offset
        if offset is not None and (
            size < self._searched or _before(file, offset) != self._fingerprint
        ):
            offset = None
            self.history = self.history._replace(before=max(self.history.before, news_since))
        if offset is None:
            self.digest, offset = read_cold(file, size, self._decoder, now)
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
            self.digest, offset = self._decoder.add(self.digest, line, now), line.end
            if offset - start >= SLICE_BYTES and offset < size:
                self.behind = True
                break
        return offset

    def _catch_up(self, file: IO[bytes], size: int, now: float) -> int:
        old = self.digest
        new, offset = read_cold(file, size, self._decoder, now, IN_A_FLOOD)
        turn = new.turn if new.turn.active_at else old.turn
        if turn.started_at is None:  # It began before the part that was read
            turn = turn._replace(origin=old.turn.origin, started_at=old.turn.started_at)
        typed_at = max(filter(None, (old.typed_at, new.typed_at)), default=None)
        self.digest = new._replace(turn=turn, title=new.title or old.title, typed_at=typed_at)
        return offset


def _activity(digest: Digest) -> object:
    return digest.turn.active_at, digest.turn.ending, digest.turn.calls, digest.turn.proposal


def _before(file: IO[bytes], offset: int) -> bytes:
    start = file.seek(max(offset - FINGERPRINT_BYTES, 0))
    return file.read(offset - start)
