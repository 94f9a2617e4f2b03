"""The entry by which a client runs `agent-island hook` for a permission prompt."""

import os
import re
import time
from contextlib import suppress

from agent_island.client_settings.command_lines import own_arguments, words_of
from agent_island.client_settings.entry import SetupEntry, command_line, drop_if_empty, section
from agent_island.core import wording
from agent_island.core.fields import Record, table, text
from agent_island.disk.spool import STATE_OPTION, files_in
from agent_island.machine.own_command import own_command

_RUNS_OUR_HOOK = re.compile(r"""(?i)agent[-_ ]island(?:\.exe)?['"]?\s+hook(?![\w-])""")


class HookEntry(SetupEntry):
    event: str
    timeout: int  # In the client's own unit
    spool: str  # The folder, among our state, in which it leaves the requests
    options: tuple[str, ...] = ()
    title = "the approval hook"
    short_name = "hook"

    def add(self, settings: Record) -> None:
        groups = section(section(settings, "hooks", {}), self.event, [])
        ours = self.find(settings)
        for handler in ours.values():
            handler["command"] = self.command()
            handler.setdefault("timeout", self.timeout)
        if not ours and not self.changed(settings):
            # At the end, because Codex remembers its trust in each hook by position.
            handler = {"type": "command", "command": self.command(), "timeout": self.timeout}
            groups.append({"hooks": [handler]})

    def remove(self, settings: Record) -> None:
        for group, position in reversed(self.find(settings)):
            groups = settings["hooks"][self.event]
            del groups[group]["hooks"][position]
            if not groups[group]["hooks"]:
                del groups[group]
        drop_if_empty(table(settings.get("hooks")), self.event)
        drop_if_empty(settings, "hooks")

    def find(self, settings: Record) -> dict[tuple[int, int], Record]:
        """Our handlers, from any installation, by their group's place and their own."""
        return {at: one for at, one in self._running_us(settings).items() if self._is_ours(one)}

    def changed(self, settings: Record) -> dict[tuple[int, int], Record]:
        return {at: one for at, one in self._running_us(settings).items() if not self._is_ours(one)}

    def additions(self, settings: Record) -> list[str]:
        keys = {key for handler in self.find(settings).values() for key in handler}
        return sorted(keys - {"type", "command", "timeout"})

    def command(self) -> str:
        """For the shell in which the client runs its hooks."""
        return command_line(
            own_command("hook", *self.options, STATE_OPTION, str(self.places.state_dir))
        )

    def still_runs_us(self, settings: Record) -> bool:
        return any(self.command() in one["command"] for one in self.changed(settings).values())

    def last_run(self) -> str:
        with suppress(IndexError, OSError):
            at = os.path.getmtime(files_in(str(self.places.state_dir / self.spool))[-1])
            return f"its last request was {wording.age(at, time.time())} ago"
        return "it has seen no request yet"

    def _is_ours(self, handler: Record) -> bool:
        line = handler["command"]
        arguments = own_arguments(words_of(line)) or []
        names_folder = arguments[:-1] == ["hook", *self.options, STATE_OPTION]
        return line == self.command() or names_folder

    def _running_us(self, settings: Record) -> dict[tuple[int, int], Record]:
        return {
            (group, position): handler
            for group, entry in _numbered(table(settings.get("hooks")).get(self.event))
            for position, handler in _numbered(entry.get("hooks"))
            if _RUNS_OUR_HOOK.search(text(handler.get("command")) or "")
        }


def _numbered(items: object) -> list[tuple[int, Record]]:
    return list(enumerate(map(table, items))) if isinstance(items, list) else []
