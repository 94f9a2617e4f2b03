"""A Claude Code home: where its transcripts are, and what the files around them say."""

import os
import re
import sys
from collections.abc import Collection
from functools import partial

from agent_island.client_settings.compactions import Compactions
from agent_island.clients.claude import reader
from agent_island.clients.claude.settings_files import look_up
from agent_island.clients.claude.statuses import Statuses
from agent_island.clients.client import Client
from agent_island.core.digest import Digest
from agent_island.core.events import Header
from agent_island.core.fields import Record, text, whole
from agent_island.core.previews import clip
from agent_island.core.session import Process, Tier
from agent_island.core.sighting import HeadlessRun, Sighting, Sign, Surroundings
from agent_island.disk.files import read_record
from agent_island.machine import liveness
from agent_island.transcripts.home import Home
from agent_island.transcripts.reader import Reader

# A sync tool names its conflict copy by adding to the id.
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|a?[0-9a-f]{16}(?!\w)|[^. (]*")


class ClaudeHome(Home):
    reader: Reader = reader
    suffixes: tuple[str, ...] = (".jsonl",)
    project_depth = 1
    skipped_folders: tuple[str, ...] = ("tool-results", "memory", "scripts")

    def __init__(self, client: Client, root: str) -> None:
        self.client, self.root = client.id, root
        self.transcript_folders: tuple[str, ...] = (os.path.join(root, "projects"),)
        self.status_folder = os.path.join(root, "sessions")
        self._variable = client.home_variable
        self._statuses = Statuses(self.status_folder)
        self._compactions = Compactions(partial(look_up, root))
        self._is_default = client.is_usual_home(root, os.path.expanduser("~"))
        self._subagents: dict[str, Surroundings] = {}
        self._print_runs: dict[str, HeadlessRun | None] = {}  # They outlast the process
        self._had_variable: dict[str, tuple[int, bool]] = {}  # With the pid that was asked

    def session_id_of(self, path: str) -> str | None:
        file_name = os.path.basename(path)
        if not file_name.endswith(self.suffixes):
            return None
        match = _ID.match(file_name.removeprefix("agent-"))
        return match[0] if match and match[0] not in ("", "journal") else None

    def names_since(self, since: float) -> tuple[str, str]:
        return "", ""  # Its file names hold no time

    def refresh(self, now: float) -> Collection[str] | None:
        had_folder = self._statuses.folder_exists
        changed = self._statuses.refresh(now) | self._compactions.refresh(now)
        return changed if had_folder == self._statuses.folder_exists else None

    def announced(self) -> Collection[str]:
        return self._statuses.by_session.keys()

    def bare_header(self, session_id: str) -> Header | None:
        running = self._statuses.by_session.get(session_id)
        return running.file.header if running and running.live else None

    def read_side_files(self, header: Header, path: str) -> None:
        if header.tier is not Tier.SUBAGENT or header.session_id in self._subagents:
            return
        if header.parent_id is None and header.team:
            side = _side_file(self.root, "teams", os.path.basename(header.team), "config.json")
        else:
            side = _side_file(path.removesuffix(".jsonl") + ".meta.json")
        if side:
            self._subagents[header.session_id] = Surroundings(
                title=clip(text(side.get("description"))) if header.parent_id else None,
                parent_id=text(side.get("leadSessionId")),
                call_id=text(side.get("toolUseId")),
                is_nested=(whole(side.get("spawnDepth")) or 0) > 1,
                is_whole_turn=side.get("isWholeTurn") is True,
            )

    def surroundings(self, digest: Digest, path: str | None) -> Surroundings:
        session_id = digest.header.session_id
        if digest.header.tier is Tier.SUBAGENT and path:
            in_workflow = os.path.basename(os.path.dirname(os.path.dirname(path))) == "workflows"
            return self._subagents.get(session_id, Surroundings())._replace(in_workflow=in_workflow)
        found = self._liveness(digest.header)
        if found.live is False:
            self._compactions.forget(session_id)
        else:
            model = digest.context.model
            compaction = self._compactions.get(session_id, digest.cwd, found.process, model)
            found = found._replace(compaction=compaction)
        return found._replace(
            hides_prompts=bool(path and self._statuses.folder_exists and found.status is None),
            headless_run=self._print_runs.get(session_id),
            home_is_default=self._is_default and not self._has_variable(session_id, found.process),
        )

    def is_leftover(self, sighting: Sighting) -> bool:
        """`/clear` starts a file, which stays empty if the person then resumes another session."""
        digest = sighting.digest
        is_empty = not (digest.turn.active_at or digest.first_prompt or digest.title)
        return is_empty and sighting.surroundings.live is False and not sighting.surroundings.death

    @property
    def has_lookups(self) -> bool:
        return self._compactions.pending

    def wait_for_lookups(self, limit_s: float) -> None:
        self._compactions.wait(limit_s)

    def troubles(self) -> dict[str, str]:
        return self._statuses.troubles()

    def hung_projects(self) -> list[str]:
        return self._compactions.hung_folders()

    def keep_out_of_projects(self) -> None:
        self._compactions.is_paused = True

    def forget(self, session_id: str) -> None:
        self._compactions.forget(session_id)
        for kept in (self._subagents, self._print_runs, self._had_variable):
            kept.pop(session_id, None)

    def _liveness(self, header: Header) -> Surroundings:
        statuses = self._statuses
        if running := statuses.by_session.get(header.session_id):
            process = running.file.process
            began_at = process.opened_at if running.is_print_run else None
            self._print_runs[header.session_id] = (
                HeadlessRun(began_at, "its process was started with --print") if began_at else None
            )
            return Surroundings(
                running.live,
                running.file.status,
                Sign.PRESENT,
                # On Windows, closing the console ends it with no time to tidy up.
                tidies_on_hangup=sys.platform != "win32",
                process=process if running.live else None,
                details=running.file.details if running.live else None,
                reopened_at=process.opened_at,
            )
        if header.session_id in statuses.left_behind:
            return Surroundings(False, sign=Sign.LEFT_BEHIND)
        would_have_status = statuses.folder_exists and header.announces_process
        return Surroundings(False if would_have_status else None)

    def _has_variable(self, session_id: str, process: Process | None) -> bool:
        """Whether the variable named its home. Only then is `.claude.json` kept inside it."""
        if not os.path.lexists(os.path.join(self.root, ".claude.json")):
            return False
        pid, had_it = self._had_variable.get(session_id, (0, True))
        if process and process.pid != pid:
            command = liveness.command_of(process.pid)
            had_it = not command or self._variable in command[1]
            self._had_variable[session_id] = process.pid, had_it
        return had_it


def _side_file(*parts: str) -> Record:
    try:
        return read_record(os.path.join(*parts)) or {}
    except (OSError, ValueError):
        return {}
