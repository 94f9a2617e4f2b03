"""Homes of OpenCode, Gemini CLI and Copilot CLI, each with a few closed sessions."""

import os
import time
from pathlib import Path

from agent_island.clients.registry import CLIENTS
from agent_island.core.durations import DAY_S
from tests.clients.copilot import actor as copilot
from tests.clients.gemini import actor as gemini
from tests.clients.opencode import actor as opencode

ACTORS = {"opencode": opencode, "gemini": gemini, "copilot": copilot}
RECENT_EACH, OLD_EACH = 3, 47
OLD_AGE_S = 30 * DAY_S


def write_other_homes(user_folder: Path) -> None:
    for client_id, actor in ACTORS.items():
        home = user_folder / CLIENTS[client_id].home_folder
        for number in range(OLD_EACH + RECENT_EACH):
            session = actor.interactive(home, "/home/user/project").prompt().finish()
            if actor is copilot:
                copilot.close(session)
            if number < OLD_EACH:
                _backdate(session)


def _backdate(session) -> None:
    then = time.time() - OLD_AGE_S
    if isinstance(session, opencode.Session):
        for table in ("session", "message"):
            session.sql(f"UPDATE {table} SET time_created = ?1, time_updated = ?1", int(then * 1e3))
    else:
        os.utime(session.path, (then, then))
