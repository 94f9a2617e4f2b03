"""Which session of the queue the alarm shows, and what of it. All its windows share this."""

from PySide6.QtCore import QObject, Signal

from agent_island.core.queue import lead_of
from agent_island.core.ring_rules import Decision, Ruling
from agent_island.core.session import Session
from agent_island.core.snapshot import Snapshot
from agent_island.core.why import explanation
from agent_island.core.wire import Json
from agent_island.service.service import Service
from agent_island.ui.waits.briefing import Briefing


class Selection(QObject):
    changed = Signal()

    def __init__(self, service: Service, parent: QObject) -> None:
        super().__init__(parent)
        self.snapshot = Snapshot()
        self.is_test = False
        self.lead: Session | None = None  # The session that is shown
        self.touched = False  # The person has used the card, so it stays as they leave it
        self.shows_why = False
        self.briefing = Briefing(service, self)
        self.briefing.changed.connect(self.changed)
        self._service = service

    def follow(self, snapshot: Snapshot, *, is_test: bool = False) -> None:
        """Lesser news, such as a session's usage, waits for the alarm's next tick."""
        before, outline = self.snapshot.queue, self._outline()
        self.snapshot, self.is_test = snapshot, is_test
        shown = self.lead.session_id if self.lead else ""
        lead = lead_of(snapshot, before, shown, touched=self.touched) if snapshot.queue else None
        self._lead_with(lead)
        if self._outline() != outline:
            self.changed.emit()

    def reset(self) -> None:
        """For a new card, which chooses its lead afresh."""
        self.touched = self.shows_why = False
        self.lead = None
        self.briefing.may_read.clear()
        self.briefing.follow(None)

    def touch(self) -> None:
        self.touched = True

    def choose(self, place: int) -> None:
        """By its place in the queue."""
        self.touched = True
        if 0 <= place < len(self.snapshot.queue):
            self._lead_with(self.snapshot.queue[place])
            self.changed.emit()

    def step(self, places: int) -> None:
        if self.lead:
            last = len(self.snapshot.queue) - 1
            self.choose(min(max(self.place + places, 0), last))

    def toggle_why(self) -> None:
        self.shows_why = not self.shows_why
        self.changed.emit()

    @property
    def place(self) -> int:
        return next((n for n, one in enumerate(self.snapshot.queue) if one is self.lead), 0)

    def why(self, session: Session) -> Json:
        if self.is_test:
            decision = Decision(Ruling.RANG, "you chose Test alarm")
            return explanation(session, decision, self._service.clock.wall())
        return self._service.why(session.session_id)

    def _lead_with(self, lead: Session | None) -> None:
        self.lead = lead
        self.briefing.follow(lead)

    def _outline(self) -> object:
        """What the alarm has to show at once when it changes."""
        snapshot = self.snapshot
        waits = [(one.session_id, one.wait) for one in snapshot.queue]
        lead_id = self.lead and self.lead.session_id
        return lead_id, waits, snapshot.acknowledged, snapshot.own_snoozes, snapshot.settings
