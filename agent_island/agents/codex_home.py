"""A Codex home: where its rollouts are, and what the files around them say."""

import os
import re
import time
from collections.abc import Collection

from agent_island.agents.codex_locks import Lock, Locks
from agent_island.agents.codex_titles import Titles
from agent_island.core.digest import Digest
from agent_island.core.events import Header
from agent_island.core.session import Autocompact, Provider
from agent_island.core.sighting import Compaction, Surroundings
from agent_island.core.wording import DAY_S
from agent_island.disk.files import MAX_SIDE_FILE_BYTES, open_shared
from agent_island.disk.stamps import Stamp, stamp
from agent_island.formats.fields import table, text

SURE_LEAD_S = 120.0
LIMIT_SETTING = "model_auto_compact_token_limit"
_THREAD_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class CodexHome:
    provider = Provider.CODEX
    suffixes: tuple[str, ...] = (".jsonl", ".jsonl.zst")
    skipped_folders: tuple[str, ...] = ()

    def __init__(self, root: str) -> None:
        self.root = root
        self._archive = os.path.join(root, "archived_sessions")
        self.transcript_folders: tuple[str, ...] = (os.path.join(root, "sessions"), self._archive)
        self._locks = Locks(os.path.join(root, "thread-writer-locks"))
        self._titles = Titles(os.path.join(root, "session_index.jsonl"))
        self._config_path = os.path.join(root, "config.toml")
        self._config_stamp: Stamp | None = None
        self._compaction = Compaction(Autocompact.DEFAULT)
        self._daemon_pid: int | None = None

    def session_id_of(self, file_name: str) -> str | None:
        if not file_name.endswith(self.suffixes):
            return None
        match = _THREAD_ID.search(file_name)
        return match[0] if match else file_name.partition(".jsonl")[0] or None

    def names_since(self, since: float) -> tuple[str, str]:
        form = "rollout-%Y-%m-%dT%H-%M-%S"
        return time.strftime(form, time.localtime(max(since, DAY_S))), "rollout-9"

    def refresh(self, now: float) -> Collection[str] | None:
        before = self._locks.kept, self._compaction
        if changed := self._locks.refresh(now):
            pid = re.search(
                r'(?:^|"pid"\s*:)\s*([0-9]{1,10})', self._text("app-server-daemon/daemon.pid")
            )
            self._daemon_pid = int(pid[1]) if pid else None
        changed |= self._titles.refresh()
        if (found := stamp(self._config_path)) != self._config_stamp:
            self._config_stamp = found
            self._compaction = Compaction(_autocompact(self._text("config.toml")))
        return changed if before == (self._locks.kept, self._compaction) else None

    def announced(self) -> Collection[str]:
        return [key for key, lock in self._locks.by_thread.items() if not lock.unheld_since]

    def bare_header(self, session_id: str) -> Header | None:
        return None

    def surroundings(self, digest: Digest, path: str | None) -> Surroundings:
        thread_id = digest.header.session_id
        lock = self._locks.by_thread.get(thread_id)
        archived = bool(path and path.startswith(self._archive + os.sep))
        holder = lock.holder if lock and not archived else None
        return Surroundings(
            live=False if archived else self._is_live(lock, digest),
            process=holder,
            on_daemon=bool(holder and holder.pid == self._daemon_pid),
            reopened_at=_reopened_at(lock, digest) if lock else None,
            title=self._titles.get(thread_id),
            compaction=self._compaction,
        )

    def forget(self, session_id: str) -> None:
        self._titles.forget(session_id)

    def _is_live(self, lock: Lock | None, digest: Digest) -> bool | None:
        if lock is None:
            return False if self._locks.kept and digest.header.announces_process else None
        if lock.holder:
            return True
        # A thread that goes on with no holder in sight is held in a container or another system.
        return False if lock.unheld_since and (digest.clock or 0) <= lock.unheld_since else None

    def _text(self, name: str) -> str:
        try:
            with open_shared(os.path.join(self.root, name)) as file:
                return file.read(MAX_SIDE_FILE_BYTES).decode("utf-8-sig", "replace")
        except OSError:
            return ""


def _reopened_at(lock: Lock, digest: Digest) -> float | None:
    """A resume does not mark the end of a turn that a crash cut off.

    A start time shifts when the clock is set, so a small lead counts only if we saw the handover.
    """
    started_at = lock.holder.started_at if lock.holder else None
    lead_s = (started_at or 0.0) - (digest.turn.active_at or 0.0)
    return started_at if lock.taken_over or lead_s > SURE_LEAD_S else None


def _autocompact(config: str) -> Autocompact:
    if LIMIT_SETTING not in config:
        return Autocompact.DEFAULT
    import tomllib

    try:
        settings = tomllib.loads(config)
    except (ValueError, RecursionError):
        return Autocompact.UNKNOWN
    profile = table(table(settings.get("profiles")).get(text(settings.get("profile")) or ""))
    return Autocompact.CAPPED if LIMIT_SETTING in settings | profile else Autocompact.DEFAULT
