"""Turning successive views of runs into the events that tell what changed.

- Every live view draws `shown`, which is the merge of the updates that were sent.
- An update that holds only usage waits until a second has passed since the one before.
- A run ends once. What is learnt about it afterwards is shown, but not sent.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from agent_island.core.wire import Json
from agent_island.workflows import wire
from agent_island.workflows.run import CUT_SHORT, MAX_RUNS, Run, end
from agent_island.workflows.updates import difference, merge

USAGE_INTERVAL_S = 1.0


@dataclass(slots=True)
class _Sent:
    at: float  # Of the latest update
    run: Run = Run(None)  # The merge of all updates
    # Equal to `run`, but it shares unchanged agents with the next view, so they compare quickly.
    source: Run = Run(None)
    ended: bool = False
    held: Run | None = None  # A view whose only news is usage, waiting to be due

    def is_due(self, now: float) -> bool:
        return abs(now - self.at) >= USAGE_INTERVAL_S  # The clock may be set back


class RunEvents:
    def __init__(self) -> None:
        self._sent: dict[str | None, _Sent] = {}

    def __contains__(self, run: Run) -> bool:
        return run.key in self._sent

    def shown(self, run: Run) -> Run:
        """The run as a reader of the events knows it."""
        return self._sent[run.key].run if run in self else run

    def offer(self, run: Run, now: float, *, snapshot: bool = False) -> list[Json]:
        """The events that bring a reader up to this view of the run."""
        if run not in self:
            self._make_room()
        sent = self._sent.setdefault(run.key, _Sent(now))
        sent.held = None
        if run is sent.source or not (update := difference(sent.source, run)):
            sent.source = run
            return []
        if update.only_usage and not (snapshot or sent.ended or sent.is_due(now)):
            sent.held = run
            return []
        sent.run, sent.source, sent.at = merge(sent.run, update), run, now
        if sent.ended:
            return []
        sent.ended = run.ending is not None
        return wire.ended(sent.run) if sent.ended else [wire.moved(sent.run, update)]

    def flush(self, now: float) -> list[Json]:
        """The usage that has waited long enough."""
        due = [sent.held for sent in self._sent.values() if sent.held and sent.is_due(now)]
        return [event for run in due for event in self.offer(run, now)]

    def abandon(self, now: float, but: Iterable[Run] = ()) -> list[Json]:
        """End the runs of which nothing more will be heard."""
        kept = {run.key for run in but}
        lost = [sent for key, sent in self._sent.items() if not sent.ended and key not in kept]
        return [e for sent in lost for e in self.offer(end(sent.held or sent.run, CUT_SHORT), now)]

    def _make_room(self) -> None:
        over = [key for key, sent in self._sent.items() if sent.ended]
        for key in over[:-MAX_RUNS]:
            del self._sent[key]
