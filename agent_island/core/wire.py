"""Sessions as the JSON that `docs/json.md` describes."""

from collections.abc import Container
from datetime import UTC, datetime
from typing import Any

from agent_island.core.session import Session, UsageWarning
from agent_island.core.wording import wait_text

Json = dict[str, Any]


def iso(at: float | None) -> str | None:
    if at is None:
        return None
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def row(session: Session, acknowledged: Container[str] | None = None) -> Json:
    """`acknowledged` are ids, and only the running app knows them."""
    return {
        "sessionId": session.session_id,
        "name": session.name,
        "title": session.title,
        "provider": session.client,
        "tier": session.tier,
        "parentId": session.parent_id,
        "cwd": session.cwd,
        "state": session.state,
        "stalled": session.stalled,
        "live": session.live,
        "wait": _wait(session, acknowledged),
        "activity": session.activity,
        "branch": session.branch,
        "model": session.model,
        "frontEnd": session.front_end,
        "updatedAt": iso(session.updated_at),
        **usage_fields(session),
        "progress": _progress(session.progress),
        "peer": session.machine and session.machine.name,
        "reachable": session.is_reachable,
    }


def usage_fields(session: Session) -> Json:
    return {
        "usageStats": {
            "contextTokens": session.usage.context_tokens,
            "subagents1h": session.usage.subagents_1h,
            "tokens1h": session.usage.tokens_1h,
            "autocompact": session.usage.autocompact,
        },
        "usageWarnings": [_warning(warning, session.session_id) for warning in session.warnings],
    }


def _wait(session: Session, acknowledged: Container[str] | None) -> Json | None:
    if not (session.needs_person and (wait := session.wait)):
        return None
    return {
        "reason": wait.reason,
        "since": iso(wait.since),
        "text": wait_text(wait, wait.since),
        "acknowledged": None if acknowledged is None else session.session_id in acknowledged,
    }


def _warning(warning: UsageWarning, session_id: str) -> Json:
    action = {"label": warning.label, "command": warning.command, "available": not warning.obstacle}
    return {
        "sessionId": warning.subagent_id or session_id,
        "rule": warning.rule,
        "value": warning.value,
        "limit": warning.limit,
        "text": warning.text,
        "action": action | ({"reason": str(warning.obstacle)} if warning.obstacle else {}),
    }


def _progress(progress: tuple[int, int] | None) -> Json | None:
    return {"done": progress[0], "agents": progress[1]} if progress else None
