"""How agents and audit rows read in a table."""

from agent_island.clients.registry import name_of
from agent_island.core import wording
from agent_island.core.previews import shorten
from agent_island.core.session import Rule, Session
from agent_island.ui import words
from agent_island.ui.marks import Mark, mark_of
from agent_island.ui.table import Cell
from agent_island.ui.theme import Tone
from agent_island.warden.audit import FAILURES, Result
from agent_island.warden.senders import PERSON
from agent_island.warden.tables import AuditEntry

NOTHING = "\u2013"
MAX_PARTY_CHARS = 22
USAGE_HEADERS = "Subagents, 1 h", "Tokens, 1 h", "Warnings"
_RULES = {
    Rule.TOKENS_PER_HOUR: "Tokens",
    Rule.SUBAGENTS_PER_HOUR: "Subagents",
    Rule.CONTEXT_TOKENS: "Context",
    Rule.NO_AUTOCOMPACT_CAP: "No cap",
}
_TONES: dict[str, Tone] = {
    **dict.fromkeys(
        (Result.DELIVERED, Result.NUDGED, Result.STOPPED, Result.ALLOWED, Result.ANSWERED),
        Tone.ACCENT,
    ),
    **dict.fromkeys(
        (Result.HELD, Result.DECLINED, Result.KEPT, Result.DENIED, Result.STARTED), Tone.WARNING
    ),
    **dict.fromkeys((Result.QUEUED, Result.REQUESTED), Tone.WORKING),
    **dict.fromkeys(FAILURES, Tone.ERROR),
}


def name(session: Session) -> Cell:
    return Cell(session.name, tip=wording.dotted(session.name, session.title))


def title(session: Session) -> Cell:
    return Cell(session.title or wording.UNKNOWN, Tone.DIM)


def age(at: float | None, now: float) -> Cell:
    return Cell(wording.UNKNOWN if at is None else f"{wording.age(at, now)} ago", Tone.DIM)


def client(session: Session) -> Cell:
    return Cell(name_of(session.client), Tone.DIM)


def state(session: Session) -> Cell:
    return Cell(wording.state_text(session), mark=mark_of(session))


def usage(session: Session) -> list[Cell]:
    used, warned = session.usage, {warning.rule for warning in session.warnings}
    figures = (
        (Rule.SUBAGENTS_PER_HOUR, used.subagents_1h, used.subagents_at_least),
        (Rule.TOKENS_PER_HOUR, used.tokens_1h, used.tokens_at_least),
    )
    names = ", ".join(name for rule, name in _RULES.items() if rule in warned)
    return [
        *(
            Cell(wording.rate(exact, at_least), Tone.WARNING if rule in warned else Tone.DIM)
            for rule, exact, at_least in figures
        ),
        Cell(names, mark=Mark.WARNING, tip=words.warnings(session))
        if names
        else Cell(NOTHING, Tone.DIM),
    ]


def moment(at: float | None, now: float) -> Cell:
    return Cell(wording.UNKNOWN if at is None else wording.moment(at, now), Tone.DIM)


def party(who: str | None) -> Cell:
    """A sender or a recipient. It is shortened, since a push names every session that waits."""
    if not who:
        return Cell(NOTHING, Tone.DIM)
    return Cell("You") if who == PERSON.name else Cell(shorten(who, MAX_PARTY_CHARS), tip=who)


def action(entry: AuditEntry) -> Cell:
    return Cell(entry.action.replace("_", "-").capitalize())


def status(entry: AuditEntry) -> Cell:
    return Cell(entry.status.replace("_", " ").capitalize(), _TONES.get(entry.status, Tone.DIM))


def size(entry: AuditEntry) -> Cell:
    return Cell(NOTHING if entry.size is None else f"{entry.size:,} B", Tone.DIM)


def reason(entry: AuditEntry) -> Cell:
    return Cell(entry.reason or "")
