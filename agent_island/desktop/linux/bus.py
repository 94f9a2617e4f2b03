"""Calls on the D-Bus session bus."""

import os
from typing import Any

from agent_island.core.errors import IslandError
from agent_island.desktop.deadline import time_left

CALL_LIMIT_S = 0.25
_PROPERTIES = "org.freedesktop.DBus.Properties"


def call(
    service: str,
    path: str,
    method: str,
    signature: str | None = None,
    *arguments: object,
    start: bool = False,
    limit_s: float = CALL_LIMIT_S,
) -> Any:
    """The first value of the reply. Only with `start` may the bus start it. Raises IslandError."""
    from jeepney import DBusAddress, MessageFlag, new_method_call
    from jeepney.io.blocking import open_dbus_connection
    from jeepney.wrappers import DBusErrorResponse, unwrap_msg

    interface, _, member = method.rpartition(".")
    message = new_method_call(DBusAddress(path, service, interface), member, signature, arguments)
    if not start:
        message.header.flags |= MessageFlag.no_auto_start
    if "DBUS_SESSION_BUS_ADDRESS" not in os.environ:
        raise IslandError("there is no D-Bus session")
    try:
        with open_dbus_connection(auth_timeout=limit_s) as bus:
            reply = unwrap_msg(bus.send_and_get_reply(message, timeout=time_left(limit_s)))
    except (DBusErrorResponse, OSError) as error:
        raise IslandError(f"{interface} does not answer on D-Bus") from error
    return reply[0] if reply else None


def read(service: str, path: str, name: str) -> Any:
    interface, _, member = name.rpartition(".")
    _signature, value = call(service, path, f"{_PROPERTIES}.Get", "ss", interface, member)
    return value
