"""The sessions of a home whose transcripts are JSONL files, as a `Source` for the engine."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from agent_island.core.sighting import Report, SourceOptions
from agent_island.transcripts.home import Home
from agent_island.transcripts.home_files import HomeFiles
from agent_island.transcripts.members import Members

if TYPE_CHECKING:
    from agent_island.transcripts.watch import Watch


class JsonlSource:
    def __init__(self, home: Home, options: SourceOptions) -> None:
        self._options = options
        self._files, self._members = HomeFiles(home, options.watching_since), Members()
        if not options.reads_projects:
            home.keep_out_of_projects()

    def survey(self, since: float, is_wanted: Callable[[str], bool] | None = None) -> Report:
        if self._is_watching:
            self._watch.renew_file_events()  # First, so that no write falls between the two
        return self._members.added_to(self._files.survey(since, time.time(), is_wanted))

    def poll(self) -> Report:
        report = self._watch.poll()
        return self._members.added_to(report) if report else report

    def wait(self) -> None:
        self._watch.wait()

    def problems(self, lasting_s: float) -> list[str]:
        of_events = self._watch.problems() if self._is_watching else []
        return self._files.problems(lasting_s) + of_events

    def hung_projects(self) -> list[str]:
        return self._files.home.hung_projects()

    def progress_at(self) -> float:
        return self._files.progress_at

    def close(self) -> None:
        if self._is_watching:
            self._watch.close()

    @property
    def _is_watching(self) -> bool:
        return self._options.watching_since is not None

    @cached_property
    def _watch(self) -> "Watch":
        from agent_island.transcripts.watch import Watch  # A single look is spared its imports

        return Watch(self._files, self._options)
