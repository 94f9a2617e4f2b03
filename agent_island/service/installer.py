"""`setup`: planning changes to the clients' files, and making them. Everything here blocks."""

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from agent_island.client_settings.editing import edited, parsed, read
from agent_island.client_settings.entry import Offer, Purpose, SetupEntry
from agent_island.clients.client import Client
from agent_island.clients.registry import CLIENTS, DEFAULT_SETTINGS
from agent_island.core.errors import IslandError
from agent_island.core.fields import Record
from agent_island.core.outcome import Outcome
from agent_island.core.settings import Settings
from agent_island.core.sighting import HomeKey
from agent_island.core.wsl import wsl_place
from agent_island.engine.homes import is_expected, watched_homes
from agent_island.store.atomic import write_atomically
from agent_island.store.places import Places
from agent_island.store.settings_file import SettingsFile
from agent_island.version import APP_NAME

ANSWERS_KEY = "answers.enabled"
BACKUP_SUFFIX = f".before-{APP_NAME}"


class Step(Enum):
    ADD = auto()  # Or update
    REMOVE = auto()
    DELETE_COPY = auto()


@dataclass(frozen=True, slots=True)
class Change:
    entry: SetupEntry
    step: Step
    preview: str  # Our own part alone, since the rest of the file may hold secrets


@dataclass(frozen=True, slots=True)
class Plan:
    changes: tuple[Change, ...]
    problems: tuple[str, ...]  # One for each file that is left alone
    notes: tuple[str, ...]  # One for each home that is skipped, and each entry that is theirs
    offer: Offer | None  # How a window proposes it
    answers: bool | None = None  # What `answers.enabled` becomes, if that changes

    @property
    def has_changes(self) -> bool:
        return bool(self.changes) or self.answers is not None

    @property
    def preview(self) -> str:
        lines = [change.preview for change in self.changes]
        if self.answers is not None:
            lines.append(f"Switch answering {'on' if self.answers else 'off'} ({ANSWERS_KEY})")
        return "\n".join([*lines, *self.notes]).rstrip()


def plan(
    places: Places,
    settings: Settings,
    purposes: Collection[Purpose] = (Purpose.ALARM,),
    *,
    remove: bool = False,
) -> Plan:
    """Writes nothing. An update also covers the entries that are there for other purposes."""
    changes: list[Change] = []
    problems, notes = [], []
    offers: list[Offer | None] = []
    for client_id, root in watched_homes(places, settings):
        client = CLIENTS[client_id]
        entries = client.setup_entries(Path(root), places)
        if cause := why_skipped(client, Path(root)):
            is_of_note = is_expected(HomeKey(client_id, root))
            if is_of_note and not remove and any(entry.purpose in purposes for entry in entries):
                notes.append(f"Skipped {client.name} in {root}: {cause}.")
            continue
        for entry in entries:
            if copy := leftover_copy(entry):
                why = f"Delete {copy}, an earlier setup's copy that may hold an API key"
                changes.append(Change(entry, Step.DELETE_COPY, why))
            asked_for = entry.purpose in purposes
            if not asked_for and (remove or not _names_us(entry)):
                continue
            try:
                data = read(entry.path)
                found = parsed(entry.path, data)
                if entry.changed(found):
                    notes.append(_kept(entry, remove))
                if remove and entry.find(found):
                    changes.append(_removal(entry, found))
                elif not remove and (asked_for or entry.find(found)):
                    changes += _addition(entry, data, found)
            except IslandError as error:
                problems.append(_left_alone(entry, error))
                offers.append(entry.offer)
    offers += [change.entry.offer for change in changes]
    answers = not remove if Purpose.ANSWERS in purposes and settings.answers == remove else None
    offer = next(filter(None, offers), None)
    return Plan(tuple(changes), tuple(problems), tuple(notes), offer, answers)


def apply(places: Places, approved: Plan) -> list[Outcome]:
    """One outcome for each change. Each file is read afresh: its client may have written it."""
    steps = {Step.ADD: _add, Step.REMOVE: _remove, Step.DELETE_COPY: _delete_copy}
    outcomes = []
    for change in approved.changes:
        entry = change.entry
        try:
            with entry.locked():
                outcomes.append(Outcome(True, steps[change.step](entry)))
        except IslandError as error:
            outcomes.append(Outcome(False, _left_alone(entry, error)))
        except OSError as error:
            outcomes.append(
                Outcome(False, _left_alone(entry, f"writing failed ({error.strerror})"))
            )
    if approved.answers is not None:
        outcomes.append(_switch_answers(places, approved.answers))
    return outcomes


def is_current(entry: SetupEntry, data: bytes | None) -> bool:
    """Whether adding it would change nothing. Raises IslandError."""
    settings = parsed(entry.path, data)
    others = {} if entry.changed(settings) else entry.other_files()
    has_others = all(read(path) == content for path, content in others.items())
    return has_others and parsed(entry.path, data, entry.add) == settings


def _switch_answers(places: Places, on: bool) -> Outcome:
    try:
        SettingsFile(places.config_file, DEFAULT_SETTINGS).save(ANSWERS_KEY, on)
    except IslandError as error:
        return Outcome(False, str(error))
    return Outcome(True, f"Answering is {'on' if on else 'off'}.")


