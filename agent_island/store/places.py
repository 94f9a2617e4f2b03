"""Where the app's own files and the clients' homes are."""

import os
from dataclasses import dataclass
from pathlib import Path

APP_NAME = "agent-island"


@dataclass(frozen=True, slots=True)
class Places:
    """None of these need exist yet."""

    config_file: Path
    state_dir: Path
    log_dir: Path
    codex_home: Path
    claude_home: Path

    @classmethod
    def from_environment(cls) -> "Places":
        if home := _folder("AGENT_ISLAND_HOME"):
            config_dir, state_dir, log_dir = home, home / "state", home / "logs"
        else:
            import platformdirs

            folders = platformdirs.PlatformDirs(APP_NAME, appauthor=False)
            config_dir, log_dir = folders.user_config_path, folders.user_log_path
            state_dir = folders.user_state_path / "state"
        return cls(
            config_dir / "config.toml",
            state_dir,
            log_dir,
            _folder("CODEX_HOME") or Path.home() / ".codex",
            _folder("CLAUDE_CONFIG_DIR") or Path.home() / ".claude",
        )

    def private_dir(self) -> Path:
        """The state folder, made if need be, which only its owner can enter."""
        self.state_dir.mkdir(0o700, parents=True, exist_ok=True)
        self.state_dir.chmod(0o700)
        return self.state_dir


def _folder(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None
