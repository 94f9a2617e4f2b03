"""Cowork, in the Claude app, which gives each of its tasks a Claude Code home of its own."""

import os

import platformdirs


def cowork_pattern() -> str | None:
    """A pattern for the homes of Cowork's tasks, if the Claude app has any here. Blocks."""
    data = platformdirs.user_config_dir("Claude", appauthor=False, roaming=True)
    folder = os.path.join(data, "local-agent-mode-sessions")
    return os.path.join(folder, "*", "*", "local_*", ".claude") if os.path.isdir(folder) else None
