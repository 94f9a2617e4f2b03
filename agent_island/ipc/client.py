"""Asking the running app. Every call blocks, and raises IslandError."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from agent_island.core.errors import IslandError
from agent_island.core.fitting import MAX_LINK_BYTES
from agent_island.core.wire import Json
from agent_island.ipc.endpoint import MAX_REQUEST_BYTES, PROTOCOL, Endpoint, read_endpoint
from agent_island.store.places import Places

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

OPEN_WAIT_S = 5.0
REPLY_WAIT_S = 60.0


class NotRunningError(IslandError):
    def __init__(self) -> None:
        super().__init__(
            "Agent Island is not running; start `agent-island` or `agent-island serve`"
        )


def call(
    places: Places,
    operation: str,
    params: Json,
    *,
    path: str = "/",
    on_event: Callable[[Json], None] | None = None,
    wait_s: float | None = REPLY_WAIT_S,
) -> Json:
    if (endpoint := read_endpoint(places)) is None:
        raise NotRunningError
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": operation, "params": params})
    if len(request) > MAX_REQUEST_BYTES:
        raise IslandError("the request is over the limit of 1 MiB; shorten it")
    from websockets.exceptions import ConnectionClosed

    with _connected(endpoint, path) as connection:
        try:
            connection.send(request)
            while "method" in (reply := json.loads(connection.recv(wait_s))):
                if on_event:
                    on_event(reply["params"])
        except ConnectionClosed as error:
            raise IslandError(
                "the app has stopped, or cut off this slow reader; try again"
            ) from error
        except TimeoutError as error:
            raise IslandError("the app does not answer; restart it") from error
    if "error" in reply:
        raise IslandError(reply["error"]["message"])
    result: Json = reply["result"]
    return result


@contextmanager
def _connected(endpoint: Endpoint, path: str) -> Iterator["ClientConnection"]:
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import connect, unix_connect

    options: Json = {
        "subprotocols": [PROTOCOL],
        "max_size": MAX_LINK_BYTES,
        "compression": None,
        "ping_interval": None,
        "open_timeout": OPEN_WAIT_S,
        "close_timeout": 1,
    }
    try:
        if endpoint.socket:
            connection = unix_connect(endpoint.socket, f"ws://localhost{path}", **options)
        else:
            headers = {"Authorization": f"Bearer {endpoint.token}"}
            uri = f"ws://127.0.0.1:{endpoint.port}{path}"
            connection = connect(uri, additional_headers=headers, proxy=None, **options)
    except TimeoutError as error:
        raise IslandError("the app does not answer; restart it") from error
    except (OSError, WebSocketException) as error:
        raise NotRunningError from error  # What a crash left behind
    with connection:
        yield connection
