"""The port and the links to every paired peer, for as long as LAN discovery is on."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from ssl import SSLContext

from agent_island.core.session import Session
from agent_island.engine.engine import Engine
from agent_island.ipc.rpc import Handle
from agent_island.peers.listener import Listener
from agent_island.peers.naming import Address
from agent_island.peers.peer import Peer, Station

KeepRunning = Callable[[str, Callable[[], Awaitable[object]]], asyncio.Task[None]]


class Links:
    def __init__(
        self,
        engine: Engine,
        station: Station,
        context: SSLContext,
        handle_for: Callable[[str], Handle],
        keep_running: KeepRunning,
    ) -> None:
        self.peers: dict[str, Peer] = {}
        self.station = station
        self.listener = Listener(context, handle_for, self.wake)
        self._engine, self._keep_running = engine, keep_running
        self._tasks: dict[str, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def open(self, host: str, port: int) -> AsyncIterator[None]:
        engine, book = self._engine, self.station.book
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.listener.listening(host, port))
            stack.callback(engine.on_snapshot(lambda now: book.note_rung(*now.alarm)))
            stack.callback(engine.on_acknowledged(self._on_acknowledged))
            stack.callback(self._drop_all)
            for peer_id in book.pairings:
                self.add(peer_id)
            yield

    def add(self, peer_id: str) -> None:
        if peer_id not in self.peers:
            if certificate := self.station.book.pairings[peer_id].certificate:
                self.listener.admit(certificate)
            peer = self.peers[peer_id] = Peer(peer_id, self._engine, self.station, self.listener)
            self._tasks[peer_id] = self._keep_running("A peer's link", peer.run)
        self.wake(peer_id)

    def remove(self, peer_id: str) -> None:
        self.listener.expel(peer_id)
        self._drop(peer_id)

    def wake(self, peer_id: str, called_from: Address | None = None) -> None:
        if peer := self.peers.get(peer_id):
            peer.wake(called_from)

    def _drop(self, peer_id: str) -> None:
        self._tasks.pop(peer_id).cancel()
        self.peers.pop(peer_id).mirror.clear()

    def _drop_all(self) -> None:
        for peer_id in list(self.peers):
            self._drop(peer_id)

    def _on_acknowledged(self, session: Session) -> None:
        self.station.book.note_rung(session)
        for peer in self.peers.values():
            peer.pass_on_answer(session.session_id)
