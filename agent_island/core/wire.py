"""Sessions as the JSON that the contract fixes."""

from datetime import UTC, datetime
from typing import Any

from agent_island.core.session import Session

Json = dict[str, Any]


def iso(at: float | None) -> str | None:
    if at is None:
        return None
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def row(session: Session) -> Json:
    return {
        "sessionId": session.session_id,
        "name": session.name,
        "title": session.title,
        "provider": session.provider,
        "tier": session.tier,
        "parentId": session.parent_id,
        "cwd": session.cwd,
        "state": session.state,
        "stalled": session.stalled,
        "live": session.live,
        "updatedAt": iso(session.updated_at),
        "usageStats": {
            "contextTokens": session.usage.context_tokens,
            "subagents1h": session.usage.subagents_1h,
            "autocompact": session.usage.autocompact,
        },
    }
