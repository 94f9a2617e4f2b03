"""The evidence and the decision behind a session's row. It holds no rule of its own."""

from agent_island.core.manners import Decision
from agent_island.core.session import Session
from agent_island.core.wire import Json


def explanation(session: Session, decision: Decision | None) -> Json:
    return {
        "sessionId": session.session_id,
        "name": session.name,
        "tier": {"value": session.tier, "evidence": session.tier_evidence},
        "state": {"value": session.state, "evidence": session.state_evidence},
        "alarm": {"value": decision.ruling, "evidence": decision.rule} if decision else None,
    }


def explanation_lines(found: Json) -> list[tuple[str, str, str]]:
    """A heading, a value and its evidence, for each part of an explanation."""
    undecided = {"value": "none", "evidence": "no turn of it has waited for you yet"}
    parts = (
        ("Tier", found["tier"]),
        ("State", found["state"]),
        ("Alarm", found["alarm"] or undecided),
    )
    return [(heading, part["value"].replace("_", " "), part["evidence"]) for heading, part in parts]
