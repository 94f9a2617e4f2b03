"""The entry that gives a client's agents the Warden's MCP server."""

from agent_island.client_settings.command_lines import own_arguments
from agent_island.client_settings.entry import (
    Purpose,
    SetupEntry,
    command_line,
    drop_if_empty,
    section,
)
from agent_island.core.fields import Record, table, text
from agent_island.machine.own_command import own_command
from agent_island.store.places import folder_named_by
from agent_island.version import APP_NAME

# What decides where our state is. A client may pass neither on to a server.
PLACE_VARIABLES = ("AGENT_ISLAND_HOME", "XDG_STATE_HOME")


class ServerEntry(SetupEntry):
    servers_table: str  # The key under which the client lists its servers
    variables_key = "env"
    title = "the Warden's MCP server"
    short_name = "MCP server"
    without_it = "its agents cannot use the Warden"
    next_step = "Sessions that are already open get it once they are restarted."
    purpose = Purpose.WARDEN

    def server_fields(self) -> Record:
        command, *arguments = own_command("mcp")
        return {"command": command, "args": arguments}

    def add(self, settings: Record) -> None:
        if self.changed(settings):
            return
        servers = section(settings, self.servers_table, {})
        fields, variables = self.server_fields(), _place_variables()
        if APP_NAME not in servers:
            servers[APP_NAME] = fields | {self.variables_key: variables} if variables else fields
            return
        server = section(servers, APP_NAME, {})
        server.update(fields)
        for name in (
            table(server.get(self.variables_key)).keys() & PLACE_VARIABLES - variables.keys()
        ):
            del server[self.variables_key][name]
        if variables:
            section(server, self.variables_key, {}).update(variables)

    def remove(self, settings: Record) -> None:
        if self.find(settings):
            del settings[self.servers_table][APP_NAME]
        drop_if_empty(settings, self.servers_table)

    def find(self, settings: Record) -> Record:
        return {} if self.changed(settings) else self._named(settings)

    def changed(self, settings: Record) -> Record:
        server = self._named(settings)
        if not server.keys() & {"command", "url"}:
            return {}
        parts = server.get("command"), server.get("args", [])
        words = [word for part in parts for word in (part if isinstance(part, list) else [part])]
        arguments = own_arguments([text(word) or "" for word in words])
        return {} if arguments == ["mcp"] or words == own_command("mcp") else server

    def additions(self, settings: Record) -> list[str]:
        server, key = self.find(settings), self.variables_key
        variables = (f"{key}.{name}" for name in table(server.get(key)).keys() - PLACE_VARIABLES)
        return sorted([*server.keys() - {"type", key, *self.server_fields()}, *variables])

    def command(self) -> str:
        return command_line(own_command("mcp"))

    def _named(self, settings: Record) -> Record:
        return table(table(settings.get(self.servers_table)).get(APP_NAME))


def _place_variables() -> dict[str, str]:
    return {name: str(folder) for name in PLACE_VARIABLES if (folder := folder_named_by(name))}
