"""A Claude Code home: where its transcripts are, and what the files around them say."""

import os
from collections.abc import Collection

from agent_island.agents.claude_settings import ClaudeSettings
from agent_island.agents.claude_statuses import Statuses
from agent_island.core.digest import Digest
from agent_island.core.events import Header
from agent_island.core.previews import clip
from agent_island.core.session import Provider, Tier
from agent_island.core.sighting import Compaction, Surroundings
from agent_island.disk.files import read_record
from agent_island.formats.fields import Record, text, whole

CHECK_SETTINGS_S = 3.0


class ClaudeHome:
    provider = Provider.CLAUDE
    suffixes: tuple[str, ...] = (".jsonl",)
    skipped_folders: tuple[str, ...] = ("tool-results", "memory", "scripts")

    def __init__(self, root: str) -> None:
        self.root = root
        self.transcript_folders: tuple[str, ...] = (os.path.join(root, "projects"),)
        self._statuses = Statuses(os.path.join(root, "sessions"))
        self._settings = ClaudeSettings(root)
        self._settings_checked_at = 0.0
        self._subagents: dict[str, Surroundings] = {}

    def session_id_of(self, file_name: str) -> str | None:
        if not file_name.endswith(self.suffixes) or file_name == "journal.jsonl":
            return None
        return file_name.removesuffix(".jsonl").removeprefix("agent-") or None

    def names_since(self, since: float) -> tuple[str, str]:
        return "", ""

    def refresh(self, now: float) -> Collection[str] | None:
        was_kept = self._statuses.kept
        changed = self._statuses.refresh(now)
        if abs(now - self._settings_checked_at) >= CHECK_SETTINGS_S:
            self._settings_checked_at = now
            if self._settings.refresh():
                return None
        return changed if was_kept == self._statuses.kept else None

    def announced(self) -> Collection[str]:
        return self._statuses.by_session.keys()

    def bare_header(self, session_id: str) -> Header | None:
        running = self._statuses.by_session.get(session_id)
        return running.file.header if running and running.live else None

    def surroundings(self, digest: Digest, path: str | None) -> Surroundings:
        header = digest.header
        if header.tier is Tier.SUBAGENT and path:
            return self._subagent(header, path)
        running = self._statuses.by_session.get(header.session_id)
        closed = self._statuses.kept and header.announces_process
        live = running.live if running else False if closed else None
        process = running.file.process if running and live else None
        compaction = Compaction()
        if live is not False:
            compaction = self._settings.compaction(header.cwd, process, digest.context.model)
        status = running.file.status if running else None
        opened_at = running.file.process.opened_at if running else None
        return Surroundings(live, status, process, reopened_at=opened_at, compaction=compaction)

    def forget(self, session_id: str) -> None:
        self._subagents.pop(session_id, None)

    def _subagent(self, header: Header, path: str) -> Surroundings:
        if known := self._subagents.get(header.session_id):
            return known
        if header.parent_id is None and header.team:
            side = _side_file(self.root, "teams", os.path.basename(header.team), "config.json")
        else:
            side = _side_file(path.removesuffix(".jsonl") + ".meta.json")
        nested = (whole(side.get("spawnDepth")) or 0) > 1
        found = Surroundings(
            title=clip(text(side.get("description"))) if header.parent_id else None,
            parent_id=text(side.get("leadSessionId")),
            spawn_id=text(side.get("toolUseId")) if nested else None,
        )
        if side:
            self._subagents[header.session_id] = found
        return found


def _side_file(*parts: str) -> Record:
    try:
        return read_record(os.path.join(*parts)) or {}
    except (OSError, ValueError):
        return {}
