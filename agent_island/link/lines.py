"""Whole messages over a pair of pipes, one a line, for both ends of a remote's link.

Threads do the reading and writing, which works under any event loop. An empty line is a heartbeat.
"""

import asyncio
import os
import threading
import time
from collections import deque
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, NoReturn

from agent_island.core.errors import IslandError
from agent_island.core.reply_size import MAX_LINK_BYTES
from agent_island.loop.jobs import Job
from agent_island.loop.off_loop import on_loop

BEAT_S = 5.0
SILENCE_S = 15.0  # A dead network tells neither end, so this is how each finds out
READ_BYTES = 2**16
# Past either figure within that time, the other end floods the link.
FLOOD_WINDOW_S, FLOOD_LINES, FLOOD_BYTES = 10.0, 5_000, 128 * 2**20


class ClosedError(IslandError):
    def __init__(self) -> None:
        super().__init__("the link has closed")


class FloodError(IslandError):
    pass


class Lines:
    def __init__(self, source: IO[bytes], sink: IO[bytes]) -> None:
        """It closes both when it is done with them."""
        self.heard_at = time.time()
        self.silence_s: float | None = None  # After this long with no byte, it is closed
        self._heard_tick = time.monotonic()
        self._unread: deque[bytes] = deque()
        self._ending: IslandError | None = None
        self._woken = asyncio.Event()
        self._is_wanted = threading.Event()  # Until set, nothing more is read from the pipe
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        self._unsent_count = self._sent_count = 0
        self._take, self._end = on_loop(self._on_lines), on_loop(self._on_end)
        Job("a remote's output", lambda: self._read(source))
        Job("a remote's input", lambda: self._write(sink))

    @property
    def is_behind(self) -> bool:
        """Whether the other end has yet to take something that was written."""
        return self._unsent_count > self._sent_count

    def write(self, data: bytes) -> None:
        self._unsent_count += 1
        self._unsent.put(data)

    async def send(self, message: bytes) -> None:
        if self._ending:
            raise self._ending
        self.write(b"\n" + message + b"\n")  # The first ends whatever else was printed

    async def receive(self) -> bytes:
        """The next message. Other lines are a start-up file's, which may print at any time."""
        while not (line := await self.next_line()).startswith(b"{"):
            pass
        return line

    async def next_line(self) -> bytes:
        while not self._unread:
            if self._ending:
                raise self._ending
            self._woken.clear()
            self._is_wanted.set()
            left_s = self.silence_s and self._heard_tick + self.silence_s - time.monotonic()
            with suppress(TimeoutError):
                async with asyncio.timeout(left_s):
                    await self._woken.wait()
            if self.silence_s and time.monotonic() > self._heard_tick + self.silence_s:
                self._on_end(IslandError(f"nothing has come from it for {self.silence_s:g} s"))
        return self._unread.popleft()

    async def keep_alive(self) -> NoReturn:
        """From now on, both ends have to give a sign of life."""
        self._heard_tick, self.silence_s = time.monotonic(), SILENCE_S
        while True:
            await asyncio.sleep(BEAT_S)
            if not self.is_behind:
                self.write(b"\n")

    def close(self) -> None:
        self._on_end(ClosedError())

    def _on_lines(self, lines: list[bytes]) -> None:
        self._unread.extend(lines)
        self._woken.set()

    def _on_end(self, error: IslandError) -> None:
        self._ending = self._ending or error
        self._unsent.put(None)
        self._is_wanted.set()
        self._woken.set()

    def _read(self, source: IO[bytes]) -> None:
        part = bytearray()
        ending: IslandError = ClosedError()
        began, lines, size = time.monotonic(), 0, 0
        with source, suppress(OSError):
            while not self._ending and (block := os.read(source.fileno(), READ_BYTES)):
                self._heard_tick, self.heard_at = time.monotonic(), time.time()
                if self._heard_tick > began + FLOOD_WINDOW_S:
                    began, lines, size = self._heard_tick, 0, 0
                lines, size = lines + block.count(b"\n"), size + len(block)
                whole, is_cut, rest = block.rpartition(b"\n")
                found = (bytes(part) + whole).split(b"\n") if is_cut else []
                if is_cut:
                    part.clear()
                part += rest
                if lines > FLOOD_LINES or size > FLOOD_BYTES or len(part) > MAX_LINK_BYTES:
                    ending = FloodError("it floods the link")
                    break
                if found := [line for line in found if line]:
                    self._is_wanted.clear()
                    self._take(found)
                    self._is_wanted.wait(0 if self._ending else None)
        self._end(ending)

    def _write(self, sink: IO[bytes]) -> None:
        with suppress(OSError), sink:  # The other end has gone, which the reader will tell
            for data in iter(self._unsent.get, None):
                sink.write(data)
                sink.flush()
                self._sent_count += 1
