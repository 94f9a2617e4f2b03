"""Starting at login, through an XDG autostart entry."""

import os
import re
from pathlib import Path

from agent_island.desktop.native import APP_TITLE, login_variables, set_login_file
from agent_island.desktop.programs import own_command
from agent_island.store.places import APP_NAME

# How the desktops' own settings switch an entry off.
_DISABLED = rb"(?m)^(?:Hidden\s*=\s*true|X-GNOME-Autostart-enabled\s*=\s*false)"


def is_on() -> bool:
    return _entry().is_file() and not re.search(_DISABLED, _entry().read_bytes())


def switch(on: bool) -> None:
    settings = [f"{name}={value}" for name, value in login_variables().items()]
    command = [*(["env", *settings] if settings else []), *own_command(windowed=True)]
    lines = (
        "[Desktop Entry]",
        "Type=Application",
        f"Name={APP_TITLE}",
        f"Icon={APP_NAME}",
        f"Exec={' '.join(_quoted(word) for word in command)}",
        "Terminal=false\n",
    )
    set_login_file(_entry(), os.fsencode("\n".join(lines)) if on else None)


def _entry() -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return config / "autostart" / f"{APP_NAME}.desktop"


def _quoted(word: str) -> str:
    """The Desktop Entry rules: quoted as an argument, and then escaped as a string."""
    argument = '"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"'
    return argument.replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%")
