"""The LAN, as the commands and the Warden see it. While it is off, nothing of it is loaded."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from agent_island.core.errors import IslandError
from agent_island.core.previews import one_line, shorten
from agent_island.core.settings import Settings
from agent_island.engine.engine import Engine
from agent_island.ipc.rpc import Handle
from agent_island.link.feed import Feed
from agent_island.link.profile import Profile
from agent_island.loop.listeners import Listeners
from agent_island.loop.off_loop import off_loop, on_loop
from agent_island.peers.identity import load_identity, stored_id
from agent_island.peers.naming import (
    ASKS_TO_PAIR,
    OUTDATED,
    SWITCH_ON,
    Address,
    Heard,
    LinkState,
    Listing,
    as_id,
    checked_address,
    checked_id,
    short_id,
)
from agent_island.peers.pairings import Pairing
from agent_island.peers.trust import FILE_LIMIT_S, FILES, Book, open_book
from agent_island.store.secrets import KEYRING, KEYRING_LIMIT_S, Secrets

if TYPE_CHECKING:
    from agent_island.peers.discovery import Discovery
    from agent_island.peers.links import KeepRunning, Links
    from agent_island.peers.peer import Peer

EVERY_INTERFACE = "0.0.0.0"
FIRST_RETRY_S, LONGEST_RETRY_S = 10.0, 3_600.0  # Each try may bring up the keyring's prompt
START_WAIT_S = 5.0
IMPORT_LIMIT_S = 120.0

HandleFor = Callable[[str], Handle]  # What answers the peer with this ID


class Lan:
    def __init__(
        self,
        folder: Path,
        secrets: Secrets,
        engine: Engine,
        feed: Feed,
        keep_running: "KeepRunning",
    ) -> None:
        self._feed = feed
        self._folder, self._secrets, self._engine = folder, secrets, engine
        self._keep_running = keep_running
        self._changes: Listeners[None] = Listeners()
        self.on_change = self._changes.add
        self._book: Book | None = None
        self._stored_id: str | None = None
        self._loading = asyncio.Lock()
        self._links: Links | None = None
        self._discovery: Discovery | None = None
        self._tried_starting = asyncio.Event()

    @property
    def is_on(self) -> bool:
        return self._engine.snapshot.settings.lan_discovery

    @property
    def own_id(self) -> str | None:
        """None until discovery has first been on."""
        return self._stored_id

    @property
    def port(self) -> int | None:
        return self._links.listener.port if self._links else None

    @property
    def peers(self) -> "dict[str, Peer]":
        return self._links.peers if self._links else {}

    @property
    def is_loaded(self) -> bool:
        return self._book is not None

    @property
    def book(self) -> Book:
        if self._book is None:
            raise IslandError("the pairings have not been read yet")
        return self._book

    def name_of(self, peer_id: str) -> str | None:
        """None unless it is paired."""
        pairing = self.book.pairings.get(peer_id)
        return (pairing.name or peer_id) if pairing else None

    async def load(self) -> None:
        """Read the ID and the pairings, if that has not been done. Raises IslandError."""
        async with self._loading:
            if self._book is None:
                read_id = partial(stored_id, self._folder)
                self._stored_id = await off_loop(FILES, read_id, FILE_LIMIT_S)
                self._book = await open_book(self._folder, self._engine.set_problem)
                self._keep_running("Saving the pairings", self._book.keep_saving)

    async def run(self, handle_for: HandleFor) -> None:
        """Start and stop the LAN as the settings change."""
        stay_up = partial(self._stay_up, handle_for)
        while True:
            wanted = _wanted(self._engine.snapshot.settings)
            task = self._keep_running("The LAN", stay_up) if self.is_on else None
            try:
                await self._until_settings_differ(wanted)
            finally:
                if task:
                    if not task.cancelling():  # A second one would cut its goodbye short
                        task.cancel()
                    await asyncio.wait([task])
            self._tried_starting.clear()
            self._engine.set_problem("lan", None)
            self._tell()

    async def started(self) -> None:
        """Wait briefly for discovery to start, so that a command right after that finds the ID."""
        with suppress(TimeoutError):
            async with asyncio.timeout(START_WAIT_S if self.is_on else 0):
                await self._tried_starting.wait()
        await self.load()

    @asynccontextmanager
    async def linking(self, handle_for: HandleFor, host: str, port: int) -> "AsyncIterator[Links]":
        """Listen, and dial every paired peer. Raises IslandError."""
        from agent_island.peers.links import Links
        from agent_island.peers.peer import Station

        on_damage = on_loop(partial(self._engine.set_problem, "identity"))
        await self.load()
        load = partial(load_identity, self._folder, self._secrets, on_damage)
        identity = await off_loop(KEYRING, load, KEYRING_LIMIT_S)
        self._stored_id, context = identity.peer_id, await identity.load_context(server=True)
        station = Station(identity, self.book, self._advertised, self._tell)
        links = Links(self._engine, station, context, handle_for, self._keep_running)
        async with links.open(host, port):
            self._links = links
            try:
                self._tell()
                yield links
            finally:
                self._links = None

    def listings(self) -> list[Listing]:
        """The paired peers, here or not, and then the others. It needs `load`."""
        heard = self._heard()
        found = [self._paired(one, heard.pop(key, None)) for key, one in self.book.pairings.items()]
        for advert, at in heard.values():
            asks = short_id(self.own_id or "?") in advert.awaits
            facts = advert.peer_id, advert.profile, advert.addresses[0], at, LinkState.UNPAIRED
            found.append(Listing(*facts, ASKS_TO_PAIR if asks else None, asks))
        return sorted(found, key=_order)

    def outdated(self) -> list[str]:
        """The names of the linked peers that need an upgrade."""
        linked = (self.listing(key) for key in self.peers if key in self.book.pairings)
        return [one.profile.name for one in linked if one.profile and one.is_outdated]

    def listing(self, peer_id: str) -> Listing:
        return self._paired(self.book.pairings[peer_id], self._heard().get(peer_id))

    async def pair(self, typed_id: str, typed_address: str | None = None) -> str:
        """Returns the ID. Pairing again changes only the address."""
        peer_id = checked_id(typed_id)
        await self.load()
        if peer_id == self.own_id:
            raise IslandError("that is this instance's own ID; give the other machine's")
        if typed_address is None:
            await self.book.add(peer_id)
        else:
            await self.book.add(peer_id, given=checked_address(typed_address, Settings().port))
        if self._links:
            self._links.add(peer_id)
        self._tell()
        return peer_id

    async def unpair(self, id_or_name: str) -> str:
        """Returns the ID."""
        await self.load()
        named = {one.name: key for key, one in self.book.pairings.items()}
        peer_id = named.get(id_or_name) or as_id(id_or_name) or ""
        if peer_id not in self.book.pairings:
            shown = shorten(one_line(id_or_name), 60)
            raise IslandError(f"'{shown}' is not paired; `agent-island peers` lists those that are")
        if self._links:
            self._links.remove(peer_id)
        try:
            await self.book.remove(peer_id)
        finally:
            self._tell()
        return peer_id

    async def _stay_up(self, handle_for: HandleFor) -> None:
        retry_s, port = FIRST_RETRY_S, self._engine.snapshot.settings.port
        while True:
            try:
                load = partial(import_module, "agent_island.peers.discovery")
                await off_loop("the library for discovery", load, IMPORT_LIMIT_S)
                async with self.linking(handle_for, EVERY_INTERFACE, port) as up:
                    self._engine.set_problem("lan", None)
                    self._tried_starting.set()
                    await self._discover(up)
            except IslandError as error:
                self._engine.set_problem("lan", f"LAN discovery has not started: {error}")
            self._tried_starting.set()
            await asyncio.sleep(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    async def _discover(self, links: "Links") -> None:
        """Advertise this instance and list the others. If that fails, the links go on."""
        from agent_island.peers.discovery import Discovery

        def on_advert(peer_id: str) -> None:
            links.wake(peer_id)
            self._tell()

        def awaited() -> list[str]:
            return [
                key for key, peer in links.peers.items() if peer.link_state is LinkState.WAITING
            ]

        report, own_id = partial(self._engine.set_problem, "lan"), links.station.identity.peer_id
        self._discovery = Discovery(own_id, self.book.pairings, on_advert, awaited)
        try:
            await self._discovery.run(links.listener.port, self._feed.profile, report)
        finally:
            self._discovery = None

    async def _until_settings_differ(self, wanted: int | None) -> None:
        differ = asyncio.Event()
        stop = self._engine.on_snapshot(
            lambda now: None if _wanted(now.settings) == wanted else differ.set()
        )
        try:
            await differ.wait()
        finally:
            stop()

    def _paired(self, pairing: Pairing, heard: Heard | None) -> Listing:
        peer = self.peers.get(pairing.peer_id)
        link_state = peer.link_state if peer else LinkState.UNREACHABLE
        profile, address = peer.profile if peer else None, pairing.reached or pairing.given
        seen = [peer.lost_at if peer else None, heard.at if heard else None]
        if link_state is not LinkState.UNREACHABLE:
            seen.append(self._engine.clock.wall())
        if link_state is not LinkState.LINKED and heard:
            profile, address = heard.advert.profile, heard.advert.addresses[0]
        elif link_state is not LinkState.LINKED and profile:
            profile = replace(profile, agents=None)
        if pairing.name:
            profile = replace(profile or Profile("", None, None), name=pairing.name)
        off = (
            "LAN discovery has not started" if self.is_on else f"LAN discovery is off; {SWITCH_ON}"
        )
        last_seen = max(filter(None, seen), default=None)
        found = Listing(
            pairing.peer_id, profile, address, last_seen, link_state, peer.detail if peer else off
        )
        return replace(found, detail=f"it {OUTDATED}; upgrade it") if found.is_outdated else found

    def _heard(self) -> dict[str, Heard]:
        return self._discovery.heard if self._discovery else {}

    def _advertised(self, peer_id: str) -> tuple[Address, ...]:
        heard = self._heard().get(peer_id)
        return heard.advert.addresses if heard else ()

    def _tell(self) -> None:
        self._changes.tell(None)


def _wanted(settings: Settings) -> int | None:
    return settings.port if settings.lan_discovery else None


def _order(listing: Listing) -> tuple[bool, str, str]:
    name = listing.profile.name if listing.profile else ""
    return listing.link_state is LinkState.UNPAIRED, name, listing.peer_id
