"""One paired peer: dialling it for as long as it is paired, and following its sessions."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from agent_island.core.durations import DAY_S
from agent_island.core.errors import IslandError
from agent_island.core.fields import table
from agent_island.core.wire import Json
from agent_island.engine.engine import Engine
from agent_island.link.mirror import Mirror
from agent_island.link.profile import Profile, read_profile
from agent_island.link.requests import Link
from agent_island.peers.dialling import RefusedError, dialled, locate
from agent_island.peers.identity import Identity
from agent_island.peers.listener import Listener
from agent_island.peers.naming import Address, LinkState, unique_name
from agent_island.peers.trust import Book

FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 8.0
SHORTEST_PAUSE_S = 0.1  # However often an advert changes
KEEP_UNREACHABLE_S = DAY_S


@dataclass(frozen=True, slots=True)
class Station:
    """What every link needs of this instance."""

    identity: Identity
    book: Book
    advertised: Callable[[str], Sequence[Address]]
    on_change: Callable[[], None]


class Peer:
    def __init__(self, peer_id: str, engine: Engine, station: Station, listener: Listener) -> None:
        self.link_state = LinkState.UNREACHABLE
        self.detail: str | None = "it is being dialled"
        self.profile: Profile | None = None
        self.link: Link | None = None
        self.lost_at: float | None = None
        self.mirror = Mirror(engine, peer_id, station.book.rang_before)
        self._id, self._engine, self._station = peer_id, engine, station
        self._listener = listener
        self._called_from: Address | None = None
        self._woken = asyncio.Event()
        self._retry_s = FIRST_RETRY_S
        self._answered: set[str] = set()
        self._to_tell = asyncio.Event()

    def wake(self, called_from: Address | None = None) -> None:
        """Dial again now, since it has dialled us, or its advert or its pairing has changed."""
        self._called_from = called_from or self._called_from
        self._retry_s = FIRST_RETRY_S
        self._woken.set()

    def pass_on_answer(self, session_id: str) -> None:
        if session_id in self.mirror.shared:
            self._answered.add(session_id)
            self._to_tell.set()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            try:
                await self._follow()
            except RefusedError as error:
                if error.certain:
                    self.mirror.clear()
                self._set_state(LinkState.WAITING, str(error))
            except IslandError as error:
                self._set_state(LinkState.UNREACHABLE, str(error))
            if self.lost_at and self._engine.clock.wall() > self.lost_at + KEEP_UNREACHABLE_S:
                self.mirror.clear()
            wait_s, self._retry_s = self._retry_s, min(2 * self._retry_s, LONGEST_RETRY_S)
            await asyncio.sleep(SHORTEST_PAUSE_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    await self._woken.wait()

    async def _follow(self) -> None:
        station = self._station
        pairing = station.book.pairings[self._id]
        known = pairing.given, *station.advertised(self._id), self._called_from, pairing.reached
        address, certificate = await locate(self._id, list(dict.fromkeys(filter(None, known))))
        self._listener.admit(certificate)
        station.book.learn(self._id, certificate=certificate, reached=address)
        async with dialled(station.identity, self._listener.port, address, certificate) as link:
            telling = asyncio.create_task(self._tell_answers(link))
            try:
                await link.stream("follow", lambda update: self._take(link, update))
            finally:
                telling.cancel()
                if self.link:
                    self.link, self.lost_at = None, self._engine.clock.wall()
                    self.mirror.cut_off()

    def _take(self, link: Link, update: Json) -> None:
        if not (profile := read_profile(table(update.get("profile")))):
            return
        profile, first = replace(profile, name=self._name(profile.name)), self.link is None
        self.mirror.take(update, profile.name, whole=first)
        if first:
            self.link, self._retry_s = link, FIRST_RETRY_S
            for session_id in self.mirror.shared:
                self.pass_on_answer(session_id)
        if first or profile != self.profile:
            self.profile = profile
            self._set_state(LinkState.LINKED, None)

    def _name(self, own_name: str) -> str:
        book = self._station.book
        if not (name := book.pairings[self._id].name):
            name = unique_name(
                own_name, self._id, {one.name or "" for one in book.pairings.values()}
            )
            book.learn(self._id, name=name)
        return name

    async def _tell_answers(self, link: Link) -> None:
        while True:
            await self._to_tell.wait()
            self._to_tell.clear()
            while self._answered:
                if word := self.mirror.answered_here(self._answered.pop()):
                    with suppress(IslandError):  # The next link says it again
                        await link.ask("acknowledge", word)

    def _set_state(self, link_state: LinkState, detail: str | None) -> None:
        self.link_state, self.detail = link_state, detail
        self._station.on_change()
