"""How often each followed transcript is polled. File events only bring a look forward."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import islice

from agent_island.core.session import Tier
from agent_island.core.sighting import Surroundings
from agent_island.core.turn import Phase
from agent_island.core.verdict import Activity
from agent_island.transcripts.follower import Follower
from agent_island.transcripts.home_files import HomeFiles

RESTING_S = 300.0  # With no write
AGENTS_AT_A_TIME = 50


class Pace(Enum):
    AT_WORK = auto()  # At every fast poll
    AT_PROMPT = auto()  # At every fast poll while its home is in use, and otherwise each second
    SLOW = auto()  # Each second
    IN_TURNS = auto()  # A workflow's agents, a few at each poll: their transcripts cannot ring
    SWEPT = auto()  # Only with each sweep of the home


class Paces:
    def __init__(self, files: HomeFiles) -> None:
        self._files = files
        self.paths: dict[Pace, dict[str, None]] = {pace: {} for pace in Pace}  # Ordered sets

    def choose_for(self, paths: Iterable[str], now: float, *, has_events: bool) -> None:
        for path in paths:
            pace = None
            if follower := self._files.followers.get(path):
                sighting = self._files.sightings.get(follower.digest.header.session_id)
                around = sighting.surroundings if sighting else Surroundings()
                pace = _pace(follower, around, now, has_events)
                if path in self.paths[pace]:
                    continue
            for others in self.paths.values():
                others.pop(path, None)
            if pace:
                self.paths[pace][path] = None

    def next_agents(self) -> list[str]:
        """Those whose turn it is. They go to the back of the line."""
        line = self.paths[Pace.IN_TURNS]
        first = list(islice(line, AGENTS_AT_A_TIME))
        for path in first:
            line[path] = line.pop(path)
        return first


def _pace(follower: Follower, around: Surroundings, now: float, has_events: bool) -> Pace:
    digest, live = follower.digest, around.live
    if follower.stamp is None:
        return Pace.SLOW  # It has not been read yet
    resting = now - follower.active_at > RESTING_S
    if around.in_workflow:
        return Pace.SWEPT if resting else Pace.IN_TURNS
    is_mid_turn = digest.turn.phase is Phase.OPEN
    if is_mid_turn and live is not False and not resting:
        return Pace.AT_WORK
    may_ring = (
        digest.header.tier is Tier.INTERACTIVE
        or digest.typed_at
        or (live and digest.header.silent_front_end)
    )
    if not may_ring:
        return Pace.SLOW if live or not resting else Pace.SWEPT
    if live:
        status = around.status
        is_busy = status and (status.activity is not Activity.IDLE or status.runs_shell)
        return Pace.AT_WORK if is_mid_turn or is_busy or digest.turn.held_by else Pace.AT_PROMPT
    if live is None:
        return Pace.SLOW if has_events and resting else Pace.AT_PROMPT
    return Pace.SLOW if has_events or resting else Pace.AT_PROMPT
