"""The demo's throw-away homes."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_island.clients.registry import CLIENTS, DEFAULT_SETTINGS
from agent_island.core.messages import DELIVERED
from agent_island.core.names import new_name
from agent_island.demo.past import write_past
from agent_island.demo.player import PlayedClaudeCode, PlayedCodex, Player
from agent_island.demo.scenes import Role, cast
from agent_island.loop.clock import Clock
from agent_island.store.database import Database
from agent_island.store.places import DEMO_PREFIX, Places
from agent_island.store.settings_file import SettingsFile
from agent_island.store.view_state import ViewState
from agent_island.warden import tables
from agent_island.warden.audit import Audit, AuditAction, Result


@contextmanager
def staged() -> Iterator[Places]:
    """It points this process's environment at the new homes, for good."""
    with tempfile.TemporaryDirectory(prefix=DEMO_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        os.environ["AGENT_ISLAND_HOME"] = str(folder / "agent")
        for client in CLIENTS.values():
            os.environ[client.home_variable] = str(folder / client.id)
        places, uncapped = Places.from_environment(), folder / "claude-uncapped"
        uncapped.mkdir()
        (uncapped / "settings.json").write_text('{"autoCompactEnabled": false}')
        settings = SettingsFile(places.config_file, DEFAULT_SETTINGS)
        settings.save("watch.extra_claude_homes", [str(uncapped)])
        settings.save("answers.enabled", True)
        skip_welcome(places)

        write_past(CLIENTS["claude"].default_home())
        codex = CLIENTS["codex"].default_home()
        (codex / "thread-writer-locks").mkdir(parents=True)
        roles = cast(codex, CLIENTS["claude"].default_home(), uncapped)
        asyncio.run(_fill_audit(places, roles))
        player, real = Player(roles), dict(CLIENTS)
        CLIENTS.update(codex=PlayedCodex(player), claude=PlayedClaudeCode(player))
        try:
            yield places
        finally:
            CLIENTS.update(real)
            player.stop()


def skip_welcome(places: Places) -> None:
    """Make a home look as if the app had run in it before."""
    state = ViewState(places)
    state.load()
    state.is_first_start()
    state.save()


async def _fill_audit(places: Places, roles: list[Role]) -> None:
    """Some of what would have happened before the demo began."""
    shop, api, billing, lead, *_ = (new_name(one.cwd, one.id, ()) for one, _ in roles)
    path = places.state_dir / tables.FILE_NAME
    database = Database(path, tables.SCHEMA, lambda topic, text: None, on_lost=lambda: None)
    record = Audit(database, Clock(), on_added=lambda: None).record
    record(AuditAction.MESSAGE, api, shop, Result.DELIVERED, size=212, reason=DELIVERED.reason)
    record(AuditAction.NUDGE, lead, billing, Result.NUDGED, reason="Six tables are still to do")
    record(AuditAction.STOP, lead, billing, Result.REQUESTED, reason="Its context keeps growing")
    record(AuditAction.STOP, lead, billing, Result.KEPT, reason="you chose to keep it running")
    await database.close()
