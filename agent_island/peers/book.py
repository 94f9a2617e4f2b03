"""What is remembered of the peers. A disk that fails stops no link and no alarm."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from agent_island.core.errors import IslandError
from agent_island.core.pushing import WaitKey, wait_keys
from agent_island.core.session import Session
from agent_island.store import pairings as stored
from agent_island.store.document import DamagedError, keep_damaged
from agent_island.store.pairings import Pairing

MAX_PAIRINGS = 16
MAX_RUNG_KEYS = 1_000
SAVE_AGAIN_S = 10.0

T = TypeVar("T")
SetProblem = Callable[[str, str | None], None]


class Book:
    def __init__(self, folder: Path, set_problem: SetProblem) -> None:
        """Raises IslandError if a file is there and cannot be read."""
        self._folder, self._set_problem = folder, set_problem
        pairings = self._load(stored.load_pairings, stored.PAIRINGS_FILE, "pair each peer again")
        self.pairings = {pairing.peer_id: pairing for pairing in pairings}
        rung = self._load(stored.load_rung, stored.RUNG_FILE, "a peer's turn may ring again")
        self.rang_before = frozenset(rung)
        self._rung = dict.fromkeys(rung)
        self._pairings_saved = self._rung_saved = True
        self._unsaved = asyncio.Event()

    def add(self, pairing: Pairing) -> None:
        """It holds only once it is saved. Raises IslandError."""
        pairings = self.pairings | {pairing.peer_id: pairing}
        if len(pairings) > MAX_PAIRINGS:
            raise IslandError(f"the limit is {MAX_PAIRINGS} peers; unpair one first")
        stored.save_pairings(self._folder, pairings.values())
        self.pairings |= pairings

    def remove(self, peer_id: str) -> None:
        """It holds even if it cannot be saved, which raises IslandError."""
        del self.pairings[peer_id]
        if trouble := self._save_pairings():
            raise IslandError(f"it is unpaired, but a restart would undo that: {trouble}")

    def learn(self, peer_id: str, **facts: Any) -> None:
        known = self.pairings.get(peer_id)
        if known and (pairing := replace(known, **facts)) != known:
            self.pairings[peer_id] = pairing
            self._save_pairings()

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
            if not self._pairings_saved:
                self._save_pairings()
            if not self._rung_saved:
                await self._save_rung()
            if not (self._pairings_saved and self._rung_saved):
                self._unsaved.set()
                await asyncio.sleep(SAVE_AGAIN_S)

    def _save_pairings(self) -> str | None:
        trouble = None
        try:
            stored.save_pairings(self._folder, self.pairings.values())
        except IslandError as error:
            trouble = str(error)
            self._unsaved.set()
        self._pairings_saved = trouble is None
        self._set_problem("pairings", trouble and f"the pairings are not saved: {trouble}")
        return trouble

    async def _save_rung(self) -> None:
        self._rung_saved = True
        try:
            await asyncio.to_thread(stored.save_rung, self._folder, list(self._rung))
        except IslandError as error:
            self._rung_saved = False
            self._set_problem("rung", f"a peer's turn may ring again after a restart: {error}")
        else:
            self._set_problem("rung", None)

    def _load(self, load: Callable[[Path], list[T]], name: str, advice: str) -> list[T]:
        try:
            return load(self._folder)
        except DamagedError:
            self._set_problem(name, f"{keep_damaged(self._folder / name)}; {advice}")
            return []
