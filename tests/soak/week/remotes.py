"""A remote: the real far program behind a local command, on the week's clock."""

from dataclasses import replace

import psutil

from agent_island.remotes.remote import LinkState
from tests.soak.week.desk import Desk
from tests.soak.week.record import comes_to
from tests.support.remotes import Far, remote_of
from tests.support.waiting import eventually

STEPS_UP, STEPS_DOWN = (6, 14), (1, 3)  # At the least, and at the most


class Remote:
    def __init__(self, home, name, clock, chance, **seats):
        self.far, self._chance = Far(home, name), chance
        self.target = replace(self.far.target, python=str(clock.python))
        self.desk = Desk(self.far.home, chance, **seats)
        self.is_up = True

    @property
    def process(self):
        return psutil.Process(self.far.pids[-1])

    async def before_step(self, service):
        pass

    def play(self):
        self.desk.play()

    async def check(self, service):
        await comes_to(self.is_up, lambda: self._is_linked(service))
        own = (one for one in service.sessions if one.remote == self.far.name)
        assert {one.is_reachable for one in own} <= {self.is_up}

    def _is_linked(self, service):
        return remote_of(service, self.far.name).state is LinkState.LINKED


class FlakyRemote(Remote):
    """Its link drops and comes back, and its sessions go on meanwhile."""

    drops, _steps_left, _is_returning = 0, STEPS_UP[0], False

    async def before_step(self, service):
        self._steps_left -= 1
        self._is_returning = not (self._steps_left or self.is_up)
        if self._is_returning:
            self.far.restore()
            self.desk.record.regain_link()
            self.is_up, self._steps_left = True, self._chance.randint(*STEPS_UP)
        elif not self._steps_left:
            self.far.cut()
            self.desk.record.lose_link()
            self.is_up, self._steps_left = False, self._chance.randint(*STEPS_DOWN)
            self.drops += 1
            await eventually(lambda: not self._is_linked(service))

    def play(self):
        """Not while the link returns, since the app may or may not see what waited before."""
        if not self._is_returning:
            super().play()
