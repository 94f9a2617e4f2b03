"""Which items of the Transcript tab fold together, and which are open.

A call and its result are one step. Steps and thoughts that follow each other are a run, which takes
one line. A failure, a plan and a question stand by themselves.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_island.core.page import Kind
from agent_island.ui.sessions.transcript_items import CallKind, Item

MAX_RUN_ITEMS = 60  # Without a limit, filling one screen could read a whole transcript
MAX_SHOWN_DIFF_LINES = 30  # A longer one is folded at first
_IN_RUNS = Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.THINKING


class Look(NamedTuple):
    """How one item is shown."""

    is_shown: bool = False
    is_open: bool = False
    result: Item | None = None  # Of a call
    run: tuple[Item, ...] = ()  # Set on the first of a run, which carries its line
    is_in_run: bool = False


class Folds:
    def __init__(self) -> None:
        self._chosen: dict[int, bool] = {}  # The person's own choices, by seq
        self._in_open_runs: set[int] = set()
        self._breaks: set[int] = set()  # A new run begins at each

    def looks(self, items: Sequence[Item]) -> list[Look]:
        results, looks = results_of(items), dict[Item, Look]()
        for run in self._runs(items, results):
            is_run = len(run) > 1
            is_shown = not (is_run and self._in_open_runs.isdisjoint(_seqs(run, results)))
            for item in run:
                line = tuple(run) if is_run and item is run[0] else ()
                if is_shown:
                    is_open = self._is_open(item, result := results.get(item))
                    looks[item] = Look(True, is_open, result, line, is_run)
                elif line:
                    looks[item] = Look(run=line)
        return [looks.get(item, Look()) for item in items]

    def toggle(self, item: Item, look: Look) -> None:
        self._chosen.pop(look.result.seq if look.result else item.seq, None)
        self._chosen[item.seq] = not look.is_open

    def toggle_run(self, items: Sequence[Item], look: Look) -> None:
        seqs = set(_seqs(look.run, results_of(items)))
        self._in_open_runs = (
            self._in_open_runs - seqs if look.is_shown else self._in_open_runs | seqs
        )

    def unfold(self, seq: int) -> None:
        self._chosen[seq] = True
        self._in_open_runs.add(seq)

    def limit_run(self, inwards: Sequence[Item], seq: int) -> None:
        """Call it before adding items at one end. A run that is full there breaks at `seq`."""
        edge = inwards[:MAX_RUN_ITEMS]
        is_full = len(edge) == MAX_RUN_ITEMS and all(item.kind in _IN_RUNS for item in edge)
        if is_full and self._breaks.isdisjoint(item.seq for item in edge):
            self._breaks.add(seq)

    def _runs(self, items: Sequence[Item], results: dict[Item, Item]) -> Iterator[list[Item]]:
        paired, run = set(results.values()), list[Item]()
        for item in items:
            is_alone = item not in paired and _stands_alone(item, results.get(item))
            if is_alone or item.seq in self._breaks:
                yield run
                run = []
            if is_alone:
                yield [item]
            elif item not in paired:
                run.append(item)
        yield run

    def _is_open(self, item: Item, result: Item | None) -> bool:
        is_short_edit = (
            item.call_kind is CallKind.EDIT and len(item.opened_parts) <= MAX_SHOWN_DIFF_LINES
        )
        usual = item.call_kind in (CallKind.PLAN, CallKind.ASK) or (
            is_short_edit and not (result and result.failure)
        )
        return self._chosen.get(result.seq if result else -1) or self._chosen.get(item.seq, usual)


def results_of(items: Sequence[Item]) -> dict[Item, Item]:
    """Each call's result."""
    calls, results = dict[str | None, Item](), {}
    for item in items:
        if item.kind is Kind.TOOL_CALL and item.call_id:
            calls[item.call_id] = item
        elif item.kind is Kind.TOOL_RESULT and (call := calls.pop(item.call_id, None)):
            results[call] = item
    return results


def _stands_alone(item: Item, result: Item | None) -> bool:
    is_commands_output = item.kind is Kind.TOOL_RESULT and not item.call_id
    has_failed = (result or item).failure is not None
    is_for_person = item.call_kind in (CallKind.PLAN, CallKind.ASK)
    return item.kind not in _IN_RUNS or is_commands_output or has_failed or is_for_person


def _seqs(run: Sequence[Item], results: dict[Item, Item]) -> Iterator[int]:
    return (one.seq for item in run for one in (item, results.get(item)) if one)
