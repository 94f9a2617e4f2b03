"""Where the running app listens, as written in its owner-only state folder."""

from pathlib import Path
from typing import NamedTuple

from agent_island.core.fields import text, whole
from agent_island.disk.files import read_record
from agent_island.store.places import Places

LINK = "link"  # Names the commands' socket, and its file
PROTOCOL = "agent-island.v1"
MAX_REQUEST_BYTES = 2**20
MAX_CLIENTS = 48
STATUS_PATH = "/status"  # A plain GET gives that operation's reply


class Endpoint(NamedTuple):
    """A Unix socket, or on Windows a loopback port with the token for this run."""

    socket: str | None = None
    port: int | None = None
    token: str | None = None
    proof: str | None = None  # Each reply holds it, which another program on the port cannot do
    pid: int | None = None  # The app's. Once that has ended, any program may take its port


def endpoint_file(places: Places, name: str = LINK) -> Path:
    return places.state_dir / f"{name}.json"


def read_endpoint(places: Places) -> Endpoint | None:
    return endpoint_in(endpoint_file(places))


def endpoint_in(path: Path) -> Endpoint | None:
    try:
        record = read_record(path) or {}
    except OSError:
        return None
    found = Endpoint(
        text(record.get("socket")),
        whole(record.get("port")),
        text(record.get("token")),
        text(record.get("proof")),
        whole(record.get("pid")),
    )
    return found if found.socket or found.port else None
