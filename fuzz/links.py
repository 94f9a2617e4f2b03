"""A real `Remote`, whose link is a pair of pipes to this process."""

import asyncio
import os
from contextlib import asynccontextmanager
from typing import IO

from agent_island.clients.registry import DEFAULT_SETTINGS
from agent_island.engine.engine import Engine
from agent_island.engine.presence import Sight
from agent_island.link.lines import Lines
from agent_island.remotes import remote
from agent_island.remotes.saved import Kind, Target

NAME = "box"


def new_loop() -> tuple[asyncio.AbstractEventLoop, list[dict]]:
    """With the list of the errors that escape on it."""
    loop, escaped = asyncio.new_event_loop(), []
    loop.set_exception_handler(lambda loop, context: escaped.append(context))
    return loop, escaped


def new_engine() -> Engine:
    engine = Engine(DEFAULT_SETTINGS, look=lambda asked, everyone: Sight())
    engine.mark_ready()
    return engine


def pipe() -> tuple[IO[bytes], IO[bytes]]:
    source, sink = os.pipe()
    return open(source, "rb"), open(sink, "wb")


def linked(engine: Engine) -> tuple[remote.Remote, Lines, Lines]:
    """With its own end of the link, and the far one."""
    (near_source, far_sink), (far_source, near_sink) = pipe(), pipe()
    near, far = Lines(near_source, near_sink), Lines(far_source, far_sink)

    @asynccontextmanager
    async def connected(target, has_worked):
        yield near

    remote.connected = connected
    return remote.Remote(Target(NAME, Kind.COMMAND, ("none",)), engine), near, far
