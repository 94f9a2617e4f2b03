"""`config.toml`. A broken file is never overwritten, and a person's comments survive a change."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_island.core.errors import IslandError
from agent_island.core.settings import Settings, checked, from_tables, option
from agent_island.disk.files import open_shared

VERSION = 1
MAX_SETTINGS_BYTES = 2**20
LOCK_WAIT_S = 5.0


def load_settings(path: Path) -> Settings:
    """Raises IslandError, with the key or the line."""
    return _parse(path, _read(path))


def save_setting(path: Path, key: str, value: object) -> Settings:
    """Change one setting. Raises IslandError."""
    import filelock

    value = checked(key, value)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_WAIT_S):
            return _change(path, key, value)
    except OSError as error:
        cause = error.strerror or "another program holds its lock"
        raise IslandError(f"cannot write {path}: {cause}; mend that and try again") from error


def _change(path: Path, key: str, value: object) -> Settings:
    import tomlkit

    from agent_island.store.atomic import write_atomically

    old_text = _read(path)
    old = _parse(path, old_text)
    if old.get(key) == value:
        return old
    document: Any = tomlkit.parse(old_text.replace("\r\n", "\n") or f"version = {VERSION}\n")
    section, _, name = key.partition(".")
    plain = (
        list(value) if isinstance(value, tuple) else str(value) if isinstance(value, str) else value
    )
    document.setdefault(section, tomlkit.table())[name] = plain
    if value == option(key).default and "#" not in old_text:
        del document[section][name]
        if not document[section]:
            del document[section]
    text = tomlkit.dumps(document)
    new = _parse(path, text)
    if list(document) in ([], ["version"]) and "#" not in text and not path.is_symlink():
        path.unlink(missing_ok=True)
    else:
        write_atomically(
            path, (text.replace("\n", "\r\n") if "\r\n" in old_text else text).encode()
        )
    return new


def _read(path: Path) -> str:
    try:
        with open_shared(path) as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
        if len(data) > MAX_SETTINGS_BYTES:
            raise IslandError(f"{path} is over the limit of 1 MiB; shorten it")
        return data.decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise IslandError(f"cannot read {path}: {error.strerror}; mend or remove it") from error
    except UnicodeDecodeError as error:
        raise IslandError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def _parse(path: Path, text: str) -> Settings:
    if not text:
        return Settings()
    import tomllib

    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise IslandError(f"{path} is not valid TOML: {error}; {_advice(text)}") from error
    version = tables.pop("version", VERSION)
    if version != VERSION:
        later = isinstance(version, int) and version > VERSION
        advice = "upgrade Agent Island" if later else f"write version = {VERSION}, with no quotes"
        raise IslandError(f"{path} has version {version!r:.20}, which is not known here; {advice}")
    try:
        settings = from_tables(tables)
    except IslandError as error:
        raise IslandError(f"{path}: {error}") from error
    return replace(settings, muted_folders=tuple(map(os.path.expanduser, settings.muted_folders)))


def _advice(text: str) -> str:
    if "\0" in text:
        return "save it as UTF-8"
    if any(char in text for char in "\u201c\u201d\u2018\u2019\u00a0"):
        return "use straight quotes and plain spaces"
    if "\\" in text:
        return "mend that line, and put a path with backslashes in 'single quotes'"
    return "mend that line"
