"""How fast and for how long one sender may write, so that two agents cannot loop for ever."""

from collections import deque
from dataclasses import dataclass

from agent_island.warden.senders import Sender

MINUTE_S = 60.0
MAX_A_MINUTE = 30
MAX_A_MINUTE_FROM_A_PEER = 120  # It names its own senders, and could make up any number
MAX_IN_A_ROW = 200
STREAK_ENDS_S = 1_800.0


@dataclass(slots=True)
class _Streak:
    """Messages in a row from one agent to another, with no prompt typed in either."""

    count: int
    last_at: float
    typed_at: object


class Pace:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, str, str | None]] = deque()
        self._streaks: dict[tuple[str, str], _Streak] = {}

    def take(self, sender: Sender, recipient: str, typed_at: object, now: float) -> str | None:
        """Count a message, or say why not. `typed_at` changes with a prompt on either side."""
        while self._recent and self._recent[0][0] <= now - MINUTE_S:
            self._recent.popleft()
        self._streaks = {
            key: streak
            for key, streak in self._streaks.items()
            if now < streak.last_at + STREAK_ENDS_S
        }
        if sum(key == sender.key for _, key, _ in self._recent) >= MAX_A_MINUTE:
            return f"the limit is {MAX_A_MINUTE} messages a minute from one sender; wait"
        from_peer = sum(peer == sender.peer for _, _, peer in self._recent)
        if sender.peer and from_peer >= MAX_A_MINUTE_FROM_A_PEER:
            return f"the limit is {MAX_A_MINUTE_FROM_A_PEER} messages a minute from one peer; wait"
        if sender.agent is not None:
            streak = self._streaks.get((sender.key, recipient))
            count = streak.count if streak and streak.typed_at == typed_at else 0
            if count >= MAX_IN_A_ROW:
                return (
                    f"the limit is {MAX_IN_A_ROW} messages in a row to one agent with no person"
                    " taking part; stop, and ask your user"
                )
            self._streaks[sender.key, recipient] = _Streak(count + 1, now, typed_at)
        self._recent.append((now, sender.key, sender.peer))
        return None
