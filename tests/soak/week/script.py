"""The whole week: this machine and two remotes, a step at a time."""

import asyncio
import random
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager

from agent_island.remotes import saved
from tests.soak.week.answers import ThroughDaemon, ThroughPlugin
from tests.soak.week.daemon import Daemon
from tests.soak.week.desk import Desk
from tests.soak.week.record import Rung
from tests.soak.week.remotes import FlakyRemote, Remote
from tests.soak.week.runaways import Runaways
from tests.support.codex_daemon import listening
from tests.support.places import save_setting


class Machines:
    """All that is there before the app starts."""

    def __init__(self, home, places, clock, seed):
        self.clock, self.chance = clock, random.Random(seed)
        self.desk = Desk(home, self.chance, codex=4, claude=4, copilot=2, opencode=2, gemini=2)
        self.steady = Remote(home, "steady", clock, self.chance, claude=1, copilot=1)
        self.flaky = FlakyRemote(home, "flaky", clock, self.chance, codex=2, claude=2)
        self.remotes = self.steady, self.flaky
        self.daemons = Daemon(home / ".codex-on-daemon"), Daemon(self.steady.far.codex_home)
        save_setting(places.config_file, "answers.enabled", True)
        save_setting(places.config_file, "watch.extra_codex_homes", [str(self.daemons[0].home)])
        for remote in self.remotes:
            saved.add(places.private_dir(), remote.target)

    def close(self):
        for one in (self.desk, self.steady.desk, self.flaky.desk, *self.daemons):
            one.close()


class Week:
    def __init__(self, app, machines):
        self._app, self._machines, self._rung = app, machines, Rung(app.engine)
        desk, far_desk, chance = machines.desk, machines.steady.desk, machines.chance
        self.plugin = ThroughPlugin(app.service, desk.record, chance, 0)
        self._answered = (
            self.plugin,
            ThroughDaemon(machines.daemons[0], app.service, desk.record, chance, 1),
            ThroughDaemon(machines.daemons[1], app.service, far_desk.record, chance, 2),
        )
        clients = [(desk, client) for client in ("codex", "claude", "copilot", "opencode")]
        self._runaways = Runaways(app, chance, [*clients, (far_desk, "claude")])

    @property
    def waits(self):
        desks = self._machines.desk, *(remote.desk for remote in self._machines.remotes)
        return sum((desk.record.waits for desk in desks), Counter())

    @property
    def audited(self):
        return sum((one.audited for one in self._answered), self._runaways.audited())

    async def step(self, number, seconds):
        app, machines = self._app, self._machines
        rings, before = app.engine.snapshot.rings, self.waits.total()
        for remote in machines.remotes:
            await remote.before_step(app.service)
        machines.clock.wind(seconds)
        for answered in self._answered:
            await answered.play(number)
        self._runaways.play(number)
        for one in (machines.desk, *machines.remotes):
            one.play()

        await self._rung.check(self.waits)
        await self._runaways.check()
        for remote in machines.remotes:
            await remote.check(app.service)
        assert app.engine.snapshot.rings - rings == (self.waits.total() > before)

        for answered in self._answered:
            await answered.answer()
        app.engine.dismiss()
        window = machines.chance.choice((app.shell.sessions, app.shell.warden, app.shell.settings))
        window.setVisible(not window.isVisible())
        await asyncio.sleep(0)


@asynccontextmanager
async def week_in(app, machines):
    async with AsyncExitStack() as stack:
        for daemon in machines.daemons:
            await stack.enter_async_context(listening(daemon, daemon.home))
        for remote in machines.remotes:
            await remote.check(app.service)
        week = Week(app, machines)
        stack.callback(week.plugin.close)
        yield week
