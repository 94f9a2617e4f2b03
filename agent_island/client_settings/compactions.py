"""Whether each session compacts, looked up away from the thread that raises alarms.

The answer lies partly in a project's folder, which may be on a drive that hangs. So each folder is
read on a thread of its own, and one that hangs keeps only its own sessions from an answer.
"""

import os
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from agent_island.client_settings.reads import Reads, Source
from agent_island.core.fields import Record
from agent_island.core.session import Process
from agent_island.core.sighting import Compaction
from agent_island.loop.jobs import Job

RECHECK_S, LONGEST_RECHECK_S = 3.0, 60.0
RECHECK_EACH_FILE_S = 0.5  # So that many projects cost no more than a few
HUNG_AFTER_S = 2.0

Lookup = Callable[[Reads, str | None, Process | None, str | None], Compaction]
Seen = dict[Source, Record | None]


class _Question(NamedTuple):
    cwd: str | None
    process: Process | None
    model: str | None


class _Search:
    """The lookups for some sessions of one folder."""

    def __init__(
        self, look_up: Lookup, questions: dict[str, _Question], on_done: Callable[[], object]
    ) -> None:
        self.questions = questions
        self.reads = Reads()
        self.hung_at = time.monotonic() + HUNG_AFTER_S
        self.job = Job("a project's settings", partial(self._answers, look_up), on_done)

    def _answers(self, look_up: Lookup) -> dict[_Question, Compaction]:
        return {each: look_up(self.reads, *each) for each in set(self.questions.values())}


class _Recheck:
    """One thread's pass over all folders, so that an idle home costs little."""

    def __init__(self, seen: dict[str | None, Seen]) -> None:
        self.stale: list[str | None] = []
        self.folder = next(iter(seen))
        self.hung_at = time.monotonic() + HUNG_AFTER_S
        self.job = Job("the clients' settings", partial(self._run, seen))

    def _run(self, seen: dict[str | None, Seen]) -> None:
        reads = Reads()
        for folder, files in seen.items():
            self.folder, self.hung_at = folder, time.monotonic() + HUNG_AFTER_S
            if any(reads.of(source) != held for source, held in files.items()):
                self.stale.append(folder)


class Compactions:
    """For use from one thread. Only `wait` blocks."""

    def __init__(self, look_up: Lookup) -> None:
        self.is_paused = False
        self._look_up = look_up
        self._questions: dict[str, _Question] = {}
        self._answers: dict[str, Compaction] = {}
        self._changed: set[str] = set()
        # By folder: the sessions that await a lookup, the lookup under way, and the files it read.
        self._unasked: dict[str | None, set[str]] = {}
        self._searches: dict[str | None, _Search] = {}
        self._seen: dict[str | None, Seen] = {}
        self._a_search_ended = threading.Event()
        self._recheck: _Recheck | None = None
        self._rechecked_at, self._recheck_s = 0.0, RECHECK_S

    def get(
        self, session_id: str, cwd: str | None, process: Process | None, model: str | None
    ) -> Compaction:
        """The last answer, which is unknown until the first lookup ends. `refresh` tells when."""
        question = _Question(cwd, process, model)
        if self._questions.get(session_id) != question:
            self._questions[session_id] = question
            self._unasked.setdefault(cwd, set()).add(session_id)
            self._search(cwd)
        return self._answers.get(session_id, Compaction())

    def refresh(self, now: float) -> set[str]:
        """The sessions whose answer has changed since the last call."""
        if self._searches or self._recheck:
            self._collect()
            self._end_recheck()
        if not self._recheck and abs(now - self._rechecked_at) >= self._recheck_s:
            self._rechecked_at = now
            self._begin_recheck()
        changed, self._changed = self._changed, set()
        return changed

    @property
    def pending(self) -> bool:
        """Whether `refresh` is about to have news: a lookup is under way, and has not hung."""
        if not self._searches:
            return bool(self._changed)
        now = time.monotonic()
        return bool(self._changed) or any(
            search.job.wait() or now < search.hung_at for search in self._searches.values()
        )

    def wait(self, limit_s: float) -> None:
        """Until each lookup has ended or hung, and for that long at most."""
        deadline = time.monotonic() + limit_s
        while True:
            self._a_search_ended.clear()
            self._collect()
            last = max((search.hung_at for search in self._searches.values()), default=0.0)
            left_s = min(deadline, last) - time.monotonic()
            if left_s <= 0:
                return
            self._a_search_ended.wait(left_s)

    def forget(self, session_id: str) -> None:
        self._questions.pop(session_id, None)
        self._answers.pop(session_id, None)
        self._changed.discard(session_id)

    def hung_folders(self) -> list[str]:
        now = time.monotonic()
        hung = {
            _folder_to_blame(cwd, search.reads.open_path)
            for cwd, search in self._searches.items()
            if now >= search.hung_at and not search.job.wait() and cwd in self._folders_in_use()
        }
        return sorted(filter(None, hung))

    def _folders_in_use(self) -> set[str | None]:
        return {question.cwd for question in self._questions.values()}

    def _search(self, cwd: str | None) -> None:
        if cwd in self._searches or self.is_paused:
            return
        asked = ((key, self._questions.get(key)) for key in self._unasked.pop(cwd, ()))
        if questions := {key: each for key, each in asked if each and each.cwd == cwd}:
            self._searches[cwd] = _Search(self._look_up, questions, self._a_search_ended.set)

    def _collect(self) -> None:
        for cwd in [cwd for cwd, search in self._searches.items() if search.job.wait()]:
            search = self._searches.pop(cwd)
            answers = _answers_of(search)
            # An older reading stays, so that a change since then reaches the other sessions too.
            self._seen[cwd] = search.reads.seen | self._seen.get(cwd, {})
            for session_id, question in search.questions.items():
                answer = answers.get(question, Compaction())
                current = self._questions.get(session_id) == question
                if current and answer != self._answers.get(session_id, Compaction()):
                    self._answers[session_id] = answer
                    self._changed.add(session_id)
            self._search(cwd)

    def _begin_recheck(self) -> None:
        in_use = self._folders_in_use()
        self._seen = {cwd: seen for cwd, seen in self._seen.items() if cwd in in_use}
        if idle := {cwd: seen for cwd, seen in self._seen.items() if cwd not in self._searches}:
            self._recheck = _Recheck(idle)
        files = sum(map(len, idle.values()))
        self._recheck_s = min(max(files * RECHECK_EACH_FILE_S, RECHECK_S), LONGEST_RECHECK_S)

    def _end_recheck(self) -> None:
        recheck = self._recheck
        if not recheck or not (recheck.job.wait() or time.monotonic() >= recheck.hung_at):
            return
        self._recheck = None
        # A folder that hangs gets a search of its own, which keeps it out of the next passes.
        stale = {*recheck.stale} if recheck.job.wait() else {*recheck.stale, recheck.folder}
        for session_id, question in self._questions.items():
            if question.cwd in stale:
                self._unasked.setdefault(question.cwd, set()).add(session_id)
        for cwd in stale:
            self._seen.pop(cwd, None)
            self._search(cwd)


def _answers_of(search: _Search) -> dict[_Question, Compaction]:
    try:
        return search.job.result()
    except Exception:
        import logging

        logging.getLogger(__name__).exception("Could not look up whether a session compacts")
        return {}


def _folder_to_blame(cwd: str | None, path: str | None) -> str | None:
    elsewhere = path and not (cwd and path.startswith(os.path.join(cwd, "")))
    return os.path.dirname(path) if path and elsewhere else cwd
