"""Wiring: one running instance for each home."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import Any

import filelock

from agent_island import __version__
from agent_island.api.request import Caller
from agent_island.api.table import handle_for
from agent_island.core.errors import IslandError
from agent_island.ipc.rpc import Handle
from agent_island.ipc.server import listening
from agent_island.service.service import Service
from agent_island.store.logs import logging_to
from agent_island.store.places import Places

log = logging.getLogger(__name__)


class AlreadyRunningError(IslandError):
    def __init__(self) -> None:
        super().__init__("Agent Island is already running for this home; use `agent-island watch`")


@contextmanager
def sole_instance(places: Places) -> Iterator[None]:
    """Hold the home's lock. The system frees it when a process dies."""
    lock = filelock.FileLock(places.state_dir / "app.lock", timeout=0)
    try:
        places.private_dir()
        lock.acquire()
    except filelock.Timeout:
        raise AlreadyRunningError from None
    except OSError:
        pass  # The alarm matters more than the lock, and `running` tells the person
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def running(places: Places) -> AsyncIterator[Service]:
    """The service, started and listening. Its first events come on the loop's next turn."""
    async with AsyncExitStack() as stack:
        stack.enter_context(logging_to(places.log_dir))
        log.info("Agent Island %s starts", __version__)
        service = Service(places)
        stack.push_async_callback(service.stop)
        _report_trouble(service)

        def local(path: str) -> Handle:
            return handle_for(service, Caller.AGENT if path == "/agent" else Caller.USER)

        try:
            await stack.enter_async_context(listening(places, local))
        except OSError as error:
            service.engine.set_problem(
                "link",
                f"cannot write in {places.state_dir} ({error.strerror}), so commands cannot reach"
                " the app; mend that and restart it",
            )
        service.start()
        answer_peer = partial(handle_for, service, Caller.PEER)
        service.tasks.keep("Switching the LAN", partial(service.lan.run, answer_peer))
        yield service


def _report_trouble(service: Service) -> None:
    def on_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        log.error("%s", context["message"], exc_info=context.get("exception"))
        text = f"something failed; please report the log in {service.places.log_dir}"
        service.engine.set_problem("failure", text)

    loop = asyncio.get_running_loop()
    if loop.get_exception_handler() is None:  # The windows have their own
        loop.set_exception_handler(on_error)
    service.engine.on_problem(partial(log.warning, "%s"))
