"""What is remembered of the peers. A disk that fails or hangs stops no link and no alarm."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from agent_island.core.errors import IslandError
from agent_island.core.session import Session
from agent_island.core.waits import WaitKey, wait_keys
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.off_loop import off_loop, on_loop
from agent_island.peers import pairings as stored
from agent_island.peers.pairings import Pairing
from agent_island.store.document import DamagedError, keep_damaged

MAX_PAIRINGS = 16
MAX_RUNG_KEYS = 1_000
SAVE_AGAIN_S = 10.0
FILES, FILE_LIMIT_S = "the folder of the pairings", 10.0

T = TypeVar("T")
SetProblem = Callable[[str, str | None], None]


async def open_book(folder: Path, set_problem: SetProblem) -> "Book":
    """Raises IslandError if a file is there and cannot be read."""
    on_damage = on_loop(set_problem)

    def load(read: Callable[[Path], list[T]], name: str, advice: str) -> list[T]:
        try:
            return read(folder)
        except DamagedError:
            on_damage(name, f"{keep_damaged(folder / name)}; {advice}")
            return []

    def load_both() -> tuple[list[Pairing], list[WaitKey]]:
        return (
            load(stored.load_pairings, stored.PAIRINGS_FILE, "pair each peer again"),
            load(stored.load_rung, stored.RUNG_FILE, "a peer's turn may ring again"),
        )

    return Book(folder, set_problem, *await off_loop(FILES, load_both, FILE_LIMIT_S))


class Book:
    """The pairings, and which of the peers' waits have rung here."""

    def __init__(
        self, folder: Path, set_problem: SetProblem, pairings: list[Pairing], rung: list[WaitKey]
    ) -> None:
        self._folder, self._set_problem = folder, set_problem
        self.pairings = {pairing.peer_id: pairing for pairing in pairings}
        self.rang_before = frozenset(rung)
        self._rung = dict.fromkeys(rung)
        self._pairings_saved = self._rung_saved = True
        self._unsaved = asyncio.Event()
        self._saving = asyncio.Lock()
        self._writing = threading.Lock()

    async def add(self, peer_id: str, **facts: Any) -> None:
        """Pair, but only if that can be saved. Raises IslandError."""

        def pairing() -> dict[str, Pairing]:
            return {peer_id: replace(self.pairings.get(peer_id, Pairing(peer_id)), **facts)}

        async with self._saving:
            if len(pairings := self.pairings | pairing()) > MAX_PAIRINGS:
                raise IslandError(f"the limit is {MAX_PAIRINGS} peers; unpair one first")
            try:
                await self._write(stored.save_pairings, list(pairings.values()))
            except NoAnswerError:
                self._save_pairings_soon()  # To undo that write, should it still arrive
                raise
            self.pairings |= pairing()

    async def remove(self, peer_id: str) -> None:
        """Unpair at once. Raises IslandError if that is in force but could not be saved."""
        del self.pairings[peer_id]
        self._save_pairings_soon()
        if trouble := await self._save_pairings():
            raise IslandError(f"it is unpaired, but a restart would undo that: {trouble}")

    def learn(self, peer_id: str, **facts: Any) -> None:
        known = self.pairings.get(peer_id)
        if known and (pairing := replace(known, **facts)) != known:
            self.pairings[peer_id] = pairing
            self._save_pairings_soon()

    def note_rung(self, *sessions: Session) -> None:
        keys: set[WaitKey] = wait_keys(*(session for session in sessions if session.peer))
        if not keys <= self._rung.keys():
            self._rung = dict.fromkeys([*self._rung, *keys][-MAX_RUNG_KEYS:])
            self._rung_saved = False
            self._unsaved.set()

    async def keep_saving(self) -> None:
        while True:
            await self._unsaved.wait()
            self._unsaved.clear()
            if any([await self._save_pairings(), await self._save_rung()]):
                self._unsaved.set()
                await asyncio.sleep(SAVE_AGAIN_S)

    def _save_pairings_soon(self) -> None:
        self._pairings_saved = False
        self._unsaved.set()

    async def _save_pairings(self) -> str | None:
        """Returns what went wrong."""
        async with self._saving:
            if self._pairings_saved:
                return None
            self._pairings_saved = True
            try:
                await self._write(stored.save_pairings, list(self.pairings.values()))
            except IslandError as error:
                self._save_pairings_soon()
                self._set_problem("pairings", f"the pairings are not saved: {error}")
                return str(error)
        self._set_problem("pairings", None)
        return None

    async def _save_rung(self) -> str | None:
        async with self._saving:
            if self._rung_saved:
                return None
            self._rung_saved = True
            try:
                await self._write(stored.save_rung, list(self._rung))
            except IslandError as error:
                self._rung_saved = False
                self._set_problem("rung", f"a peer's turn may ring again after a restart: {error}")
                return str(error)
        self._set_problem("rung", None)
        return None

    async def _write(self, save: Callable[[Path, T], None], content: T) -> None:
        def write() -> None:
            if not self._writing.acquire(blocking=False):  # A hung write would land on top of this
                raise NoAnswerError(FILES)
            try:
                save(self._folder, content)
            finally:
                self._writing.release()

        await off_loop(FILES, write, FILE_LIMIT_S)
