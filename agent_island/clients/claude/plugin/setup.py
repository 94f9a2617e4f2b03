"""The plugin's folder in a home. Claude Code loads any plugin that it finds under `skills/`."""

import json
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from agent_island.client_settings.entry import Purpose, SetupEntry, command_line
from agent_island.clients.claude.plugin import HOOK_COMMAND, SOCKET
from agent_island.clients.claude.plugin.hook import EVENT
from agent_island.core.durations import DAY_S
from agent_island.core.fields import Record, table
from agent_island.ipc.endpoint import endpoint_file
from agent_island.machine.own_command import own_command
from agent_island.store.resources import resource
from agent_island.version import APP_NAME, __version__

ABOUT = "Lets you answer from Agent Island. `agent-island setup --answers --remove` takes it out."


class PluginEntry(SetupEntry):
    file_name = f"skills/{APP_NAME}/hooks/hooks.json"
    title = "the plugin for answers"
    short_name = "plugin"
    without_it = "it cannot be answered from the alarm"
    next_step = "A session that is already open gets it when you type /reload-plugins there."
    purpose = Purpose.ANSWERS

    @property
    def own_folder(self) -> Path:
        return self.path.parents[1]

    def other_files(self) -> Mapping[Path, bytes]:
        manifest = {"name": APP_NAME, "version": __version__, "description": ABOUT}
        place = f"export const ENDPOINT_FILE = {json.dumps(self._endpoint_file)};\n"
        return {
            self.path.with_name("place.js"): place.encode(),
            self.path.with_name("register.js"): resource("claude-plugin.js").read_bytes(),
            self.own_folder / ".claude-plugin" / "plugin.json": json.dumps(manifest).encode(),
        }

    def add(self, settings: Record) -> None:
        if not self.changed(settings):
            handler = {"type": "command", **self._runs(), "timeout": int(DAY_S)}
            settings.update(modules=["./register.js"], hooks={EVENT: [{"hooks": [handler]}]})

    def remove(self, settings: Record) -> None:
        settings.clear()

    def find(self, settings: Record) -> Record:
        return {} if self.changed(settings) else settings

    def changed(self, settings: Record) -> Record:
        """What stands there if it is not our hook, such as a person's own plugin of our name."""
        return {} if HOOK_COMMAND in json.dumps(table(settings.get("hooks"))) else settings

    def additions(self, settings: Record) -> list[str]:
        return []

    def command(self) -> str:
        return command_line(own_command(HOOK_COMMAND, self._endpoint_file))

    @property
    def _endpoint_file(self) -> str:
        return str(endpoint_file(self.places, SOCKET))

    def _runs(self) -> Record:
        program, *arguments = own_command(HOOK_COMMAND, self._endpoint_file)
        if sys.platform == "win32":  # With `args`, neither Git Bash nor PowerShell stands between
            return {"command": program, "args": arguments}
        # Nothing starts for `claude -p`, with no app running, or once the app is uninstalled.
        tests = (
            '"$CLAUDE_CODE_ENTRYPOINT" != sdk-cli',
            f"-e {shlex.quote(self._endpoint_file)}",
            f"-x {shlex.quote(program)}",
        )
        guard = " && ".join(f"[ {test} ]" for test in tests)
        return {"command": f"if {guard}; then exec {self.command()}; fi"}
