"""Any terminal that has a window, and what those that know their panes add to that."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from agent_island.core.errors import IslandError
from agent_island.desktop import system
from agent_island.desktop.listings import listed
from agent_island.desktop.native import Window
from agent_island.desktop.terminals import known
from agent_island.desktop.titles import shows
from agent_island.machine import processes
from agent_island.machine.processes import LiveProcess

PICK_THE_TAB = "pick its tab yourself"


@dataclass(frozen=True, slots=True)
class Clues:
    """What a terminal's title may hold, by which the session's window is told from others."""

    name: str | None = None  # The session's own, if no other open session has it
    cwd: str | None = None


@dataclass(frozen=True, slots=True)
class Seat:
    """Where a process sits in the program that shows it."""

    process: LiveProcess
    owner: LiveProcess  # That program
    tty: str | None
    variables: Mapping[str, str]  # Those by which a terminal tells a process its pane
    clues: Clues
    # Finds the terminal in which a multiplexer's client runs.
    terminal_of: Callable[[LiveProcess], "Terminal"]


class DetourError(IslandError):
    """A failure with a better way back than resuming."""

    def __init__(self, message: str, command: str) -> None:
        super().__init__(message)
        self.command = command


def all_windows() -> Sequence[Window]:
    return listed("windows", system.current().windows) if system.is_present else ()


def windows_of(process: LiveProcess, windows: Sequence[Window]) -> list[Window]:
    name = processes.name_of(process)
    return [
        window
        for window in windows
        if window.pid == process.pid or (window.program and known.has_app_id(name, window.program))
    ]


def _is_helper(process: LiveProcess, parent: LiveProcess) -> bool:
    """A terminal may start its shells from a process that is named after it."""
    name = processes.name_of(parent)
    return bool(name) and processes.name_of(process).startswith(name)


class Terminal:
    """Its methods block, and raise IslandError."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    @property
    def name(self) -> str:
        return processes.name_of(self.seat.owner) or "its terminal"

    def title(self) -> str | None:
        """The title that the process has given its terminal, where that can be read."""
        window = self._window()
        return window.title if window and self._fills(window) else None

    def focus(self) -> str | None:
        """Bring the process into view. Says what is left to do, if it is not the exact pane."""
        return None if self._is_showing(self.raise_window()) else PICK_THE_TAB

    def is_focused(self) -> bool | None:
        front = _front_window()
        if front is None or not self._windows:
            return None
        window = self._window()
        if all(front.handle != each.handle for each in ([window] if window else self._windows)):
            return False
        return True if window and self._is_showing(window) else None

    def check(self) -> None:
        """Raise what `focus` would meet, and change nothing."""
        self._own_window()

    def raise_window(self) -> Window:
        window = self._own_window()
        if not system.current().restore_focus(window):
            raise IslandError(f"the system would not raise the window of {self.name}")
        return window

    def _own_window(self) -> Window:
        if not self._windows:
            raise IslandError(f"no window of {self.name} was found")
        window = self._window()
        if window is None:
            raise IslandError(f"{self.name} has several windows, and none is known to be its own")
        return window

    def variable(self, name: str, remedy: str = "") -> str:
        if not self.seat.variables.get(name):
            raise IslandError(remedy or f"{self.name} did not set {name} for it")
        return self.seat.variables[name]

    def tool(self, name: str) -> str:
        """A program that comes with the terminal. An app started at login has a short PATH."""
        program = processes.program_of(self.seat.owner)
        return (program and shutil.which(name, path=os.path.dirname(program))) or name

    @cached_property
    def _windows(self) -> list[Window]:
        everything = all_windows()
        owner = self.seat.owner
        ancestors = processes.ancestors(owner)
        while not (found := windows_of(owner, everything)):
            parent = next(ancestors, None)
            if not parent or not _is_helper(owner, parent):
                break
            owner = parent
        return found

    def _window(self) -> Window | None:
        """Which of the terminal's windows holds the process, if that can be told."""
        if len(self._windows) == 1:
            return self._windows[0]
        told = None
        with suppress(IslandError):
            told = self._told_handle()
        fitting = [window for window in self._windows if str(window.handle) == told]
        fitting = fitting or self._by_title(self._windows)
        return fitting[0] if len(fitting) == 1 else None

    def _told_handle(self) -> str | None:
        """The window that the terminal itself says the process is in now."""
        has_tabs = processes.name_of(self.seat.owner) not in known.WITHOUT_TABS
        return None if has_tabs else self.seat.variables.get("WINDOWID")

    def _by_title(self, windows: Sequence[Window]) -> list[Window]:
        return [window for window in windows if shows(window.title, self.seat.clues.name)]

    def _is_showing(self, window: Window) -> bool:
        """Whether the process is known to be what the window has in view."""
        if not self._is_terminal(window):
            return False
        return shows(window.title, self.seat.clues.name) or self._fills(window)

    def _is_terminal(self, window: Window) -> bool:
        """Whether the window can show nothing but terminals."""
        return window.panes is not None or processes.name_of(self.seat.owner) in known.TERMINALS

    def _fills(self, window: Window) -> bool:
        """Whether the window has no other tab or split."""
        if window.panes is not None:
            return window.panes == 1
        return len(processes.terminals_under(self.seat.owner)) == len(self._windows)


class PaneTerminal(Terminal):
    """A terminal that can be told which pane to show. If it refuses, its window is raised."""

    raises_its_window = True  # Whether `select` also brings the window forward

    def select(self) -> None:
        raise NotImplementedError

    def is_selected(self) -> bool | None:
        """Whether the pane has the keyboard while the terminal is in front."""
        return None

    def pane_title(self) -> str | None:
        return None

    def check(self) -> None:
        self.is_selected()
        if not self.raises_its_window:
            super().check()

    def title(self) -> str | None:
        try:
            return self.pane_title() or super().title()
        except IslandError:
            return super().title()

    def focus(self) -> str | None:
        try:
            self.select()
        except IslandError as error:
            try:
                return super().focus() and f"{PICK_THE_TAB}, since {error}"
            except IslandError:
                raise error from None
        try:
            self.raise_window()
        except IslandError:
            if not self.raises_its_window:
                raise
        return None

    def is_focused(self) -> bool | None:
        by_window = super().is_focused()
        front = _front_window()
        if by_window is not None or front is None or not self._windows:
            return by_window
        return self.is_selected()

    def _is_terminal(self, window: Window) -> bool:
        return True


def _front_window() -> Window | None:
    return listed("the front window", system.current().front_window)
