"""A command may be ended while the app works on its request."""

import asyncio
import gc

import pytest

from agent_island.core.errors import IslandError
from agent_island.service.operations.request import Caller
from agent_island.service.operations.table import handle_for
from tests.support.service import started

MOMENTS = 6  # Turns of the loop


async def test_a_refusal_that_nobody_hears_is_no_failure_of_the_app(places):
    escaped, request = [], ("push_set", {"address": "no address"}, print)
    async with started(places) as service:
        asyncio.get_running_loop().set_exception_handler(lambda _, what: escaped.append(what))
        handle = handle_for(service, Caller.USER)
        for moment in range(MOMENTS):
            asking = asyncio.create_task(handle(*request))
            for _ in range(moment):
                await asyncio.sleep(0)
            asking.cancel()
            await asyncio.gather(asking, return_exceptions=True)
        with pytest.raises(IslandError):  # This one comes behind all the others
            await handle(*request)
    del asking
    gc.collect()  # A task reports its unheard error when it is freed

    assert escaped == []
