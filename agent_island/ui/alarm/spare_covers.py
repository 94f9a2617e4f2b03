"""Full-screen alarms that are built ahead, so that one that rings has only to be shown."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtGui import QScreen

from agent_island.ui.alarm.commands import Commands
from agent_island.ui.lifetime import retire
from agent_island.ui.tasks import start

if TYPE_CHECKING:
    from agent_island.ui.alarm.cover import Cover

TURN_S = 0.003  # Long enough for the loop's other timers to run


class SpareCovers:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._covers: dict[QScreen, Cover] = {}
        self._screens: list[QScreen] = []
        self._building: asyncio.Task[None] | None = None

    def keep_for(self, screens: list[QScreen]) -> None:
        """Have one for each of these screens soon, and for no other."""
        self._screens = screens
        for screen in self._covers.keys() - screens:
            retire(self._covers.pop(screen))
        if self._lacking() and (self._building is None or self._building.done()):
            self._building = start(self._build())

    async def built(self) -> None:
        if self._building and not self._building.done():
            await asyncio.wait([self._building])

    def take(self, screen: QScreen) -> "Cover":
        from agent_island.ui.alarm.cover import Cover

        self._screens = [one for one in self._screens if one is not screen]
        return self._covers.pop(screen, None) or Cover(screen, self._commands)

    def _lacking(self) -> QScreen | None:
        return next((screen for screen in self._screens if screen not in self._covers), None)

    async def _build(self) -> None:
        """In steps, since to do it all in one turn of the loop would be felt."""
        await asyncio.sleep(TURN_S)
        from agent_island.ui.alarm.cover import Cover

        await asyncio.sleep(TURN_S)
        while screen := self._lacking():
            self._covers[screen] = cover = Cover(screen, self._commands)
            await asyncio.sleep(TURN_S)
            if cover in self._covers.values():
                cover.rehearse()
                await asyncio.sleep(TURN_S)
