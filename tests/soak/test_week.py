"""A seeded week in the whole app, on a wall clock that is wound forward.

The parts of its script are in `week/`. ISLAND_SEED gives another week.
"""

import os
from collections import Counter
from contextlib import closing

import psutil
import pytest

from tests.soak.week.clock import WoundClock
from tests.soak.week.footprint import footprint, overgrown
from tests.soak.week.lookups import check_lookups
from tests.soak.week.script import Machines, week_in
from tests.soak.week.seats import TOPICS
from tests.support.app import in_app

pytestmark = [pytest.mark.soak, pytest.mark.timeout(1_200)]

DAYS, DAY_S = 7, 86_400
STEPS_A_DAY = 22  # So that all of one step is over an hour old at the next
MAX_AUDIT_ROWS = 1_000


@pytest.fixture
def machines(home, places, monkeypatch):
    # This pause is by the steady clock, which is not wound.
    monkeypatch.setattr("agent_island.clients.opencode.source.EVICT_EVERY_S", 1.0)
    clock, seed = WoundClock(home, monkeypatch), int(os.environ.get("ISLAND_SEED", "7"))
    with closing(Machines(home, places, clock, seed)) as made:
        yield made


def stand_ins():
    children = psutil.Process().children()
    return [one for one in children if one.name() in ("opencode", "gemini")]


@in_app
async def test_a_week_goes_as_the_script_says_and_levels_off(app, machines):
    days = []
    async with week_in(app, machines) as week:
        for day in range(DAYS):
            for step in range(STEPS_A_DAY):
                await week.step(day * STEPS_A_DAY + step, DAY_S / STEPS_A_DAY)
            await check_lookups(app.service.lookups, machines.desk.record, TOPICS[day])
            days.append(footprint(app, machines.steady.process, stand_ins()))
            print(days[-1])

        entries = await app.service.warden.audit_entries(MAX_AUDIT_ROWS, "")
    judged = (one for one in entries if one.action in ("answer", "reply", "warning"))
    assert Counter((one.action, one.status) for one in judged) == week.audited
    assert (week.waits.total() > 800, machines.flaky.drops > 8) == (True, True)
    assert min(week.audited.values()) > 10
    assert overgrown(days) == {}
