"""The plain words and short numbers that every view uses."""

from datetime import UTC, datetime

from agent_island.core.durations import DAY_S
from agent_island.core.session import Ask, Reason, Rule, Session, State, Tier, UsageWarning, Wait

UNKNOWN = "?"
_MEASURES = {
    Rule.SUBAGENTS_PER_HOUR: " in an hour",
    Rule.TOKENS_PER_HOUR: " in an hour",
    Rule.QUOTA: " of the quota",
}


STATES = {
    State.NEEDS_INPUT: "Needs your answer",
    State.ERROR: "Stopped with an error",
    State.YOUR_TURN: "Your turn",
    State.WORKING: "Working",
    State.IDLE: "Idle",
}
REASONS = {
    Reason.NEEDS_INPUT: STATES[State.NEEDS_INPUT],
    Reason.ERROR: STATES[State.ERROR],
    Reason.TURN_FINISHED: STATES[State.YOUR_TURN],
}
_ASKS = {
    # The text may name a command, an edit or any other tool.
    Ask.APPROVAL: ("Needs approval:", "Asks for approval"),
    Ask.QUESTION: ("Asks:", "Has a question"),
    Ask.PLAN: ("Proposes:", "Has a plan to approve"),
}


def dotted(*parts: str | None) -> str:
    return " · ".join(part for part in parts if part)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def state_text(session: Session) -> str:
    facts = session.live, session.stalled, session.is_reachable
    return state_words(session.state, session.tier, *facts)


def state_words(state: State, tier: Tier, live: bool | None, stalled: bool, reachable: bool) -> str:
    if not reachable:
        return "Unreachable"
    if live is False:
        return "Closed"
    if tier is Tier.SUBAGENT and state is State.YOUR_TURN:
        return "Finished"
    return "Stalled" if stalled else STATES[state]


def wait_text(wait: Wait, now: float) -> str | None:
    """What is asked, what went wrong, or the last reply."""
    if wait.ask:
        lead, alone = _ASKS[wait.ask]
        return f"{lead} {wait.text}" if wait.text else alone
    limit = limit_text(wait, now)
    return f"{limit} {wait.text or ''}".rstrip() if limit else wait.text


def limit_text(wait: Wait, now: float) -> str | None:
    if not wait.resets_at:
        return None
    then = "goes on by itself at" if wait.resumes else "resets"
    return f"Usage limit, {then} {moment(wait.resets_at, now)}."


def counts_text(blocked: int, failed: int, finished: int, working: int) -> str:
    """Empty if nothing waits or works."""
    counts = {"blocked": blocked, "failed": failed, "finished": finished, "working": working}
    return dotted(*(f"{number} {word}" for word, number in counts.items() if number))


def progress_text(progress: tuple[int, int], *, is_final: bool = False) -> str:
    """A run that is under way may start any number more."""
    return f"{progress[0]}/{progress[1]}{'' if is_final else '+'} agents"


def figure(rule: Rule, value: int | None) -> str:
    """What a rule measures, with its unit."""
    if rule is Rule.QUOTA:
        return f"{count(value)}%"
    return f"{count(value)} {'subagents' if rule is Rule.SUBAGENTS_PER_HOUR else 'tokens'}"


def excess_text(rule: Rule, value: int | None, limit: int | None) -> str:
    over = f", over the limit of {count(limit)}" if limit else " and no cap"
    return f"{figure(rule, value)}{_MEASURES.get(rule, ' of context')}{over}"


def episode_text(rule: Rule, peak: int | None, at: float, now: float) -> str:
    return f"reached {figure(rule, peak)}{_MEASURES.get(rule, ' of context')} at {moment(at, now)}"


def rate(exact: int | None, at_least: int) -> str:
    return f"{count(at_least)}+" if exact is None and at_least else count(exact)


def warning_text(warning: UsageWarning) -> str:
    """The whole warning, ending with its action."""
    action = warning.obstacle or warning.command
    return f"{warning.text} {warning.label}: {action}"


def count(number: int | None) -> str:
    if number is None:
        return UNKNOWN
    if number < 1_000:
        return str(number)
    if number >= 999_950_000:
        return f"{number / 1e9:.1f}B"
    return f"{round(number / 1e3)}k" if number < 999_500 else f"{number / 1e6:.1f}M"


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.{2 if amount < 1_000 else 0}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    for unit_s, unit in ((DAY_S, "d"), (3_600, "h"), (60, "min")):
        if seconds >= unit_s:
            return f"{int(seconds // unit_s)} {unit}"
    return f"{max(int(seconds), 0)} s"


def age(at: float | None, now: float) -> str:
    return duration(None if at is None else now - at)


def moment(at: float, now: float) -> str:
    """A local time of day, with its weekday or date when it is not within a day."""
    distance = abs(at - now)
    if distance < DAY_S:
        form = "%H:%M"
    elif distance < 6 * DAY_S:
        form = "%a %H:%M"
    else:
        form = "%d %b %H:%M" if distance < 300 * DAY_S else "%d %b %Y"
    return datetime.fromtimestamp(at, UTC).astimezone().strftime(form)
