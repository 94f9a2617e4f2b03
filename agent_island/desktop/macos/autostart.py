"""Starting at login, through a launch agent."""

import plistlib
from pathlib import Path

from agent_island.core.errors import IslandError
from agent_island.desktop.native import APP_ID, APP_TITLE, login_variables, set_login_file
from agent_island.desktop.programs import own_command


def is_on() -> bool:
    return _agent().is_file()


def switch(on: bool) -> None:
    command = own_command(windowed=True)
    if on and "/AppTranslocation/" in command[0]:
        raise IslandError(f"{APP_TITLE} runs from a temporary copy; move it to Applications first")
    agent = {
        "Label": APP_ID,
        "AssociatedBundleIdentifiers": [APP_ID],
        "ProgramArguments": command,
        "EnvironmentVariables": login_variables(),
        "RunAtLoad": True,
        "ProcessType": "Interactive",
        "LimitLoadToSessionType": "Aqua",
    }
    set_login_file(_agent(), plistlib.dumps(agent) if on else None)


def _agent() -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{APP_ID}.plist"
