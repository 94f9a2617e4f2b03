import asyncio
import subprocess
import sys
import threading
import time

import pytest

from agent_island.loop.clock import SLOT_S, SLOTS, next_beat
from agent_island.loop.jobs import MAX_HUNG_JOBS, Job, NoAnswerError
from agent_island.loop.off_loop import next_value, off_loop


@pytest.fixture
def hang():
    release = threading.Event()
    yield release
    release.set()


async def test_a_call_gives_its_result_or_its_error():
    assert await off_loop("the sum", lambda: 1 + 1, 30) == 2
    with pytest.raises(ZeroDivisionError):
        await off_loop("the quotient", lambda: 1 / 0, 30)


async def test_a_call_that_hangs_is_named_and_holds_up_no_other(hang):
    hung = asyncio.create_task(off_loop("the drive", hang.wait, 0.05))

    assert await off_loop("the sum", lambda: 1 + 1, 30) == 2
    with pytest.raises(NoAnswerError, match="the drive does not answer"):
        await hung


def test_retries_of_a_hung_call_stop_starting_threads_until_it_returns(hang):
    jobs = [Job("the share", hang.wait) for _ in range(MAX_HUNG_JOBS)]
    for job in jobs:
        with pytest.raises(NoAnswerError):
            job.result()

    with pytest.raises(NoAnswerError):
        Job("the share", hang.wait)
    hang.set()
    assert all(job.wait(30) for job in jobs)
    assert Job("the share", lambda: "back").result(30) == "back"


def test_a_hung_call_does_not_keep_the_program_from_ending():
    code = "import threading, agent_island.loop.jobs as j; j.Job('x', threading.Event().wait)"

    assert subprocess.run([sys.executable, "-c", code], timeout=60, check=False).returncode == 0


async def test_a_poll_returns_the_first_value_that_differs():
    values = iter("aaab")

    assert await next_value(lambda: next(values), "a", 0.001) == "b"


def test_threads_keep_one_beat_a_slot_apart():
    tick = time.monotonic() + 0.5
    first, second = (Job("a poll", lambda: next_beat(60, tick)).result(10) for _ in range(2))

    assert tick < first <= tick + 60
    apart_s = abs(first - second)
    assert 0 < min(apart_s, 60 - apart_s) < SLOTS * SLOT_S
