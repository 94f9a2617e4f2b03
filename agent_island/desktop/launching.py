"""Starting a client as the person would start it from a prompt."""

import os
from pathlib import Path

from agent_island.core.resume import HOME_VARIABLES
from agent_island.desktop.native import Launch

# These would make the new client think that it runs inside the terminal or the agent we came from.
_INHERITED = (
    *HOME_VARIABLES.values(),
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CODEX_THREAD_ID",
    "TMUX",
    "TMUX_PANE",
    "ZELLIJ",
    "ZELLIJ_PANE_ID",
    "ZELLIJ_SESSION_NAME",
    "WINDOWID",
)
# A fixed script that takes the folder and the command as arguments. It keeps a failure on screen.
_IN_FOLDER = 'cd "$0" && "$@" || { echo Press Enter to close.; read -r key; }'
_HAND_OVER = {
    "fish": ("exec $argv",),
    **dict.fromkeys(("bash", "zsh", "ksh", "dash", "sh"), ('exec "$@"', "sh")),
}


def fresh_variables() -> dict[str, str | None]:
    return dict.fromkeys(_INHERITED)


def login_command(launch: Launch, shell: str | None = None) -> list[str]:
    """The command inside the person's shell, whose start-up files put the client on the PATH."""
    shell = shell or os.environ.get("SHELL", "")
    if Path(shell).name not in _HAND_OVER:
        shell = "/bin/sh"
    # Those files may name another home than the session's.
    unset = [word for name in HOME_VARIABLES.values() for word in ("-u", name)]
    settings = [f"{name}={value}" for name, value in launch.variables.items()]
    command = ["env", *unset, *settings, "/bin/sh", "-c", _IN_FOLDER, launch.cwd, *launch.arguments]
    return [shell, "-l", "-i", "-c", *_HAND_OVER[Path(shell).name], *command]
