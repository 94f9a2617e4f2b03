"""The permission prompts that the hook has told of, and the open call that each is about.

The hook names no call, and gives a subagent's prompt its parent's id. Nothing tells of the answer:
a prompt is over when its call ends, or its command starts.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from agent_island.clients.gemini.hook.spool import EVENT, FOLDER
from agent_island.core.digest import Digest
from agent_island.core.fields import Record, epoch, text, whole
from agent_island.core.previews import preview
from agent_island.core.session import Ask
from agent_island.core.turn import Pending
from agent_island.core.verdict import Activity, Status
from agent_island.disk.files import read_record
from agent_island.disk.spool import files_in
from agent_island.disk.stamps import Stamp, stamp
from agent_island.machine.command_starts import CommandWatch, words_of
from agent_island.store.places import Places

MAX_FILE_BYTES = 2**16
COARSE_MTIME_S = 2.0
CLOCK_SLACK_S = 0.05


class _Prompt:
    def __init__(self, record: Record) -> None:
        self.root_id, self.at = text(record.get("sessionId")), epoch(record.get("at")) or 0.0
        self.text, self.pid = text(record.get("text")), whole(record.get("parentPid")) or 0
        command = self.text if record.get("isCommand") is True else None
        self.start = CommandWatch(self.pid, command or "", self.at)
        self.calls: frozenset[str] = frozenset()  # One of these asks
        self.is_over = False

    def open_calls(self, family: Sequence[Digest]) -> list[tuple[str, Pending]]:
        """Each with its session's id."""
        earlier = [
            (one.header.session_id, call)
            for one in family
            for call in one.turn.calls
            if call.at <= self.at + CLOCK_SLACK_S and not (call.ask or _runs_kin(one, call, family))
        ]
        words = words_of(self.text or "")
        named = {call.key: preview(call.text) or "" for _, call in earlier}
        same = [key for key, its_text in named.items() if its_text == self.text]
        alike = [key for key, its_text in named.items() if words and words_of(its_text) >= words]
        self.calls = frozenset(same or alike or self.calls or named)
        return [pair for pair in earlier if pair[1].key in self.calls]


def _runs_kin(caller: Digest, call: Pending, family: Sequence[Digest]) -> bool:
    is_spawn = any(call.key == spawn_id for spawn_id, _ in caller.spawns)
    return is_spawn and any((kin.header.started_at or 0.0) >= call.at for kin in family)


class Prompts:
    def __init__(self, places: Places) -> None:
        self._folder = os.path.join(places.state_dir, FOLDER)
        self._stamp: Stamp | None = None
        self._by_path: dict[str, _Prompt] = {}
        self._open: dict[str, _Prompt] = {}  # By the session that asks

    def refresh(self, now: float) -> dict[str, int]:
        """Returns the root sessions that have a new prompt, each with the hook's parent."""
        found = stamp(self._folder)
        is_settled = not found or abs(now - found.modified_ns / 1e9) > COARSE_MTIME_S
        if found == self._stamp and is_settled:
            return {}
        self._stamp, before, self._by_path = found, self._by_path, {}
        for path in files_in(self._folder):
            with suppress(OSError):
                known = before.get(path) or _Prompt(read_record(path, MAX_FILE_BYTES) or {})
                self._by_path[path] = known
        new = (one for path, one in self._by_path.items() if path not in before)
        return {one.root_id: one.pid for one in new if one.root_id}

    def newly_approved(self) -> list[str]:
        """The sessions whose command has started."""
        started = [key for key, prompt in self._open.items() if prompt.start.has_started()]
        for session_id in started:
            self._open.pop(session_id).is_over = True
        return started

    def end_before(self, root_id: str, at: float) -> list[str]:
        """Returns the sessions that were asking."""
        for prompt in self._by_path.values():
            prompt.is_over |= prompt.root_id == root_id and prompt.at < at
        return [key for key, prompt in self._open.items() if prompt.is_over]

    def has_any(self, root_id: str) -> bool:
        return any(one.root_id == root_id for one in self._by_path.values())

    def status(self, session_id: str, root_id: str, family: Sequence[Digest]) -> Status | None:
        """The status that its latest prompt gives. The earlier prompts have been answered."""
        self._open.pop(session_id, None)
        for prompt in reversed(self._by_path.values()):
            calls = prompt.open_calls(family) if prompt.root_id == root_id else []
            if not (calls and calls[0][0] == session_id):
                continue
            if prompt.is_over:
                return None
            self._open[session_id], is_sure = prompt, len(calls) == 1
            return Status(
                Activity.WAITING,
                prompt.at,
                f"Gemini CLI's {EVENT} hook",
                Ask.APPROVAL,
                calls[0][1].text if is_sure else prompt.text,
                replayed=True,  # Unless it came after we began, which the watcher knows
                about_a_call=is_sure,
            )
        return None

    def forget(self, session_id: str) -> None:
        self._open.pop(session_id, None)
