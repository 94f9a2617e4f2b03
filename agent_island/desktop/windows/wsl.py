"""The clients' homes inside WSL."""

import os
from contextlib import suppress
from pathlib import Path

from agent_island.core.session import Provider
from agent_island.desktop import programs

SHARE = r"\\wsl$"


def running_distributions() -> list[str]:
    """Touching the files of any other would start it."""
    command = ["wsl.exe", "--list", "--running", "--quiet"]
    try:
        listing = programs.run(command, variables={"WSL_UTF8": "0"}, encoding="utf-16-le")
    except programs.ProgramError:
        return []  # WSL is not installed, or nothing runs
    return [name for line in listing.lstrip("\ufeff").splitlines() if (name := line.strip())]


def homes() -> list[tuple[Provider, Path]]:
    found = []
    for distribution in running_distributions():
        root = Path(f"{SHARE}{os.sep}{distribution}{os.sep}")
        users = [root / "root"]
        with suppress(OSError):
            users += sorted((root / "home").iterdir())
        candidates = ((provider, user / f".{provider}") for user in users for provider in Provider)
        found += [(provider, home) for provider, home in candidates if os.path.isdir(home)]
    return found
