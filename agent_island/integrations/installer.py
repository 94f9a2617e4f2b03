"""`setup`: planning changes to the clients' files, and making them. Everything here blocks."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agent_island.agents.homes import watched_homes
from agent_island.core.errors import IslandError
from agent_island.core.outcome import Outcome
from agent_island.core.resume import HOME_VARIABLES, wsl_place
from agent_island.core.session import Provider
from agent_island.core.settings import Settings
from agent_island.core.wording import CLIENTS
from agent_island.integrations.client_files import edited, parsed, read
from agent_island.integrations.entries import Entry, HookEntry, ServerEntry
from agent_island.store.atomic import write_atomically
from agent_island.store.places import APP_NAME, Places

BACKUP_SUFFIX = f".before-{APP_NAME}"
TRUST_STEP = 'When Codex next starts, it will say "Hooks need review": trust this one.'
RESTART_STEP = "Sessions that are already open get it once they are restarted."


@dataclass(frozen=True, slots=True)
class Change:
    entry: Entry
    removes: bool
    preview: str  # Our own part alone, since the rest of the file may hold secrets


@dataclass(frozen=True, slots=True)
class Plan:
    changes: tuple[Change, ...]
    problems: tuple[str, ...]  # One for each file that is left alone
    notes: tuple[str, ...]  # One for each home that is skipped

    @property
    def preview(self) -> str:
        return "\n".join([*(change.preview for change in self.changes), *self.notes]).rstrip()


def plan(places: Places, settings: Settings, *, warden: bool = False, remove: bool = False) -> Plan:
    """Writes nothing. Removal covers the hook and the server alike."""
    changes: list[Change] = []
    problems, notes = [], []
    for provider, root in watched_homes(places, settings):
        wanted = [
            entry
            for entry in entries(provider, Path(root))
            if warden or remove or isinstance(entry, HookEntry)
        ]
        if wanted and (cause := why_skipped(provider, Path(root), places)):
            notes.append(f"Skipped {CLIENTS[provider]} in {root}: {cause}.")
            continue
        for entry in wanted:
            try:
                changes += _changes(entry, remove)
            except IslandError as error:
                problems.append(_left_alone(entry, error))
    return Plan(tuple(changes), tuple(problems), () if remove else tuple(notes))


def apply(approved: Plan) -> list[Outcome]:
    """One outcome for each change. Each file is read afresh: its client may have written it."""
    outcomes = []
    for change in approved.changes:
        entry = change.entry
        try:
            outcomes.append(Outcome(True, _remove(entry) if change.removes else _add(entry)))
        except IslandError as error:
            outcomes.append(Outcome(False, _left_alone(entry, error)))
        except OSError as error:
            outcomes.append(Outcome(False, _left_alone(entry, f"{error.strerror} on writing")))
    return outcomes


def entries(provider: Provider, home: Path) -> list[Entry]:
    if provider is Provider.CODEX:
        return [HookEntry(home / "hooks.json"), ServerEntry(home / "config.toml", provider)]
    # Claude Code keeps the file beside its usual home, unless a variable names the home.
    named = os.environ.get(HOME_VARIABLES[provider])
    inside = home / ".claude.json"
    usual = home.name == ".claude" and not (named and Path(named).expanduser() == home)
    beside = usual and (home.parent == Path.home() or not os.path.exists(inside))
    return [ServerEntry(home.with_name(inside.name) if beside else inside, provider)]


def why_skipped(provider: Provider, home: Path, places: Places) -> str | None:
    if wsl_place(str(home)):
        return "a client inside WSL cannot start this installation"
    is_main = home in (places.codex_home, places.claude_home)
    expected = is_main and (os.environ.get(HOME_VARIABLES[provider]) or shutil.which(provider))
    return None if expected or os.path.isdir(home) else "there is no such folder"


def _changes(entry: Entry, remove: bool) -> Iterator[Change]:
    data = read(entry.path)
    settings = parsed(entry.path, data)
    if remove and entry.find(settings):
        yield Change(entry, True, f"Remove {entry.title} from {entry.path}")
    elif not remove and parsed(entry.path, data, entry.add) != settings:
        edited(entry.path, data, entry.add)  # So that a file that cannot take it is named now
        verb = "Update {} in" if entry.find(settings) else "Add {} to"
        part = edited(entry.path, None, entry.add).decode().splitlines()
        lines = [f"{verb.format(entry.title)} {entry.path}:", *(f"    {line}" for line in part)]
        yield Change(entry, False, "\n".join(line.rstrip() for line in lines) + "\n")


def _add(entry: Entry) -> str:
    data, backup = read(entry.path), _backup_of(entry)
    new = edited(entry.path, data, entry.add)
    _require_writable(entry.path)
    # An update keeps the backup from before the first `setup`, which is the one to go back to.
    if data is not None and not (entry.find(parsed(entry.path, data)) and backup.exists()):
        write_atomically(backup, data)
    write_atomically(entry.path, new)
    kept = "" if data is None else f" (backup: {backup.name})"
    step = TRUST_STEP if isinstance(entry, HookEntry) else RESTART_STEP
    return f"Added {entry.title} to {entry.path}{kept}. {step}"


def _remove(entry: Entry) -> str:
    data, backup = read(entry.path), _backup_of(entry)
    rest = edited(entry.path, data, entry.remove)
    _require_writable(entry.path)
    message = f"Removed {entry.title} from {entry.path}"
    if (original := _original(entry, rest)) is not None:
        write_atomically(entry.path, original)
        backup.unlink()
    elif rest.strip() in (b"", b"{}"):
        entry.path.resolve().unlink(missing_ok=True)  # It held nothing but our entry
    else:
        write_atomically(backup, data or b"")
        write_atomically(entry.path, rest)
        message += f" (backup: {backup.name})"
    return f"{message}."


def _original(entry: Entry, rest: bytes) -> bytes | None:
    """The backup, if the file has had no change but ours since."""
    with suppress(IslandError):
        old = read(_backup_of(entry))
        if old is not None and not entry.find(parsed(entry.path, old)):
            undone = edited(entry.path, edited(entry.path, old, entry.add), entry.remove)
            return old if undone == rest else None
    return None


def _backup_of(entry: Entry) -> Path:
    return entry.path.with_name(entry.path.name + BACKUP_SUFFIX)


def _require_writable(path: Path) -> None:
    # Replacing a file takes no right to write it, so the person's wish has to be looked up.
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise IslandError("it is read-only")


def _left_alone(entry: Entry, cause: object) -> str:
    return f"{entry.path} was left alone: {cause}; mend that and run setup again"
