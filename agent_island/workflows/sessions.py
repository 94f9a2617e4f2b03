"""Which sessions can run workflows. `ls` asks this before it loads what reads them."""

import os

from agent_island.clients.claude.client import CLIENT
from agent_island.core.session import Session, Tier
from agent_island.disk.long_paths import reachable


def has_workflow_client(session: Session) -> bool:
    return session.client == CLIENT.id


def can_have_runs(session: Session) -> bool:
    is_main = has_workflow_client(session) and session.tier is not Tier.SUBAGENT
    return is_main and session.path is not None and session.machine is None


def has_runs_on_disk(session: Session) -> bool:
    """Blocks."""
    folder = f"{str(session.path).removesuffix('.jsonl')}/subagents/workflows"
    return can_have_runs(session) and os.path.isdir(reachable(folder))
