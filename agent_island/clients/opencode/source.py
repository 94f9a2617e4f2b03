"""The sessions of an OpenCode home, from its databases, its log and its processes."""

import os
import time
from collections.abc import Callable, Iterable

from agent_island.clients.client import POLL_EVERY_S, Client, Source
from agent_island.clients.opencode.asks import Asks
from agent_island.clients.opencode.chat import Chat
from agent_island.clients.opencode.chats import Chats
from agent_island.clients.opencode.database import databases_in
from agent_island.clients.opencode.runs import origin_of, runs_of
from agent_island.core.digest import Digest
from agent_island.core.durations import DAY_S
from agent_island.core.owners import Owners
from agent_island.core.session import Origin, Tier
from agent_island.core.sighting import HomeKey, Report, Sighting, SourceOptions, Surroundings
from agent_island.core.turn import Phase
from agent_island.core.waits import OldWaits
from agent_island.core.wsl import wsl_place
from agent_island.disk.stamps import NOT_THERE
from agent_island.loop.clock import next_beat, until_next_beat_s
from agent_island.transcripts.closures import Closures

BUSY_POLL_S, SLOW_S = 0.15, 1.0
EVICT_EVERY_S = 300.0
WAKING_S = 1.5  # From a background subagent's end to the prompt that tells its parent
SILENT_TASK_S = 300.0  # With no process known to run it, it is then taken for over
LOG_LEAD_S = 600.0  # The line that names a session's process may be this much older than its call


