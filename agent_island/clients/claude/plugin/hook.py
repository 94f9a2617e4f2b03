"""The plugin's hook. It prints a decision only if the person gave one in the app.

Claude Code shows its dialog meanwhile, and takes the first answer. But it tells the hook nothing
of an answer given there, so the hook ends as soon as the status file stops saying `waiting`.
"""

import json
import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path

from agent_island.core.fields import Record, table, text
from agent_island.core.records import parse
from agent_island.disk.files import read_record
from agent_island.ipc import bare_http
from agent_island.ipc.endpoint import Endpoint, endpoint_in

EVENT = "PermissionRequest"
MAX_REQUEST_BYTES = 4 * 2**20  # Far more than the card would show
SEND_LIMIT_S = 1.0
DIALOG_WAIT_S = 1.0  # The hook is started a moment before the status says `waiting`
LOOK_EVERY_S = 0.2


def await_answer(endpoint_file: Path, payload: bytes) -> None:
    request, endpoint = parse(payload) or {}, endpoint_in(endpoint_file)
    transcript, pid = text(request.get("transcript_path")), os.environ.get("CLAUDE_PID", "")
    if not (endpoint and transcript and pid.isdecimal()):
        return
    if _hides_dialog(request, Path(transcript)) or _is_left_behind(endpoint, endpoint_file):
        return
    prompt = _Prompt(Path(transcript).parents[2], int(pid), request)
    if decision := _decision(endpoint, payload, prompt):
        output = {"hookSpecificOutput": {"hookEventName": EVENT, "decision": decision}}
        sys.stdout.write(json.dumps(output))
        sys.stdout.flush()
        os._exit(0)  # Claude Code reads it only at the exit, which tidying up would delay


class _Prompt:
    """The dialog in the client, as far as its status file tells."""

    def __init__(self, home: Path, pid: int, request: Record) -> None:
        self._pid, self._path = pid, home / "sessions" / f"{pid}.json"
        self._session_id = request.get("session_id")
        self._status: Record = {}
        self._opens_by: float | None = time.monotonic() + DIALOG_WAIT_S

    def _is_waiting(self) -> bool:
        with suppress(OSError):
            # A file that is half written says nothing, so what it said before stands.
            self._status = read_record(self._path) or self._status
            is_ours = self._status.get("sessionId") == self._session_id
            return is_ours and self._status.get("status") == "waiting"
        return False

    def may_be_open(self) -> bool:
        from agent_island.machine import liveness

        if not self._is_waiting():
            is_early = self._opens_by is not None and time.monotonic() < self._opens_by
            return is_early and not self._is_print_run()
        self._opens_by = None
        ticks = str(self._status.get("procStart"))
        return liveness.is_running(self._pid, ticks, None) is not False  # A kill leaves the file

    def _is_print_run(self) -> bool:
        from agent_island.clients.claude.header import is_print_run
        from agent_island.machine import liveness

        command = self._status.get("entrypoint") != "cli" and liveness.command_of(self._pid)
        return bool(command and is_print_run(command[0]))


def _decision(endpoint: Endpoint, payload: bytes, prompt: _Prompt) -> Record:
    with bare_http.send(endpoint, "POST", "/request", payload, SEND_LIMIT_S) as link:
        while prompt.may_be_open():
            if select.select([link], [], [], LOOK_EVERY_S)[0]:
                reply = bare_http.reply_on(link) or {}
                is_the_apps = endpoint.proof and reply.get("proof") == endpoint.proof
                return table(reply.get("decision")) if is_the_apps else {}
    return {}


def _is_left_behind(endpoint: Endpoint, path: Path) -> bool:
    """Whether a killed app left the file. Another user's program could have its port by now."""
    if endpoint.socket:
        return False
    from agent_island.machine import liveness

    return not (endpoint.pid and liveness.is_running(endpoint.pid, None, path.stat().st_mtime))


def _hides_dialog(request: Record, transcript: Path) -> bool:
    """Whether a background agent may be asking. Its dialog opens only after its hooks end."""
    if not (agent_id := text(request.get("agent_id"))):
        return False
    folder, name = transcript.with_suffix("") / "subagents", f"agent-{agent_id}.meta.json"
    for path in (folder / name, *(run / name for run in folder.glob("workflows/*"))):
        with suppress(OSError):
            if meta := read_record(path):
                return meta.get("requestShape") == "background"
    return True
