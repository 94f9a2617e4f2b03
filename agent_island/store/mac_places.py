"""Where the app's own files are on macOS.

An app that Finder starts has none of the shell's variables, and yet must use the same files as the
commands. So files go under ~/Library. Those that are already in an XDG folder stay there, and the
app's first start writes down which are in use. From then on no variable matters.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_island.core.errors import IslandError
from agent_island.core.fields import Record, text
from agent_island.store.document import read_document, write_document

VERSION = 1
_HARD_TO_REPLACE = ("pairings.json", "secrets.json")


def config_and_state(app_name: str) -> tuple[Path, Path]:
    with suppress(IslandError):
        if noted := read_document(_note(app_name), VERSION, _read):
            return noted
    return (
        _in_use(app_name, "config.toml", "XDG_CONFIG_HOME", _changed_at),
        _in_use(app_name, "state", "XDG_STATE_HOME", _state_rank),
    )


def write_down(app_name: str) -> None:
    """Raises IslandError."""
    if not _note(app_name).exists():
        config, state = config_and_state(app_name)
        write_document(_note(app_name), VERSION, {"config": str(config), "state": str(state)})


def _folder(app_name: str) -> Path:
    return Path.home() / "Library/Application Support" / app_name


def _note(app_name: str) -> Path:
    return _folder(app_name) / "places.json"


def _read(record: Record) -> tuple[Path, Path] | None:
    config, state = text(record.get("config")), text(record.get("state"))
    return (Path(config), Path(state)) if config and state else None


def _in_use(app_name: str, name: str, variable: str, rank: Callable[[Path], Any]) -> Path:
    usual = _folder(app_name) / name
    in_xdg = Path(os.environ.get(variable, "").strip(), app_name, name)
    if not (in_xdg.is_absolute() and os.path.exists(in_xdg)):
        return usual
    return usual if os.path.exists(usual) and rank(usual) >= rank(in_xdg) else in_xdg


def _state_rank(folder: Path) -> tuple[bool, float]:
    """A folder with pairings or secrets wins, and then the one in which the app last started."""
    is_precious = any(os.path.exists(folder / name) for name in _HARD_TO_REPLACE)
    return is_precious, _changed_at(folder / "app.lock")


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return float("-inf")
