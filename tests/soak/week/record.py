"""The script's own record of the week, and the app's account of the same things."""

from collections import Counter
from contextlib import suppress

import pytest

from tests.support.waiting import eventually

PATIENCE_S = 40


class Record:
    """Of one machine. What ends behind a broken link rings when that is back, if it still waits."""

    def __init__(self):
        self.waits = Counter()  # By session and reason
        self.tokens = Counter()  # By session, with those of its subagents
        self.topics = Counter()  # Replies, by topic and session
        self._unheard = None

    def leaves(self, session, reason):
        """What its latest turn has left for the person, or None."""
        if self._unheard is not None:
            self._unheard[session.id] = reason
        elif reason:
            self.waits[session.id, reason] += 1

    def lose_link(self):
        self._unheard = {}

    def regain_link(self):
        self.waits.update(wait for wait in self._unheard.items() if wait[1])
        self._unheard = None


class Rung:
    """The waits that the app has announced."""

    def __init__(self, engine):
        self.waits, self._engine = Counter(), engine
        engine.on_event(self._on_event)

    async def check(self, expected):
        with suppress(AssertionError):
            await eventually(lambda: self.waits >= expected, PATIENCE_S)
        missed, needless = expected - self.waits, self.waits - expected
        if missed or needless:
            pytest.fail(f"Missed: {self._explained(missed)}\nNeedless: {self._explained(needless)}")

    def _explained(self, waits):
        known = self._engine.snapshot.sessions
        return {wait: wait[0] in known and self._engine.why(wait[0]) for wait in waits}

    def _on_event(self, event):
        if event["event"] == "waiting":
            self.waits[event["sessionId"], event["reason"]] += 1


async def comes_to(expected, look):
    with suppress(AssertionError):
        await eventually(lambda: look() == expected, PATIENCE_S)
    assert look() == expected
