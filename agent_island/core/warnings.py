"""Which sessions have run away, and the action that answers each warning."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from agent_island.core.actions import Action
from agent_island.core.launch import Launch
from agent_island.core.options import RULE_OFF
from agent_island.core.outcome import Obstacle
from agent_island.core.session import Autocompact, Rule, Session, Tier, UsageWarning
from agent_island.core.settings import Settings
from agent_island.core.wording import count, figure

MAX_KIN_WARNINGS = 5


class _Rate(NamedTuple):
    rule: Rule
    exact: int | None
    at_least: int
    limit: int


class Remedies(NamedTuple):
    """What a warning needs to know of a session's client."""

    obstacle: Callable[[Session, Action], Obstacle | None]
    resume_with_cap: Callable[[Session], Launch | None]


def usage_warnings(
    session: Session, settings: Settings, before: Session | None, remedies: Remedies
) -> tuple[UsageWarning, ...]:
    """An unknown value leaves each rule as it was `before`."""
    if session.live is False:
        return ()
    raised = {one.rule for one in before.warnings if not one.subagent_id} if before else set()
    usage = session.usage
    subagents, tokens = settings.subagents_per_hour, settings.tokens_per_hour
    rates = (
        _Rate(Rule.SUBAGENTS_PER_HOUR, usage.subagents_1h, usage.subagents_at_least, subagents),
        _Rate(Rule.TOKENS_PER_HOUR, usage.tokens_1h, usage.tokens_at_least, tokens),
    )
    found = (
        _no_cap(session, settings.autocompact_cap, Rule.NO_AUTOCOMPACT_CAP in raised, remedies),
        _context(session, settings.context_tokens, Rule.CONTEXT_TOKENS in raised, remedies),
        *(_hourly(session, rate, rate.rule in raised, remedies) for rate in rates),
    )
    return tuple(warning for warning in found if warning)


def warnings_of_kin(family: Iterable[Session]) -> tuple[UsageWarning, ...]:
    """What a root has for its subagents. Their hourly figures are part of its own already."""
    theirs = [
        one._replace(text=f"In its subagent {kin.name}: {one.text}", subagent_id=kin.session_id)
        for kin in family
        for one in kin.warnings
        if not (one.rule.is_hourly or one.subagent_id)
    ]
    theirs.sort(key=lambda warning: (-(warning.value or 0), warning.subagent_id))
    return tuple(theirs[:MAX_KIN_WARNINGS])


def _no_cap(
    session: Session, enabled: bool, raised: bool, remedies: Remedies
) -> UsageWarning | None:
    usage = session.usage
    known = usage.autocompact is not Autocompact.UNKNOWN
    holds = usage.autocompact is Autocompact.NONE if known else raised
    applies = enabled and holds and session.tier is not Tier.SUBAGENT
    if not (applies and (launch := remedies.resume_with_cap(session))):
        return None
    if switch := usage.autocompact_switch:
        text, label = f"Compaction is switched off by {switch}.", "Undo that, quit, and resume"
    else:
        text, label = "Nothing caps its context.", "Quit it, then resume with a cap"
    command = launch.line
    return UsageWarning(Rule.NO_AUTOCOMPACT_CAP, usage.context_tokens, None, text, label, command)


def _context(session: Session, limit: int, raised: bool, remedies: Remedies) -> UsageWarning | None:
    tokens = session.usage.context_tokens
    holds = (raised and not session.usage.compacted) if tokens is None else tokens > limit
    if limit == RULE_OFF or not holds:
        return None
    text = f"Context is {count(tokens)} tokens, over the limit of {count(limit)}."
    command = f"agent-island compact {session.name}"
    obstacle = remedies.obstacle(session, Action.COMPACT)
    return UsageWarning(Rule.CONTEXT_TOKENS, tokens, limit, text, "Compact it", command, obstacle)


def _hourly(session: Session, rate: _Rate, raised: bool, remedies: Remedies) -> UsageWarning | None:
    rule, exact, at_least, limit = rate
    if limit == RULE_OFF or not (at_least > limit or (exact is None and raised)):
        return None
    value = at_least if at_least > limit else None
    start = "At least " if exact is None and value else ""
    text = f"{start}{figure(rule, value)} in the last hour, over the limit of {count(limit)}."
    label = "Look at what it starts, or stop it"
    command = f"agent-island cancel {session.name}"
    obstacle = remedies.obstacle(session, Action.CANCEL)
    return UsageWarning(rule, value, limit, text, label, command, obstacle)
