"""Apple Events, sent by a fixed script that gets every value as an argument."""

from agent_island.core.errors import IslandError
from agent_island.desktop import programs
from agent_island.desktop.native import APP_TITLE

# The first event for an app waits while macOS asks the person.
SCRIPT_LIMIT_S = 6.0
_NOT_PERMITTED = "-1743"


def run_script(app: str, script: str, action: str, *values: str) -> str:
    """`action` goes first so that no value can be taken for an option. Raises IslandError."""
    command = ["/usr/bin/osascript", "-l", "JavaScript", "-e", script, action, *values]
    try:
        return programs.run(command, limit_s=SCRIPT_LIMIT_S).strip()
    except programs.ProgramError as error:
        if _NOT_PERMITTED not in error.problem:
            raise
        raise IslandError(
            f"macOS does not let {APP_TITLE} control {app} (allow it in System Settings,"
            " Privacy & Security, Automation)"
        ) from error
