"""Advertising this instance by mDNS, and keeping the list of the others.

mDNS may remember a crashed instance for over an hour. So we ask again every few seconds, and
list only those that still answer.
"""

import asyncio
import ipaddress
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress

from zeroconf import (  # type: ignore[attr-defined]  # Its DNS types are not in `__all__`
    DNSOutgoing,
    DNSQuestion,
    DNSService,
    DNSText,
    IPVersion,
    RecordUpdate,
    RecordUpdateListener,
    ServiceInfo,
    Zeroconf,
)
from zeroconf import Error as ZeroconfError
from zeroconf.asyncio import AsyncZeroconf

from agent_island.link.profile import Profile, profile_fields
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.off_loop import off_loop
from agent_island.peers.interfaces import Interfaces, lan_interfaces
from agent_island.peers.naming import (
    MAX_ADVERT_BYTES,
    Advert,
    Heard,
    read_advert,
    short_id,
)

SERVICE_TYPE = "_agent-island._tcp.local."
MAX_ADVERTS = 64
TICK_S = 2.0
ASK_EVERY_S = 14.0
FORGET_AFTER_S = 46.0
SLEEP_GAP_S = 20.0
INTERFACES_LIMIT_S = 10.0
FIRST_ASKS = 2
LOOPBACK = "127.0.0.1"
QUERY, POINTER, INTERNET = 0, 12, 1  # DNS's numbers

Report = Callable[[str | None], None]  # What is wrong, or None once it works


class Discovery(RecordUpdateListener):
    def __init__(
        self,
        own_id: str,
        paired: Container[str],
        on_change: Callable[[str], None],
        awaited: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        """`on_change` gets the ID of an instance that came, changed or went.

        `awaited` gives the IDs of those that have yet to pair with this one.
        """
        super().__init__()
        self._awaited = awaited
        self._own_id, self._paired, self._on_change = own_id, paired, on_change
        self._heard: dict[str, Heard] = {}  # By service name
        self._fresh: set[str] = set()
        self._zeroconf: Zeroconf | None = None
        self._interfaces: Interfaces = ()

    @property
    def heard(self) -> dict[str, Heard]:
        return {heard.advert.peer_id: heard for heard in self._heard.values()}

    async def run(self, port: int, profile: Callable[[], Profile], report: Report) -> None:
        """Until it is cancelled, which says goodbye."""
        while True:
            try:
                self._interfaces = await _interfaces()
                await self._run_on_this_network(port, profile, report)
            except (OSError, RuntimeError, ZeroconfError, NoAnswerError) as error:
                report(f"peers cannot be discovered here ({error}); pair them by address")
                self._forget_silent()
                await asyncio.sleep(ASK_EVERY_S)

    def async_update_records(self, zc: Zeroconf, now: float, records: list[RecordUpdate]) -> None:
        for record in (update.new for update in records):
            if isinstance(record, DNSService | DNSText) and record.key.endswith(f".{SERVICE_TYPE}"):
                if not record.is_expired(now):
                    self._fresh.add(record.key)
                elif record.ttl == 0:  # A goodbye
                    self._forget(record.key)

    def async_update_records_complete(self) -> None:
        while self._fresh:
            if advert := self._read(name := self._fresh.pop()):
                self._hear(name, advert)

    async def _run_on_this_network(
        self, port: int, profile: Callable[[], Profile], report: Report
    ) -> None:
        """Returns when the addresses change, or after sleep, which can undo a multicast join."""
        hosts = [str(interface.ip) for interface in self._interfaces] or [LOOPBACK]
        mdns = AsyncZeroconf(hosts, ip_version=IPVersion.V4Only)
        announcing = None
        try:
            self._zeroconf = mdns.zeroconf
            mdns.zeroconf.async_add_listener(self, None)
            said = self._fields(profile())
            # The name holds the ID, so there is no clash to probe for.
            announcing = await mdns.async_register_service(
                self._service(said, hosts, port), cooperating_responders=True
            )
            report(None)
            ticks = 0
            while True:
                if ticks < FIRST_ASKS or ticks % round(ASK_EVERY_S / TICK_S) == 0:
                    _ask(mdns.zeroconf)
                before, ticks = time.time(), ticks + 1
                await asyncio.sleep(TICK_S)
                self._forget_silent()
                if time.time() - before > SLEEP_GAP_S or await _interfaces() != self._interfaces:
                    return
                if said != (said := self._fields(profile())):
                    announcing = await mdns.async_update_service(self._service(said, hosts, port))
        finally:
            # An announcement or an answer that has yet to go out would undo the goodbye.
            if announcing:
                asyncio.ensure_future(announcing).cancel()
            mdns.zeroconf.out_queue.queue.clear()
            mdns.zeroconf.out_delay_queue.queue.clear()
            await mdns.async_close()

    def _fields(self, profile: Profile) -> dict[str, str]:
        awaits = " ".join(sorted(map(short_id, self._awaited())))
        return {"id": self._own_id, **profile_fields(profile)} | (
            {"awaits": awaits} if awaits else {}
        )

    def _service(self, fields: dict[str, str], hosts: list[str], port: int) -> ServiceInfo:
        name = self._own_id.lower()
        return ServiceInfo(
            SERVICE_TYPE,
            f"{name}.{SERVICE_TYPE}",
            port,
            properties=fields,
            server=f"{name}.local.",
            parsed_addresses=hosts,
        )

    def _read(self, name: str) -> Advert | None:
        with suppress(ZeroconfError, ValueError):
            info = ServiceInfo(SERVICE_TYPE, name)
            known = self._zeroconf and info.load_from_cache(self._zeroconf)
            if known and len(info.text) <= MAX_ADVERT_BYTES:
                hosts = sorted(info.parsed_addresses(IPVersion.V4Only), key=self._remoteness)
                return read_advert(info.decoded_properties, hosts, info.port or 0)
        return None

    def _remoteness(self, host: str) -> tuple[bool, bool, str]:
        """Docker gives every machine the same address, so one that is also ours comes last."""
        address = ipaddress.IPv4Address(host)
        ours = any(address == interface.ip for interface in self._interfaces)
        return ours, not any(address in interface.network for interface in self._interfaces), host

    def _hear(self, name: str, advert: Advert) -> None:
        before = self._heard.get(name)
        # Strangers cannot crowd out a paired peer.
        paired = advert.peer_id in self._paired and advert.peer_id not in self.heard
        if advert.peer_id != self._own_id and (before or paired or len(self._heard) < MAX_ADVERTS):
            self._heard[name] = Heard(advert, time.time())
            if not before or before.advert != advert:
                self._on_change(advert.peer_id)

    def _forget_silent(self) -> None:
        for name, heard in list(self._heard.items()):
            if abs(time.time() - heard.at) > FORGET_AFTER_S:
                self._forget(name)

    def _forget(self, name: str) -> None:
        if heard := self._heard.pop(name, None):
            self._on_change(heard.advert.peer_id)


def _ask(zeroconf: Zeroconf) -> None:
    query = DNSOutgoing(QUERY)
    query.add_question(DNSQuestion(SERVICE_TYPE, POINTER, INTERNET))
    zeroconf.async_send(query)


async def _interfaces() -> Interfaces:
    return await off_loop("the list of networks", lan_interfaces, INTERFACES_LIMIT_S)
