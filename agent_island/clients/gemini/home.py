"""A Gemini CLI home: a folder for each project, with its chats and what a person typed there."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from agent_island.clients.client import Client
from agent_island.clients.gemini import reader
from agent_island.clients.gemini.hook.requests import Prompts
from agent_island.clients.gemini.typed import TypedLog, has_prompt, has_session
from agent_island.core.digest import Digest
from agent_island.core.events import Header
from agent_island.core.fields import table, text
from agent_island.core.owners import Owners, Run, comparable
from agent_island.core.records import parse
from agent_island.core.session import Tier
from agent_island.core.sighting import HeadlessRun, Sighting, Surroundings
from agent_island.core.wsl import wsl_place
from agent_island.disk.files import open_shared, read_record
from agent_island.store.places import Places
from agent_island.transcripts.home import Home
from agent_island.transcripts.reader import Reader

if TYPE_CHECKING:
    from agent_island.machine.runs import Runs

CHATS = "chats"
MAX_LINE_BYTES = 2**16
MAX_KNOWN_FILES = 10_000
ANNOUNCE_EVERY_S = 10.0  # A running process may take up an old session
NOT_TYPED = "its prompt is not in logs.json, where the terminal keeps what is typed"
NO_TERMINAL = "its process is a headless run"


class GeminiHome(Home):
    reader: Reader = reader
    suffixes: tuple[str, ...] = (".jsonl",)
    project_depth = 2  # Each project's `chats`
    skipped_folders: tuple[str, ...] = ("bin", "checkpoints", "logs", "plans", "tool-outputs")

    def __init__(self, client: Client, root: str, places: Places) -> None:
        self.client, self.root, self._client = client.id, root, client
        self._projects = os.path.join(root, "tmp")
        self.transcript_folders: tuple[str, ...] = (self._projects,)
        self._is_default = client.is_usual_home(root, os.path.expanduser("~"))
        self._prompts, self._owners = Prompts(places), Owners(one_at_a_time=True)
        self._ids: dict[str, str] = {}  # By path
        self._roots: dict[str, str] = {}  # Each project's own folder, by its folder here
        self._logs: dict[str, TypedLog] = {}  # By the same
        self._digests: dict[str, Digest] = {}
        self._headless: dict[str, tuple[float | None, HeadlessRun | None]] = {}  # For that prompt
        self._announced: list[str] = []
        self._announced_at = 0.0
        self._changed: set[str] = set()

    def session_id_of(self, path: str) -> str | None:
        """Its name holds only the start of the id."""
        if path not in self._ids and self._parts(path)[1:2] == [CHATS]:
            if not (own_id := _id_in(path) or _id_beside(path)):
                return os.path.basename(path).removesuffix(".jsonl")
            self._ids = self._ids if len(self._ids) < MAX_KNOWN_FILES else {}
            self._ids[path] = own_id
        return self._ids.get(path)

    def whole_header(self, header: Header, path: str) -> Header:
        project, _, *parents, _ = self._parts(path)
        if project not in self._roots:
            marker = _first_line(os.path.join(self._projects, project, ".project_root"))
            if named := marker.decode("utf-8-sig", "replace").strip() or self._listed(project):
                self._roots[project] = named
        parent_id = parents[-1] if parents and header.tier is Tier.SUBAGENT else None
        return header._replace(cwd=self._roots.get(project), parent_id=parent_id)

    def refresh(self, now: float) -> Collection[str] | None:
        has_new_runs = self._runs.refresh()
        for root_id, pid in self._prompts.refresh(now).items():
            self._changed.update(self._family(root_id), [root_id])
            if run := self._runs.holding(pid):
                self._owners.bind(root_id, run.pid)
        changed, self._changed = {*self._changed, *self._prompts.newly_approved()}, set()
        if has_new_runs or abs(now - self._announced_at) >= ANNOUNCE_EVERY_S:
            before, self._announced_at = self._announced, now
            self._announced = [*filter(None, map(self._latest_of, self._runs.running))]
            changed.update(set(self._announced) - set(before))
        has_new_owners, self._owners.has_changed = self._owners.has_changed, False
        return None if has_new_runs or has_new_owners else changed

    def announced(self) -> Collection[str]:
        return self._announced

    def surroundings(self, digest: Digest, path: str | None) -> Surroundings:
        session_id = digest.header.session_id
        root_id, status = digest.header.parent_id or session_id, None
        if digest.turn.active_at is None:
            return Surroundings()
        is_new = self._digests.get(session_id) != digest
        self._digests[session_id] = digest
        if self._prompts.has_any(root_id):
            family = self._family(root_id)
            self._changed.update(family.keys() - {session_id} if is_new else ())
            status = self._prompts.status(session_id, root_id, list(family.values()))
        found, headless = Surroundings(), None
        if root_id == session_id:
            self._runs.look_since(digest.typed_at)
            headless = self._headless_run(digest, self._parts(path or "")[0])
        if root_id == session_id and digest.cwd and not wsl_place(self.root):
            runs = [run for run in self._runs.all if run.is_headless == bool(headless)]
            found = self._owners.surroundings(digest, runs)
            if found.reopened_at:  # The dialog went with the process that showed it
                self._changed.update(self._prompts.end_before(root_id, found.reopened_at))
                status = None if status and status.since < found.reopened_at else status
        return found._replace(
            status=status, headless_run=headless, awaits_kin=True, home_is_default=self._is_default
        )

    def is_leftover(self, sighting: Sighting) -> bool:
        """It makes a file at each launch, and deletes that if nothing is asked."""
        return sighting.digest.turn.active_at is None

    def forget(self, session_id: str) -> None:
        for kept in (self._digests, self._headless):
            kept.pop(session_id, None)
        self._owners.forget(session_id)
        self._prompts.forget(session_id)

    @cached_property
    def _runs(self) -> "Runs":
        from agent_island.machine.runs import Runs

        variables = "HOME", "USERPROFILE", self._client.home_variable
        return Runs(self._client.program, variables, self._described)

    def _described(self, run: Run, variables: Mapping[str, str]) -> Run | None:
        options = {word.partition("=")[0] for word in run.arguments}
        if not self._client.uses_home(variables, self.root):
            return None
        if options & {"--acp", "--experimental-acp"}:  # A person's editor
            return run._replace(is_server=True, is_headless=False)
        return run._replace(is_headless=run.is_headless or bool(options & {"-p", "--prompt"}))

    def _headless_run(self, digest: Digest, project: str) -> HeadlessRun | None:
        session_id, at = digest.header.session_id, digest.typed_at
        earlier = self._headless.get(session_id)
        if at is None or (earlier and earlier[0] == at):
            return earlier[1] if earlier else None
        log = self._logs.setdefault(
            project, TypedLog(os.path.join(self._projects, project, "logs.json"))
        )
        log.refresh()
        runs = [run for run in self._runs.all if run.may_have_written(digest.cwd, at)]
        attended = [run for run in runs if not run.is_headless]
        is_persons = (earlier and not earlier[1]) or has_session(log.entries or [], digest)
        if log.entries is None:
            evidence = NO_TERMINAL if runs and not attended else None
        else:
            # The client also writes prompts of its own, and an editor keeps no log.
            may_be_own = (is_persons and attended) or any(run.is_server for run in runs)
            evidence = None if may_be_own or has_prompt(log.entries, digest) else NOT_TYPED
        since = at if is_persons else digest.header.started_at or at
        self._headless[session_id] = at, HeadlessRun(since, evidence) if evidence else None
        return self._headless[session_id][1]

    def _family(self, root_id: str) -> dict[str, Digest]:
        known = self._digests.items()
        return {key: one for key, one in known if root_id in (key, one.header.parent_id)}

    def _parts(self, path: str) -> list[str]:
        return path.removeprefix(self._projects + os.sep).split(os.sep)

    def _listing(self) -> dict[str, object]:
        with suppress(OSError):
            return table(
                (read_record(os.path.join(self.root, "projects.json")) or {}).get("projects")
            )
        return {}

    def _listed(self, project: str) -> str | None:
        return next((folder for folder, name in self._listing().items() if name == project), None)

    def _latest_of(self, run: Run) -> str | None:
        """The session that was written last in its folder while it ran, however long ago."""
        names = (
            name
            for folder, name in self._listing().items()
            if comparable(folder) == comparable(run.folder)
        )
        with suppress(OSError, ValueError, StopIteration):
            files = os.scandir(os.path.join(self._projects, str(next(names)), CHATS))
            at, path = max((one.stat().st_mtime, one.path) for one in files if one.is_file())
            return self.session_id_of(path) if at >= run.started_at else None
        return None


def _id_in(path: str) -> str | None:
    return text((parse(_first_line(path)) or {}).get("sessionId"))


def _id_beside(path: str) -> str | None:
    """A resume may delete a file that it then goes on writing, which so has no header."""
    folder, ending = os.path.dirname(path), "-" + path.rpartition("-")[2]
    with suppress(OSError):
        alike = (os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(ending))
        return next(filter(None, map(_id_in, alike)), None)
    return None


def _first_line(path: str) -> bytes:
    with suppress(OSError), open_shared(path) as file:
        return file.readline(MAX_LINE_BYTES)
    return b""
