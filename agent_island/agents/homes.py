"""The homes to watch, and the one place that registers each client's kind of home."""

import os
from collections.abc import Callable, Iterable

from agent_island.agents.claude_home import ClaudeHome
from agent_island.agents.codex_home import CodexHome
from agent_island.agents.home import Home
from agent_island.core.resume import wsl_place
from agent_island.core.session import Provider
from agent_island.core.settings import Settings
from agent_island.store.places import Places

HOMES: dict[Provider, Callable[[str], Home]] = {
    Provider.CODEX: CodexHome,
    Provider.CLAUDE: ClaudeHome,
}


def watched_homes(places: Places, settings: Settings) -> list[tuple[Provider, str]]:
    """Each client's own home, then its extra ones. It touches no disk: a home may hang."""
    wanted = {
        Provider.CODEX: (str(places.codex_home), *settings.extra_codex_homes),
        Provider.CLAUDE: (str(places.claude_home), *settings.extra_claude_homes),
    }
    found = (
        (provider, os.path.normpath(places.config_file.parent / os.path.expanduser(root)))
        for provider, roots in wanted.items()
        for root in roots
    )
    return list(dict.fromkeys(found))


def stopped_homes(homes: Iterable[tuple[Provider, str]]) -> set[tuple[Provider, str]]:
    """Those in a WSL distribution that is not running, which any touch would start. Blocks."""
    in_wsl = {home: place[0].lower() for home in homes if (place := wsl_place(home[1]))}
    if not in_wsl:
        return set()
    from agent_island.desktop.windows.wsl import running_distributions

    running = {name.lower() for name in running_distributions()}
    return {home for home, distribution in in_wsl.items() if distribution not in running}
