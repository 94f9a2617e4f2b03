"""The files in which the hook leaves Codex's requests, whether or not the app runs.

The hook imports this module, so every import counts against its time.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from agent_island.core.previews import preview
from agent_island.formats.fields import Record, table, text
from agent_island.formats.records import parse
from agent_island.store.places import Places

EVENT = "PermissionRequest"
VERSION = 1
MAX_FILES = 64
MAX_ID_CHARS = 128
MAX_PATH_CHARS = 4_096
_BULK = b',"tool_input":'  # Codex writes it last


def spool_folder(places: Places) -> Path:
    return places.state_dir / "hooks"


def spooled(folder: Path) -> list[str]:
    """The files' names, oldest first."""
    try:
        return sorted(name for name in os.listdir(folder) if name.endswith(".json"))
    except OSError:
        return []


def spool(payload: bytes) -> None:
    """Keep the request, if the payload is one. It may be cut short. Raises OSError."""
    request = _request(parse(payload) or parse(payload.partition(_BULK)[0] + b"}") or {})
    if request is None:
        return
    places = Places.from_environment()
    places.private_dir()
    folder = spool_folder(places)
    folder.mkdir(0o700, exist_ok=True)
    draft = folder / f"{time.time_ns():020}-{os.getpid()}.draft"
    try:
        with open(draft, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(json.dumps(request))
        draft.replace(draft.with_suffix(".json"))
    finally:
        draft.unlink(missing_ok=True)
    for name in spooled(folder)[:-MAX_FILES]:
        with suppress(OSError):  # Another hook was quicker
            os.unlink(folder / name)


def _request(payload: Record) -> Record | None:
    thread_id = text(payload.get("agent_id")) or text(payload.get("session_id"))
    if payload.get("hook_event_name") != EVENT or not thread_id:
        return None
    command = text(table(payload.get("tool_input")).get("command"))
    return {
        "version": VERSION,
        "at": time.time(),
        "threadId": thread_id[:MAX_ID_CHARS],
        "transcript": (text(payload.get("transcript_path")) or "")[:MAX_PATH_CHARS],
        "text": preview(command or text(payload.get("tool_name"))),
    }
