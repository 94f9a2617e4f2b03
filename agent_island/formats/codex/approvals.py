"""Who decides a Codex turn's permission requests."""

from agent_island.formats.fields import table
from agent_island.formats.records import parse

REVIEWERS = ("auto_review", "guardian_subagent")
TYPES_WITHIN_BYTES = 200


def person_decides(line: bytes) -> bool | None:
    """For a rollout's lines, newest first. None if this one does not tell."""
    head = line[:TYPES_WITHIN_BYTES]
    if b'"task_complete"' in head or b'"turn_aborted"' in head:
        return False  # The turn is over, and its requests with it
    if b'"turn_context"' not in head:
        return None
    context = table((parse(line) or {}).get("payload"))
    policy = context.get("approval_policy")
    # Under any other policy Codex asks the person, whichever reviewer is set.
    reviewable = policy == "on-request" or "granular" in table(policy)
    return not (reviewable and context.get("approvals_reviewer") in REVIEWERS)
