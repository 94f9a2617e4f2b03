"""Each stretch for which a warning holds, and when the person is told of one.

- The hourly rules and the quota are told of, once. The other rules are only badges.
- The same one is told again when its figure has doubled, or after an hour under the limit.
- What was over its limit before we began to watch is told of only once something works.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from agent_island.core.events import RateLimit
from agent_island.core.options import RULE_OFF
from agent_island.core.session import Rule, Session

CALM_S = 3_600.0
MAX_EPISODES = 200

Subject = tuple[str, Rule]  # With a session's id, or a quota meter's name


@dataclass(frozen=True, slots=True)
class Episode:
    """A stretch of time for which one warning holds. Times are by the wall clock."""

    subject: Subject
    name: str
    limit: int | None
    began_at: float
    peak: int | None
    peak_at: float
    told: int | None = None  # The figure of which the person was last told
    ended_at: float | None = None


class Excess(NamedTuple):
    """A rule that holds now."""

    subject: Subject
    name: str
    value: int | None
    limit: int | None
    text: str
    works: bool
    session: Session | None = None  # None for a quota
    client: str | None = None  # Whose quota it is
    remote: str | None = None  # Where that was read, unless here


class Changes(NamedTuple):
    """What one look has changed."""

    began: list[Episode]
    ended: list[Episode]
    told: list[Excess]


def excesses_of(session: Session) -> list[Excess]:
    """The limits that a session is over. A subagent has none here, since its root has them."""
    found: dict[Rule, Excess] = {}
    for one in () if session.root_id else session.warnings:
        subject, works = (session.session_id, one.rule), session.has_work
        excess = Excess(subject, session.name, one.value, one.limit, one.text, works, session)
        found.setdefault(one.rule, excess)
    return list(found.values())


def quota_excess(
    meter: RateLimit, name: str, client: str, limit: int, *, works: bool, now: float
) -> Excess | None:
    is_current = meter.resets_at is None or meter.resets_at > now
    if limit == RULE_OFF or meter.used_percent <= limit or not is_current:
        return None
    used = round(min(meter.used_percent, 100))
    text = f"{used}% of the quota is used ({name}), over the limit of {limit}%."
    return Excess((name, Rule.QUOTA), name, used, limit, text, works, None, client)


class Runaways:
    def __init__(self) -> None:
        self.episodes: tuple[Episode, ...] = ()  # The oldest first
        self.notices: dict[Subject, Excess] = {}  # The notices that the person has yet to answer

    def step(self, excesses: Mapping[Subject, Excess], now: float, *, is_first: bool) -> Changes:
        news, latest = Changes([], [], []), {one.subject: one for one in self.episodes}
        changed: dict[Episode, Episode] = {}
        for episode in latest.values():
            if episode.ended_at is None and episode.subject not in excesses:
                changed[episode] = replace(episode, ended_at=now)
                news.ended.append(changed[episode])
        for subject, excess in excesses.items():
            before = latest.get(subject)
            goes_on = before if before and before.ended_at is None else None
            episode = _with_peak(goes_on or _begun(excess, before, now), excess, now)
            is_news = excess.works or (goes_on is None and not is_first and bool(excess.session))
            if is_news and _is_due(episode, excess):
                episode = replace(episode, told=excess.value)
                news.told.append(excess)
            if goes_on:
                changed[goes_on] = episode
            else:
                news.began.append(episode)
        if news.began or any(old != new for old, new in changed.items()):
            self.episodes = _latest([*(changed.get(e, e) for e in self.episodes), *news.began])
        subjects = *self.notices, *(excess.subject for excess in news.told)
        self.notices = {subject: excesses[subject] for subject in subjects if subject in excesses}
        return news

    def answer(self, subjects: Iterable[Subject]) -> None:
        for subject in subjects:
            self.notices.pop(subject, None)


def _begun(excess: Excess, before: Episode | None, now: float) -> Episode:
    told = before.told if before and now < (before.ended_at or now) + CALM_S else None
    return Episode(excess.subject, excess.name, excess.limit, now, excess.value, now, told)


def _with_peak(episode: Episode, excess: Excess, now: float) -> Episode:
    is_higher = (excess.value or 0) > (episode.peak or 0)
    return replace(episode, peak=excess.value, peak_at=now) if is_higher else episode


def _is_due(episode: Episode, excess: Excess) -> bool:
    rule = excess.subject[1]
    if not (rule.is_hourly or rule is Rule.QUOTA) or excess.value is None:
        return False
    return episode.told is None or excess.value >= 2 * episode.told


def _latest(episodes: list[Episode]) -> tuple[Episode, ...]:
    """Without the oldest episodes that have ended. An open one would begin again if dropped."""
    ended = [episode for episode in episodes if episode.ended_at is not None]
    dropped = set(ended[:-MAX_EPISODES])
    return tuple(episode for episode in episodes if episode not in dropped)
