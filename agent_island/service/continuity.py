"""Carrying the alarm over a restart: reading its memory at the start, and saving it on change."""

import asyncio
import logging
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from agent_island.core.errors import IslandError
from agent_island.core.memory import MAX_NOTES, Memory, Note, Recollection
from agent_island.core.snapshot import Snapshot
from agent_island.engine.engine import Engine
from agent_island.loop.off_loop import off_loop
from agent_island.store.alarm_memory import load_memory, save_memory

log = logging.getLogger(__name__)

WHAT = "the state folder"
DISK_LIMIT_S = 3.0
RETRY_S = 10.0
# Any change in the sessions saves it again after this long, which dates a crash.
REFRESH_S = 600.0
# After that many saves within that time, the next one waits.
BURST_SAVES, BURST_S, BURST_PAUSE_S = 10, 60.0, 5.0


class Continuity:
    def __init__(self, folder: Path, engine: Engine) -> None:
        self._folder, self._engine = folder, engine
        self._watching_since = engine.clock.wall()
        self._earlier: tuple[Note, ...] = ()
        self._saved: Memory | None = None
        self._may_write = False  # Never over a file that could not be read
        self._changed, self._urgent = asyncio.Event(), asyncio.Event()
        self._saved_at: deque[float] = deque(maxlen=BURST_SAVES)
        self._writing = threading.Lock()
        self._latest: Memory | None = None

    async def recall(self) -> None:
        """Before the engine hears of any session."""
        engine = self._engine
        try:
            memory, damage = await off_loop(WHAT, partial(load_memory, self._folder), DISK_LIMIT_S)
        except IslandError as error:
            self._tell(error)
            return
        self._may_write = True
        if damage:
            log.warning("%s", damage)
        if memory is None:
            return
        now = engine.clock.wall()
        recollection = Recollection.of(memory, now)
        engine.recall(recollection)
        if recollection.carries_on:
            log.info("The last run crashed or was upgraded, and this one carries on from it")
            self._watching_since = recollection.unseen_since
        # A note that is no longer owed an alarm is kept only to explain itself.
        is_owed = recollection.carries_on and recollection.was_recent
        self._earlier = tuple(note for note in memory.notes if is_owed or note.acknowledged)
        if (memory.snoozed_until or 0.0) > now and engine.snapshot.snoozed_until is None:
            engine.snooze((memory.snoozed_until or now) - now)
        for session_id, until in memory.own_snoozes.items():
            engine.snooze_one(session_id, until - now)

    async def run(self) -> None:
        stop_observing = self._engine.on_snapshot(self._on_snapshot)
        stop_listening = self._engine.on_acknowledged(lambda _: self._save_at_once())
        try:
            while True:
                self._changed.clear()
                self._urgent.clear()
                before = self._saved
                if await self._save(was_quit=False):
                    if self._saved is not before:
                        await self._pause_in_a_burst()
                    await self._changed.wait()
                else:
                    await asyncio.sleep(RETRY_S)
        finally:
            stop_observing()
            stop_listening()

    async def finish(self, *, was_quit: bool) -> None:
        self._saved = None
        await self._save(was_quit=was_quit)

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        self._changed.set()
        saved, snoozes = self._latest, (snapshot.snoozed_until, snapshot.own_snoozes)
        if saved and snoozes != (saved.snoozed_until, saved.own_snoozes):
            self._save_at_once()

    def _save_at_once(self) -> None:
        self._changed.set()
        self._urgent.set()

    async def _pause_in_a_burst(self) -> None:
        """A wait that a crash keeps from being saved rings again. What the person did is urgent."""
        self._saved_at.append(now := time.monotonic())
        if len(self._saved_at) == BURST_SAVES and now - self._saved_at[0] < BURST_S:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._urgent.wait(), BURST_PAUSE_S)

    async def _save(self, *, was_quit: bool) -> bool:
        engine, saved = self._engine, self._saved
        notes = (*self._earlier, *engine.notes)[-MAX_NOTES:]
        now, shown = engine.clock.wall(), engine.snapshot
        memory = Memory(
            self._watching_since, now, was_quit, shown.snoozed_until, notes, shown.own_snoozes
        )
        is_same = saved and replace(saved, saved_at=now) == memory
        if not self._may_write or (saved and is_same and now - saved.saved_at < REFRESH_S):
            return True
        self._latest = memory
        try:
            await off_loop(WHAT, self._write, DISK_LIMIT_S)
        except IslandError as error:
            self._tell(error)
            return False
        self._saved = memory
        engine.set_problem("memory", None)
        return True

    def _write(self) -> None:
        """A write that was given up on may still be running, and must not undo a later one."""
        with self._writing:
            if self._latest:
                save_memory(self._folder, self._latest)

    def _tell(self, error: IslandError) -> None:
        self._engine.set_problem("memory", f"{error} (a restart would forget a snooze or an alarm)")
