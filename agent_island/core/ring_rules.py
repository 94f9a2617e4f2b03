"""Whether one wait may ring now. The first rule that fits decides, and gives its reason."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from agent_island.core.options import FinishedStyle, Style, quiet_minutes
from agent_island.core.session import Origin, Reason, Session, Tier, Wait
from agent_island.core.settings import Settings
from agent_island.core.shell_lines import is_windows_path

WAS_THERE = "it was already there when the transcript was first read"


class Ruling(StrEnum):
    RANG = "rang"
    HELD = "held"  # It will ring if it still waits when the reason ends
    MARKED = "marked"  # It shows in the tray, and never rings
    SEEN = "seen"
    SILENT = "silent"


@dataclass(frozen=True, slots=True)
class Decision:
    ruling: Ruling
    rule: str
    # The reason and the time of the wait that it is about
    about: tuple[Reason, float] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Conditions:
    """The person's circumstances, as far as they are known."""

    settings: Settings = Settings()
    minute_of_day: int = 0
    system_quiet: str | None = None
    looking_at: frozenset[str] = frozenset()  # Its pane has the keyboard, and the person is at it
    reading: frozenset[str] = frozenset()  # The same, but they have been still for a while
    checking: bool = False  # A fresh look at the desktop is under way
    supervised: frozenset[str] = frozenset()


def never_rings(session: Session, wait: Wait, settings: Settings) -> Decision | None:
    """The rules that follow from what the wait is."""
    asks = wait.reason is Reason.NEEDS_INPUT
    if Tier.AUTOMATION in (session.tier, session.root_tier):
        return Decision(Ruling.SILENT, "automation never rings")
    if session.tier is Tier.SUBAGENT and asks and session.root_tier is Tier.INTERACTIVE:
        return Decision(Ruling.SILENT, "a subagent's request rings as the session it belongs to")
    if session.tier is Tier.SUBAGENT and not (asks or settings.subagents):
        return Decision(Ruling.SILENT, "it is a subagent, and alarm.subagents is off")
    if wait.origin is Origin.HEADLESS:
        return Decision(Ruling.SILENT, "a headless run began the turn")
    if wait.origin is Origin.LOCAL:
        return Decision(Ruling.SILENT, "the model was asked nothing in that turn")
    if wait.replayed:
        ruling = Ruling.MARKED if asks else Ruling.SILENT
        return Decision(ruling, "it is a copy from another session" if wait.copied else WAS_THERE)
    if wait.origin is Origin.SCHEDULE and wait.reason is Reason.TURN_FINISHED:
        return Decision(Ruling.MARKED, "a schedule began the turn")
    if wait.origin is Origin.MONITOR and wait.reason is Reason.TURN_FINISHED:
        return Decision(Ruling.MARKED, "an event of a monitor that still runs began the turn")
    if wait.maybe_quit:
        return Decision(Ruling.MARKED, "its terminal may have been closed on purpose")
    return None


def keeps_quiet(session: Session, wait: Wait, conditions: Conditions) -> Decision | None:
    """The rules that follow from where the person is and what they chose."""
    settings = conditions.settings
    if session.session_id in conditions.looking_at:
        ruling = Ruling.HELD if wait.blocks else Ruling.SEEN
        return Decision(ruling, "you were looking at its pane")
    if what := muted_as(session, settings):
        return Decision(Ruling.MARKED, f"its {what} is muted")
    if wait.reason is Reason.TURN_FINISHED:
        if settings.finished_style is FinishedStyle.TRAY:
            return Decision(Ruling.MARKED, "alarm.finished_style is tray")
        if wait.took_s is not None and wait.took_s < settings.min_turn_seconds:
            return Decision(Ruling.MARKED, "the turn took less than alarm.min_turn_seconds")
    reason = quiet_reason(conditions)
    return Decision(Ruling.HELD, reason) if reason else None


def quiet_reason(conditions: Conditions) -> str | None:
    settings = conditions.settings
    if quiet_hours_end(settings, conditions.minute_of_day) is not None:
        return f"quiet hours are {settings.quiet_hours}"
    return conditions.system_quiet if settings.do_not_disturb else None


def style_of(alarm: Collection[Session], conditions: Conditions) -> Style:
    """The style of its loudest wait, but never full screen over a pane that it rings for."""
    settings = conditions.settings
    finished = next((s for s in Style if s.value == settings.finished_style.value), settings.style)
    wanted = {
        finished if one.wait and one.wait.reason is Reason.TURN_FINISHED else settings.style
        for one in alarm
    }
    loudest = next((style for style in Style if style in wanted), settings.style)
    is_read = any(one.session_id in conditions.reading for one in alarm)
    return Style.BANNER if is_read and loudest is Style.FULL_SCREEN else loudest


def quiet_hours_end(settings: Settings, minute_of_day: int) -> int | None:
    """The minute of the day at which they end, or None outside them."""
    if not (span := quiet_minutes(settings.quiet_hours)):
        return None
    start, end = span
    if start <= end:
        return end if start <= minute_of_day < end else None
    return None if end <= minute_of_day < start else end


def muted_as(session: Session, settings: Settings) -> str | None:
    """Which of `session`, `folder` and `peer` is muted, if any."""
    names = {session.session_id, session.name, session.root_id, *session.former_ids}
    if names & set(settings.muted_sessions):
        return "session"
    if session.cwd and any(_inside(session.cwd, folder) for folder in settings.muted_folders):
        return "folder"
    return "peer" if session.machine and session.machine.name in settings.muted_peers else None


def _inside(path: str, folder: str) -> bool:
    if is_windows_path(path):
        path, folder = path.casefold(), folder.casefold()
    path, folder = (text.replace("\\", "/").rstrip("/") + "/" for text in (path, folder))
    return path.startswith(folder)
