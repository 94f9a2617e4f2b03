"""Families that run away, or stop just short of it, and the warnings that they should get."""

from collections import Counter
from itertools import cycle

from agent_island.core.session import Rule
from tests.soak.week.record import comes_to

LIMITS = {  # By default
    Rule.SUBAGENTS_PER_HOUR: 40,
    Rule.TOKENS_PER_HOUR: 4_000_000,
    Rule.CONTEXT_TOKENS: 400_000,
}
SPENDERS = 12  # Subagents, so that each stays under the limit for a context
EVERY_STEPS = 3


class Runaways:
    """A family runs in one step. The hourly rules lapse by the next, when it also starts afresh."""

    def __init__(self, app, chance, clients):
        """`clients` are pairs of a desk and a client."""
        self._app, self._chance, self._clients = app, chance, cycle(clients)
        self._running = self._over = None
        self._peaks, self._told = {}, Counter()  # By session and rule
        self._heard = Counter()
        app.engine.on_event(self._on_event)

    def play(self, step):
        if self._running:
            desk, seat, _ = self._running
            seat.prompt()
            seat.finish(seat.session, "Compacted.", seat.spend())
            seat.record.leaves(seat.session, "turn_finished")
            seat.touch()
            self._running, self._over = None, (desk, seat)
        elif self._over:
            desk, seat = self._over
            desk.let_go(seat)
            self._over = None
        if step % EVERY_STEPS == 0:
            self._run_away(*next(self._clients))

    async def check(self):
        going_on = self._running and self._running[2]
        episodes = [(subject, peak, subject == going_on) for subject, peak in self._peaks.items()]
        await comes_to((episodes, self._told), lambda: (self._episodes(), self._heard))
        self._app.engine.answer_notices([going_on] if going_on else [])

    def audited(self):
        """The rows that the audit should have."""
        ended = len(self._peaks) - bool(self._running and self._running[2])
        return Counter({("warning", "started"): len(self._peaks), ("warning", "ended"): ended})

    def _run_away(self, desk, client):
        seat, rule = desk.new_seat(client), self._chance.choice(list(LIMITS))
        excess = self._chance.choice([0, 1, 1, 5])
        figure = LIMITS[rule] + excess
        seat.prompt()
        if rule is Rule.SUBAGENTS_PER_HOUR:
            for _ in range(figure):
                seat.delegate(seat.spend(3_000))
        elif rule is Rule.TOKENS_PER_HOUR:
            share, rest = divmod(figure, SPENDERS)
            for tokens in (*[share] * (SPENDERS - 1), share + rest):
                seat.delegate(seat.spend(tokens))
        else:
            seat.finish(seat.session, "Read it all.", seat.spend(figure))
            seat.record.leaves(seat.session, "turn_finished")
        seat.touch()
        subject = seat.session.id, rule
        self._running = desk, seat, subject if excess else None
        if excess:
            self._peaks[subject] = figure
            self._told[subject] += rule is not Rule.CONTEXT_TOKENS  # That one is only a badge

    def _episodes(self):
        episodes = self._app.engine.snapshot.episodes
        return [(one.subject, one.peak, one.ended_at is None) for one in episodes]

    def _on_event(self, event):
        if event["event"] == "warning":
            self._heard[event["sessionId"], event["rule"]] += 1