def why_skipped(client: Client, home: Path) -> str | None:
    if wsl_place(str(home)):
        return "a client inside WSL cannot start this installation"
    # A variable that names the folder above a home is set for other programs too.
    is_named = os.environ.get(client.home_variable) and not client.home_below
    is_in_use = is_named or shutil.which(client.program)
    expected = home == client.default_home() and is_in_use
    return None if expected or os.path.isdir(home) else "there is no such folder"


def leftover_copy(entry: SetupEntry) -> Path | None:
    """A backup with secrets that version 0.1.0 made. Logging out of the client would miss it."""
    return (
        _backup_of(entry) if entry.may_hold_secrets and os.path.lexists(_backup_of(entry)) else None
    )


def _names_us(entry: SetupEntry) -> bool:
    with suppress(IslandError):
        data = read(entry.path)
        return data is not None and (bool(entry.own_folder) or APP_NAME.encode() in data)
    return False


def _kept(entry: SetupEntry, remove: bool) -> str:
    step = "Take it out by hand." if remove else f"Our part of it should be: {entry.command()}"
    return f"Kept {entry.title} in {entry.path}, since you have changed its command. {step}"


def _removal(entry: SetupEntry, settings: Record) -> Change:
    theirs = ", ".join(entry.additions(settings))
    along = f", with your settings for it ({theirs})" if theirs else ""
    where = entry.own_folder or entry.path
    return Change(entry, Step.REMOVE, f"Remove {entry.title} from {where}{along}")


def _addition(entry: SetupEntry, data: bytes | None, settings: Record) -> list[Change]:
    if is_current(entry, data):
        return []
    edited(entry.path, data, entry.add)  # So that a file that cannot take it is named now
    verb = "Update {} in" if entry.find(settings) else "Add {} to"
    part = edited(entry.path, None, entry.add).decode().splitlines()
    lines = [f"{verb.format(entry.title)} {entry.path}:", *(f"    {line}" for line in part)]
    lines += [f"  and write {path}" for path in entry.other_files()]
    return [Change(entry, Step.ADD, "\n".join(line.rstrip() for line in lines) + "\n")]


def _add(entry: SetupEntry) -> str:
    data = read(entry.path)
    new, updates = edited(entry.path, data, entry.add), entry.find(parsed(entry.path, data))
    _require_writable(entry.path)
    # An update keeps the backup from before the first `setup`, which is the one to go back to.
    kept = "" if updates and _backup_of(entry).exists() else _back_up(entry, data)
    for path, content in {**entry.other_files(), entry.path: new}.items():
        write_atomically(path, content)
    done = "Updated {} in" if updates else "Added {} to"
    return f"{done.format(entry.title)} {entry.path}{kept}. {entry.next_step}"


def _remove(entry: SetupEntry) -> str:
    if entry.own_folder:
        _delete_own_files(entry, entry.own_folder)
        return f"Removed {entry.title} from {entry.own_folder}."
    data, kept = read(entry.path), ""
    rest, theirs = edited(entry.path, data, entry.remove), entry.additions(parsed(entry.path, data))
    _require_writable(entry.path)
    original, is_empty = _original(entry, rest), rest.strip() in (b"", b"{}")
    if theirs or (original is None and not is_empty):
        kept = _back_up(entry, data)
    if original is None and is_empty and not entry.path.is_symlink():
        entry.path.unlink(missing_ok=True)  # It held nothing but our entry
    else:
        write_atomically(entry.path, rest if original is None else original)
    if original is not None and not kept:
        _backup_of(entry).unlink()
    return f"Removed {entry.title} from {entry.path}{kept}."


def _delete_own_files(entry: SetupEntry, folder: Path) -> None:
    """Delete the entry's files, and the folders that held nothing else."""
    for path in (entry.path, *entry.other_files()):
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()
    with suppress(OSError):
        folder.rmdir()
        folder.parent.rmdir()


def _delete_copy(entry: SetupEntry) -> str:
    _backup_of(entry).unlink(missing_ok=True)
    return f"Deleted {_backup_of(entry)}."


def _back_up(entry: SetupEntry, data: bytes | None) -> str:
    """Keep a copy of the file, unless it may hold secrets. Returns words that tell of the copy."""
    if data is None or entry.may_hold_secrets or entry.own_folder:
        return ""
    write_atomically(_backup_of(entry), data, copy_of=entry.path)
    return f" (backup: {_backup_of(entry).name})"


def _original(entry: SetupEntry, rest: bytes) -> bytes | None:
    """The backup, if the file has had no change but ours since."""
    with suppress(IslandError):
        old = read(_backup_of(entry))
        if old is not None and not entry.find(parsed(entry.path, old)):
            undone = edited(entry.path, edited(entry.path, old, entry.add), entry.remove)
            return old if undone == rest else None
    return None


def _backup_of(entry: SetupEntry) -> Path:
    return entry.path.with_name(entry.path.name + BACKUP_SUFFIX)


def _require_writable(path: Path) -> None:
    # Replacing a file takes no right to write it, so the person's wish has to be looked up.
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise IslandError("it is read-only")


def _left_alone(entry: SetupEntry, cause: object) -> str:
    return f"{entry.path} was left alone: {cause}; fix that and run setup again"
