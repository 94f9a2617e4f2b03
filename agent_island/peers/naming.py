"""How an instance is known on a network: its ID, its name, its address and its advert."""

import base64
import hashlib
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from agent_island.core.errors import IslandError
from agent_island.core.previews import one_line, shorten
from agent_island.core.wire import Json, iso
from agent_island.link.profile import Profile, read_profile

ID_BYTES = 20
ID_GROUP_CHARS = 4
MAX_ADVERT_BYTES = 1_024
MAX_ADVERT_ADDRESSES = 8
MAX_PORT = 65_535
MACOS_ADVICE = "allow Agent Island in System Settings, Privacy & Security, Local Network"
SWITCH_ON = "switch it on with `agent-island config set network.lan_discovery true`"
ASKS_TO_PAIR = "it asks to pair; compare its ID with the one that it shows, and pair here too"
FIRST_RELEASE = "0.1.0"
OUTDATED = (
    "is on the first release, which drops the sessions of all clients but Codex and Claude Code"
)

# Digits that no ID holds, read as the letters that they were mistaken for, and any kind of dash.
_AS_MEANT = str.maketrans("018", "OIB", "-\u2010\u2011\u2012\u2013\u2014\u200b\ufeff")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(frozen=True, slots=True)
class Advert:
    """Anybody can send one, so it gives addresses and never trust."""

    peer_id: str
    profile: Profile
    addresses: tuple[Address, ...]
    awaits: tuple[str, ...] = ()  # `short_id` of each peer that has yet to pair back with it


class Heard(NamedTuple):
    """An advert, and when it was last received."""

    advert: Advert
    at: float


class LinkState(StrEnum):
    UNPAIRED = "unpaired"
    WAITING = "waiting"  # For the other side to pair
    LINKED = "linked"
    UNREACHABLE = "unreachable"


@dataclass(frozen=True, slots=True)
class Listing:
    """A line of `peers`."""

    peer_id: str
    profile: Profile | None
    address: Address | None
    last_seen: float | None
    link_state: LinkState
    detail: str | None = None  # Why the link is not up, and the next step
    asks_to_pair: bool = False

    @property
    def is_outdated(self) -> bool:
        is_linked = self.link_state is LinkState.LINKED
        return is_linked and bool(self.profile and self.profile.version == FIRST_RELEASE)

    def as_json(self) -> Json:
        return {
            "id": self.peer_id,
            "name": self.profile and self.profile.name,
            "version": self.profile and self.profile.version,
            "address": self.address and str(self.address),
            "agents": self.profile and self.profile.agents,
            "lastSeen": iso(self.last_seen),
            "paired": self.link_state is not LinkState.UNPAIRED,
            "link": self.link_state,
            "detail": self.detail,
        }


def id_of(certificate: bytes) -> str:
    return _grouped(base64.b32encode(hashlib.sha256(certificate).digest()[:ID_BYTES]).decode())


def short_id(peer_id: str) -> str:
    return peer_id[: 2 * ID_GROUP_CHARS + 1]


def as_id(typed: str) -> str | None:
    """The ID, however it was copied or typed."""
    letters = "".join(typed.split()).upper().translate(_AS_MEANT)
    return _grouped(letters) if re.fullmatch(r"[A-Z2-7]{32}", letters) else None


def checked_id(typed: str) -> str:
    if peer_id := as_id(typed):
        return peer_id
    raise IslandError(
        f"'{shorten(one_line(typed), 60)}' is no ID, which has 8 groups of 4 characters;"
        " `agent-island peers` on the other machine prints its own"
    )


def as_address(typed: str, usual_port: int = 0) -> Address | None:
    match = re.fullmatch(r"((?:[\w-]{1,63}\.?){1,8}+)(?::(\d{1,5}))?", typed.strip(), re.ASCII)
    port = int(match[2] or usual_port) if match else 0
    return Address(match[1], port) if match and 0 < port <= MAX_PORT else None


def checked_address(typed: str, usual_port: int) -> Address:
    if address := as_address(typed, usual_port):
        return address
    raise IslandError(
        f"'{shorten(one_line(typed), 60)}' is no address; give a host name or an IPv4 address,"
        f" and its port if that is not {usual_port}, as in build-box:{usual_port + 1}"
    )


def unique_name(name: str, peer_id: str, taken: Container[str]) -> str:
    """Of two machines with one name, the second gets the start of its ID too."""
    for group in peer_id.lower().split("-"):
        if name not in taken:
            break
        name = f"{name}-{group}"
    return name


def read_advert(fields: Mapping[str, str | None], hosts: Sequence[str], port: int) -> Advert | None:
    """None for a malformed one. A field that a later version adds is passed over."""
    peer_id, profile = as_id(fields.get("id") or ""), read_profile(fields)
    if not (peer_id and profile and hosts and port):
        return None
    addresses = tuple(Address(host, port) for host in hosts[:MAX_ADVERT_ADDRESSES])
    return Advert(peer_id, profile, addresses, tuple((fields.get("awaits") or "").split()))


def _grouped(letters: str) -> str:
    return "-".join(re.findall("." * ID_GROUP_CHARS, letters))