class OpenCodeSource(Source):
    def __init__(self, client: Client, home: str, options: SourceOptions) -> None:
        self._key, self._default_home = HomeKey(client.id, home), client.default_home()
        self._old_waits = OldWaits(options.watching_since or time.time())
        is_moved = client.home_variable in os.environ
        self._is_default = client.is_usual_home(home, os.path.expanduser("~")) and not is_moved
        self._databases: dict[str, Chats] = {}  # By path. Each release channel has its own
        self._runs, self._asks = runs_of(client, home), Asks(home)
        self._owners = Owners(one_at_a_time=False)
        self._closures = Closures(notes_shells=options.watching_since is not None)
        self._sightings: dict[str, Sighting] = {}
        self._busy: set[str] = set()
        self._asking: dict[str, frozenset[str]] = {}
        self._failing_since: dict[str, float] = {}
        self._away: str | None = None
        self._list_at = self._evicted_at = float("-inf")

    def survey(self, since: float, is_wanted: Callable[[str], bool] | None = None) -> Report:
        self._runs.refresh()
        # A session that a process has open counts however old it is.
        starts = (run.started_at for run in self._runs.running if not run.is_server)
        self._look(min([since, *starts]), is_wanted)
        self._look(since)  # Which process has which session is known only once all are read
        return Report(self._key, tuple(self._sightings.values()))

    def poll(self) -> Report:
        return self._look(time.time() - DAY_S)

    def wait(self) -> None:
        unless_busy_s = POLL_EVERY_S if self._runs.running else SLOW_S
        time.sleep(until_next_beat_s(BUSY_POLL_S if self._busy else unless_busy_s))

    def problems(self, lasting_s: float) -> list[str]:
        causes = {path: one.trouble for path, one in self._databases.items() if one.trouble}
        causes, now = {self._key.root: self._away} if self._away else causes, time.monotonic()
        self._failing_since = {path: self._failing_since.get(path, now) for path in causes}
        return [
            f"cannot read {path} ({causes[path]}), so OpenCode's sessions there cannot ring;"
            " see whether OpenCode itself can, and upgrade Agent Island if so"
            for path, since in self._failing_since.items()
            if now - since >= lasting_s
        ]

    def _look(self, since: float, is_wanted: Callable[[str], bool] | None = None) -> Report:
        now, is_in_use = time.time(), bool(self._runs.running)
        stale = self._list_databases()
        for chats in () if self._away else self._databases.values():
            busy = self._busy & chats.by_id.keys()
            stale |= chats.refresh(since, busy, is_in_use=is_in_use, is_wanted=is_wanted)
        stale |= self._evicted(since)
        has_new_owners, self._owners.has_changed = self._owners.has_changed, False
        if self._runs.refresh() or has_new_owners:
            stale.update(self._sightings)
        deaths = self._closures.new_deaths(now)
        if not (stale or deaths or self._busy or self._asking):
            return Report(self._key)
        stale.update(deaths, self._with_new_asks(stale, now))
        return self._report(stale, now)

    def _list_databases(self) -> set[str]:
        """Returns the sessions of those that have gone."""
        if (tick := time.monotonic()) < self._list_at:
            return set()
        self._list_at = next_beat(SLOW_S, tick)
        try:
            paths = databases_in(self._key.root, self._default_home)
        except OSError as error:
            self._away = NOT_THERE if isinstance(error, FileNotFoundError) else error.strerror
            return set()
        before, self._away = self._databases, None
        self._databases = {path: before.get(path) or Chats(path, self._origin_of) for path in paths}
        return {key for path in before.keys() - paths for key in before[path].by_id}

    def _evicted(self, since: float) -> set[str]:
        if (tick := time.monotonic()) < self._evicted_at + EVICT_EVERY_S:
            return set()
        self._evicted_at, known = tick, self._sightings
        old = {key for key, one in known.items() if (one.updated_at or 0.0) < since}
        old -= {key for key in old if known[key].surroundings.live or key in self._busy}
        old -= {one.digest.header.parent_id or "" for key, one in known.items() if key not in old}
        for chats in self._databases.values():
            chats.by_id = {key: chat for key, chat in chats.by_id.items() if key not in old}
        return old

    def _with_new_asks(self, read: set[str], now: float) -> set[str]:
        chats = filter(None, map(self._chat, self._busy | read))
        calls = {chat.row.session_id: found for chat in chats if (found := chat.open_calls)}
        if calls:
            times = (self._chat_time(key, now) for key in calls)
            self._asks.refresh(min(times) - LOG_LEAD_S)
        before, self._asking = self._asking, self._asks.asking(calls, now) if calls else {}
        return {key for key in before | self._asking if before.get(key) != self._asking.get(key)}

    def _chat_time(self, session_id: str, now: float) -> float:
        chat = self._chat(session_id)
        return (chat.digest().turn.active_at if chat else None) or now

    def _report(self, stale: set[str], now: float) -> Report:
        seen, lost = [], []
        held = (key for key in self._busy if self._sightings[key].digest.turn.held_by)
        for session_id in self._children_first({*stale, *held}):
            old, chat = self._sightings.get(session_id), self._chat(session_id)
            if chat and (new := self._sighting(chat, now)) != old:
                self._sightings[session_id] = new
                seen.append(new)
            elif old and not chat:
                del self._sightings[session_id]
                self._owners.forget(session_id)
                self._closures.forget(session_id)
                lost.append(session_id)
        if seen or lost or self._busy:
            self._busy = {key for key, one in self._sightings.items() if self._is_busy(one, now)}
        return Report(self._key, tuple(seen), tuple(lost))

    def _children_first(self, ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=lambda key: not ((chat := self._chat(key)) and chat.row.parent_id))

    def _sighting(self, chat: Chat, now: float) -> Sighting:
        session_id = chat.row.session_id
        digest = chat.digest(self._asking.get(session_id, ()))
        if digest.turn.phase is Phase.ENDED and (tasks := self._tasks_of(digest, now)):
            digest = chat.digest((), tasks)
        found = Surroundings()
        if digest.header.tier is not Tier.SUBAGENT and not wsl_place(self._key.root):
            is_headless = digest.turn.origin is Origin.HEADLESS
            runs = [run for run in self._runs.all if run.is_headless == is_headless]
            found = self._owners.surroundings(digest, runs)
        around = found._replace(title=chat.title, home_is_default=self._is_default)
        return self._closures.weigh(
            Sighting(*self._key, chat.path, digest, around, self._old_waits), now
        )

    def _tasks_of(self, parent: Digest, now: float) -> int:
        """How many subagents will wake it, now that its own turn has stopped."""
        own_id, ended_at, count = parent.header.session_id, parent.turn.active_at or 0.0, 0
        for child in self._sightings.values():
            if child.digest.header.parent_id == own_id:
                at = child.updated_at or 0.0
                count += self._is_busy(child, now) or ended_at < at > now - WAKING_S
        return count

    def _is_busy(self, sighting: Sighting, now: float) -> bool:
        """A killed process leaves its rows open for good."""
        digest, at = sighting.digest, sighting.updated_at or 0.0
        if not (digest.turn.phase is Phase.OPEN or digest.turn.held_by):
            return False
        writers = [run for run in self._runs.all if run.may_have_written(digest.cwd, at)]
        return any(not run.ended_at for run in writers) or (
            not writers and now < at + SILENT_TASK_S
        )

    def _chat(self, session_id: str) -> Chat | None:
        found = (chats.by_id.get(session_id) for chats in self._databases.values())
        return next(filter(None, found), None)

    def _origin_of(self, digest: Digest, at: float, prompt: str) -> Origin:
        self._runs.look_since(at)
        return origin_of(self._runs.all, digest, at, prompt)
