"""File events, which say early that a transcript or status has changed. Nothing depends on them."""

import logging
import os
from collections.abc import Callable
from functools import partial

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from agent_island.transcripts.home import Home

# On Windows, watchdog holds events back for this long.
OBSERVER_TIMEOUT_S = 0.1 if os.name == "nt" else 60.0
WATCHDOG_LOG = "watchdog.observers.inotify"
WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,  # Without it, a new folder would not be watched
]


class _Handler(events.FileSystemEventHandler):
    def __init__(self, on_path: Callable[[str], None]) -> None:
        self._on_path = on_path

    def dispatch(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._on_path(os.fsdecode(path))


class _LimitNotices(logging.Handler):
    """watchdog only logs it when a folder that is made later is past the system's limit."""

    def __init__(self, real: str, on_limit: Callable[[OSError], None]) -> None:
        super().__init__()
        self._real, self._on_limit = real, on_limit

    def emit(self, record: logging.LogRecord) -> None:
        match record.args:
            case (bytes() | str() as path, OSError() as error):
                if os.fsdecode(path).startswith(self._real):
                    self._on_limit(error)


class FileEvents:
    """Events in a home's main transcript folder and its status folder.

    Either may appear, go, or be a link.
    """

    def __init__(
        self, home: Home, on_transcript: Callable[[str], None], on_status: Callable[[], None]
    ) -> None:
        self.problem: str | None = None
        self._home, self._on_transcript, self._on_status = home, on_transcript, on_status
        self._observer: BaseObserver | None = None
        self._notices: _LimitNotices | None = None
        self.is_awaited = False  # The transcript folder is not there yet
        self._watched: dict[str, tuple[int, int]] = {}  # Each folder with its identity

    @property
    def active(self) -> bool:
        """Also while there is no folder, so that a client that is not used costs little."""
        return (self._observer is not None and not self.problem) or self.is_awaited

    def renew(self, *, wanted: bool) -> bool:
        """Watch the folders that are there now. Returns whether the watch changed."""
        folder = self._home.transcript_folders[0]
        # A network share or WSL sends no events, and asking can hang.
        wanted = wanted and not folder.startswith("\\\\")
        folders = filter(None, (folder, self._home.status_folder)) if wanted else ()
        there = {one: identity for one in folders if (identity := _identity(one))}
        self.is_awaited = wanted and folder not in there
        observer = self._observer
        lost = observer is not None and not all(one.is_alive() for one in observer.emitters)
        if there == self._watched and not lost:
            return False
        self.stop()
        self._watched, self.problem = there, None
        if there:
            self._start(folder)
        return True

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None
        if self._notices:
            logging.getLogger(WATCHDOG_LOG).removeHandler(self._notices)
            self._notices = None

    def _start(self, folder: str) -> None:
        observer = Observer(timeout=OBSERVER_TIMEOUT_S)
        try:
            real = os.path.realpath(folder)  # On Windows it can fail
            if folder in self._watched:
                handler = _Handler(partial(self._on_path, real))
                observer.schedule(handler, real, recursive=True, event_filter=WANTED)
            if (statuses := self._home.status_folder) and statuses in self._watched:
                handler = _Handler(lambda _: self._on_status())
                observer.schedule(handler, os.path.realpath(statuses), event_filter=WANTED)
            observer.start()
        except OSError as error:
            observer.stop()  # One of the folders may be watched already
            self._note(error)
        else:
            self._observer, self._notices = observer, _LimitNotices(real, self._note)
            logging.getLogger(WATCHDOG_LOG).addHandler(self._notices)

    def _on_path(self, real_folder: str, path: str) -> None:
        if path.endswith(self._home.suffixes):
            self._on_transcript(self._home.transcript_folders[0] + path.removeprefix(real_folder))

    def _note(self, error: OSError) -> None:
        self.problem = error.strerror or str(error)


def _identity(folder: str) -> tuple[int, int] | None:
    try:
        found = os.stat(folder)
    except OSError:
        return None
    return found.st_dev, found.st_ino
