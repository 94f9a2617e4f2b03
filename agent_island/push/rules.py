"""When an unanswered alarm is pushed to the phone, and what the push says.

- A push goes once a wait has been in the alarm for the set time. It names every wait in it.
- No wait is pushed twice, whatever snoozes or reminders follow.
- A warning's banner that goes unanswered is pushed likewise, each time that it comes.
- On a machine that nobody sits at, one alarm may stay up for days. So a wait that joins an
  alarm that has been pushed is pushed too, but only after a long pause.
"""

import json
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agent_island.core.previews import shorten
from agent_island.core.runaways import Excess
from agent_island.core.session import Session, by_need
from agent_island.core.snapshot import Snapshot
from agent_island.core.waits import WaitKey, wait_keys
from agent_island.core.wording import REASONS, wait_text

MAX_PUSHES_AN_HOUR = 12
SAME_ALARM_PAUSE_S = 900.0
HOUR_S = 3_600.0
MAX_NAMED_SESSIONS = 5
MAX_TITLE_CHARS = 60
MAX_PUSH_BYTES = 4_000  # ntfy takes 4,096. Counted as JSON with escapes, which is how it is sent
MAX_PUSHED_KEYS = 2_000


class Push(NamedTuple):
    title: str
    body: str


class Schedule:
    """When the next push is due. Its times are by the steady clock, which is never set."""

    def __init__(self) -> None:
        self._rang_at: dict[WaitKey, float] = {}  # Those in the alarm that were never pushed
        self._pushed: dict[WaitKey, float] = {}
        self._pushed_in_alarm_at: float | None = None
        self._recent: deque[float] = deque(maxlen=MAX_PUSHES_AN_HOUR)

    def see(self, alarm: Sequence[Session], now: float) -> None:
        fresh = [one for one in alarm if wait_keys(one).isdisjoint(self._pushed)]
        self._rang_at = {key: self._rang_at.get(key, now) for key in wait_keys(*fresh)}
        pushed = wait_keys(*alarm) & self._pushed.keys()
        self._pushed_in_alarm_at = max((self._pushed[key] for key in pushed), default=None)

    def see_notices(self, keys: Iterable[WaitKey], now: float) -> None:
        """In place of `see`, for the schedule of the warnings' banners."""
        self._rang_at = {
            key: self._rang_at.get(key, now) for key in keys if key not in self._pushed
        }

    def due_at(self, after_s: float) -> float | None:
        if not self._rang_at:
            return None
        times = [min(self._rang_at.values()) + after_s]
        if self._pushed_in_alarm_at is not None:
            times.append(self._pushed_in_alarm_at + SAME_ALARM_PAUSE_S)
        if len(self._recent) == MAX_PUSHES_AN_HOUR:
            times.append(self._recent[0] + HOUR_S)
        return max(times)

    def mark_pushed(self, now: float) -> None:
        self._pushed |= dict.fromkeys(self._rang_at, now)
        self._rang_at = {}
        self._recent.append(now)
        while len(self._pushed) > MAX_PUSHED_KEYS:
            del self._pushed[next(iter(self._pushed))]


def compose(alarm: Sequence[Session], machine: str, previews: bool, now: float) -> Push:
    """A session's title is made from a prompt, so it goes only with the previews."""
    title, named = f"Agent Island on {machine}", sorted(alarm, key=by_need)[:MAX_NAMED_SESSIONS]
    last = [f"and {len(alarm) - len(named)} more"] if len(alarm) > len(named) else []
    room = (MAX_PUSH_BYTES - _size(title) - _size("".join(last))) // max(len(named), 1)
    lines = []
    for session in named:
        if wait := session.wait:
            text = wait_text(wait, now) if previews else None
            who = session.name
            if previews and session.title:
                who = f"{shorten(session.title, MAX_TITLE_CHARS)} ({who})"
            line = f"{who}: {REASONS[wait.reason]}" + (f". {text}" if text else "")
            line += "".join(f". {one.text}" for one in session.warnings if one.rule.is_hourly)
            while _size(line) > room:
                line = shorten(line, len(line) - 1)
            lines.append(line)
    return Push(title, "\n".join(lines + last))


def notice_keys(snapshot: Snapshot) -> set[WaitKey]:
    """A banner that comes again has a new key, and so is pushed again."""
    shown = {notice.subject for notice in snapshot.notices}
    return {
        (episode.subject[0], f"{episode.subject[1]} {episode.began_at} {episode.told}")
        for episode in (snapshot.episodes if shown else ())
        if episode.subject in shown and episode.ended_at is None
    }


def compose_notices(notices: Sequence[Excess], machine: str) -> Push:
    """They hold names and figures, and nothing from a transcript."""
    named = notices[:MAX_NAMED_SESSIONS]
    lines = [f"{one.name}: {one.text}" if one.session else one.text for one in named]
    last = [f"and {len(notices) - len(named)} more"] if len(notices) > len(named) else []
    return Push(f"Agent Island on {machine}", "\n".join(lines + last))


def _size(text: str) -> int:
    """In bytes of JSON. Its two quotes are as long as the `\\n` that will end its line."""
    return len(json.dumps(text))
