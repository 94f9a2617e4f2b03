"""The files and the process that decide whether a Codex session has a limit for compacting."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from agent_island.client_settings.checkouts import main_checkout, project_root
from agent_island.client_settings.flags import flag_values
from agent_island.client_settings.reads import Reads
from agent_island.core.fields import Record, table, text
from agent_island.core.session import Autocompact, Process
from agent_island.core.sighting import Compaction
from agent_island.machine import liveness

LIMIT_SETTING = "model_auto_compact_token_limit"
SYSTEM_FOLDER = r"C:\ProgramData\OpenAI\Codex" if sys.platform == "win32" else "/etc/codex"


def look_up(
    root: str, reads: Reads, cwd: str | None, process: Process | None, model: str | None
) -> Compaction:
    command = liveness.command_of(process.pid) if process else None
    return Compaction(autocompact(root, reads, cwd, command[0] if command else ()))


def autocompact(root: str, reads: Reads, cwd: str | None, arguments: Sequence[str]) -> Autocompact:
    """No layer can take away a limit that another sets, so their order does not matter."""
    overrides = flag_values(arguments, "-c", "--config")
    if any(override.partition("=")[0].strip() == LIMIT_SETTING for override in overrides):
        return Autocompact.CAPPED
    paths = [Path(SYSTEM_FOLDER, "config.toml"), Path(root, "config.toml")]
    paths += [
        Path(root, f"{name}.config.toml") for name in flag_values(arguments, "-p", "--profile")
    ]
    paths.append(Path(root if sys.platform == "win32" else SYSTEM_FOLDER, "managed_config.toml"))
    limits = [reads.file(str(path), _limit) for path in paths]
    if cwd and not any(limits):
        limits += _project_limits(reads, Path(cwd), paths)
    if any(limits):
        return Autocompact.CAPPED
    return Autocompact.UNKNOWN if None in limits else Autocompact.DEFAULT


def _project_limits(reads: Reads, cwd: Path, own_files: list[Path]) -> Iterator[Record | None]:
    """Codex reads `.codex/config.toml` from the project's root down, in folders that it trusts."""
    folders = (cwd, *cwd.parents)
    paths = {folder: folder / ".codex" / "config.toml" for folder in folders}
    limits = {
        each: reads.file(str(path), _limit) for each, path in paths.items() if path not in own_files
    }
    if all(limit == {} for limit in limits.values()):
        return
    levels: dict[str, object] = {}
    markers = [".git"]
    for path in own_files:
        if (projects := reads.file(str(path), _projects)) is None:
            yield None
        elif projects:
            levels |= projects["levels"]
            markers = projects.get("markers", markers)
    top, checkout = project_root(cwd, markers) or cwd, main_checkout(cwd)
    for folder in folders[: folders.index(top) + 1]:
        keys = (
            _key(each)
            for place in (folder, top, checkout)
            if place
            for each in (place.resolve(), place)
        )
        if next(filter(None, map(levels.get, keys)), None) == "trusted":
            yield limits.get(folder, {})


def _limit(content: bytes) -> Record | None:
    if LIMIT_SETTING.encode() not in content:
        return {}  # So that `ls` need not import the TOML parser
    if (settings := _toml(content)) is None:
        return None
    profile = table(table(settings.get("profiles")).get(text(settings.get("profile")) or ""))
    return {LIMIT_SETTING: True} if LIMIT_SETTING in settings | profile else {}


def _projects(content: bytes) -> Record | None:
    if (settings := _toml(content)) is None:
        return None
    projects, markers = table(settings.get("projects")), settings.get("project_root_markers")
    levels = {_key(path): table(entry).get("trust_level") for path, entry in projects.items()}
    named = {"markers": list(filter(text, markers))} if isinstance(markers, list) else {}
    return {"levels": levels} | named


def _key(path: str | Path) -> str:
    return os.path.normcase(path).removeprefix("\\\\?\\")


def _toml(content: bytes) -> Record | None:
    import tomllib

    try:
        return tomllib.loads(content.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
