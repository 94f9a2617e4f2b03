"""What docs/alarms.md promises, worked out from what the person and the model did."""

from dataclasses import dataclass, replace
from enum import IntEnum, auto

from tests.roam.judge import Debt

SETTLE_S = 0.22  # A turn that follows sooner than this withdraws the wait


class Cause(IntEnum):
    """Why a turn runs. The highest owns it, and a task's result has its task's owner."""

    SCHEDULE = auto()  # A loop's tick or a monitor's event
    DISPUTED = auto()  # The end of a monitor that a schedule began: two rules fit
    PERSON = auto()


@dataclass(frozen=True)
class Turn:
    causes: frozenset[Cause] = frozenset()
    typed: bool = False  # A person typed in it
    has_plan: bool = False  # Which waits for an answer once the turn has ended

    @property
    def owner(self):
        """One that began for no known cause is a person's, because the unknown rings."""
        return max(self.causes, default=Cause.PERSON)


@dataclass
class Ending:
    debt: Debt | None
    turn: Turn
    at: float
    error: object
    is_new: bool = True  # It came in this step
    is_held: bool = False  # Background agents were still at work
    is_withdrawn: bool = False  # The person's next turn followed at once


class Rules:
    def __init__(self):
        self.turn = Turn()
        self._ending = None
        self._untold = False  # A person's turn has ended, and has not rung yet
        self._was_untold = False  # Before the latest ending
        self._told_error = None  # The last end that was announced, if it was an error
        self._requests = {}  # For each open one, whether it must ring by itself
        self._passing = []  # Debts of this step alone

    @property
    def is_held(self):
        """The last turn is not over until its background agents are."""
        return bool(self._ending and self._ending.is_held)

    def joined(self, cause, *, typed=False):
        self.turn = replace(
            self.turn, causes=self.turn.causes | {cause}, typed=self.turn.typed or typed
        )

    def proposed(self):
        self.turn = replace(self.turn, has_plan=True)

    def called(self, at, *, for_something_new):
        """The session asked the model again, after the causes in its request have joined."""
        ending = self._ending
        if not (ending and ending.is_new):
            return
        if not for_something_new:  # As in a retry, so the turn had not ended
            self.turn, self._ending, self._untold = ending.turn, None, self._was_untold
        elif self.turn.typed or (self.turn.owner is Cause.PERSON and not ending.error):
            ending.is_withdrawn = at - ending.at < SETTLE_S

    def ended(self, name, at, *, error=None, compacted=False):
        turn, self.turn, self._was_untold = self.turn, Turn(), self._untold
        owner = Cause.PERSON if self._untold else turn.owner
        reason = "error" if error else "needs_input" if turn.has_plan else "turn_finished"
        repeats = error and error == self._told_error and not turn.typed
        # OpenCode may answer a prompt only with a compaction that was interrupted before.
        is_chore = compacted and not turn.typed
        is_silent = repeats or is_chore or (owner is Cause.SCHEDULE and not error)
        is_due = not compacted and (bool(error) or owner is Cause.PERSON)
        debt = None if is_silent else Debt(name, reason, is_due)
        self._ending = Ending(debt, turn, at, error)
        self._untold = bool(debt) and owner is Cause.PERSON

    def stopped(self):
        """By Esc, a refusal, or the end of the process."""
        self.turn, self._untold, self._ending = Turn(), False, None

    def asked(self, name):
        """A request that comes while another is open finds its session in the alarm already."""
        self._requests[name] = not self._requests

    def answered(self, name):
        self._requests.pop(name, None)

    def owe(self, debt):
        self._passing.append(debt)

    def debts(self, *, turn_is_open, agents_pending):
        debts = [Debt(name, "needs_input", due=alone) for name, alone in self._requests.items()]
        if ending := self._ending:
            if ending.is_new:
                ending.is_held = agents_pending and not ending.error
            if ending.debt and not (ending.is_held or ending.is_withdrawn):
                is_covered = turn_is_open or bool(self._requests)
                debts.append(replace(ending.debt, due=ending.debt.due and not is_covered))
        return [*debts, *self._passing]

    def told(self, debt):
        """The app has announced it."""
        if (ending := self._ending) and ending.debt and ending.debt.name == debt.name:
            self._untold, self._told_error = False, ending.error

    def next_step(self):
        if self._ending:
            self._ending.is_new = False
        if self.turn.typed:
            self._ending = self._told_error = None
        self._passing = []
