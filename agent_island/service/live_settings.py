"""The settings in force: the file's, and the person's changes that are on their way into it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from agent_island.core.errors import IslandError
from agent_island.core.settings import Settings
from agent_island.disk.stamps import Stamp, stamp
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.off_loop import next_value, off_loop
from agent_island.store.settings_file import (
    LOCK_WAIT_S,
    SettingsFile,
    as_saved,
)

LOOK_AGAIN_S = 2.0  # For an edit by hand: `config set` tells the app
READ_LIMIT_S = 5.0
SAVE_LIMIT_S = LOCK_WAIT_S + 10.0


class LiveSettings:
    def __init__(
        self,
        file: SettingsFile,
        apply: Callable[[Settings], None],
        report: Callable[[str | None], None],
    ) -> None:
        self._file, self._path = file, file.path
        self._apply, self._report = apply, report
        self._stored: Settings | None = None
        self._stamp: Stamp | bool | None = False  # False until the file has been read
        self._unsaved: dict[asyncio.Task[None], tuple[str, object]] = {}
        self._turn = asyncio.Lock()

    async def follow(self) -> None:
        while True:
            await next_value(lambda: self._look() != self._stamp, False, LOOK_AGAIN_S)
            await self.reload()
            await asyncio.sleep(LOOK_AGAIN_S)

    async def reload(self) -> None:
        async with self._turn:
            await self._read()
        self._put_in_force()

    def change(self, key: str, value: object) -> asyncio.Task[None]:
        """It applies at once, and is undone if the task that saves it raises IslandError."""
        value = self._file.defaults.checked(key, value)
        saving = asyncio.create_task(self._save(key, value))
        self._unsaved[saving] = key, value
        self._put_in_force()
        return saving

    async def finish(self) -> None:
        """Give the last changes the time to be saved."""
        if self._unsaved:
            await asyncio.wait(self._unsaved, timeout=SAVE_LIMIT_S)

    async def _save(self, key: str, value: object) -> None:
        try:
            async with self._turn:
                # A window builds a list from the one in force, which lacks a faulty one's items.
                save = partial(self._file.save, key, value, over_faulty_list=False)
                await off_loop(str(self._path), save, SAVE_LIMIT_S)
                await self._read()
        finally:
            del self._unsaved[next(iter(self._unsaved))]  # They take their turns in order
            self._put_in_force()

    async def _read(self) -> None:
        try:
            self._stamp = False
            self._stamp = await off_loop(str(self._path), self._look, READ_LIMIT_S)
            read = await off_loop(str(self._path), self._file.read, READ_LIMIT_S)
        except IslandError as error:
            held = "the last good settings stay in force" if self._stored else "the defaults apply"
            self._report(f"{error} ({held})")
            if isinstance(error, NoAnswerError) or isinstance(error.__cause__, OSError):
                self._stamp = False  # It can become readable without changing
        else:
            self._stored = read.settings
            self._report(read.problem)

    def _look(self) -> Stamp | None:
        with suppress(OSError):  # Reading it names the cause
            return stamp(self._path)
        return None

    def _put_in_force(self) -> None:
        settings = self._stored or self._file.defaults
        for key, value in self._unsaved.values():
            settings = as_saved(settings, key, value)
        self._apply(settings)
