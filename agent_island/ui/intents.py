"""What a person can ask for from any window or menu, passed on to the service."""

import asyncio

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from agent_island.core.errors import IslandError
from agent_island.core.session import Reason, Session
from agent_island.core.snapshot import Snapshot
from agent_island.service.service import Service
from agent_island.store.resources import resource
from agent_island.ui.notice import Notice, report
from agent_island.ui.tasks import start
from agent_island.ui.waits.outbox import Outbox

CANNOT_OPEN = "Could not go to the session"


class Intents(QObject):
    sessions_wanted = Signal()
    session_wanted = Signal(str)  # The Sessions window, at the one with this id
    settings_wanted = Signal()
    remotes_wanted = Signal()  # Settings, at its Remotes page
    warden_wanted = Signal()
    push_wanted = Signal()  # The Warden, at its Internet tab
    checks_wanted = Signal()
    test_alarm_wanted = Signal()
    queue_wanted = Signal()

    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service = service
        self.outbox = Outbox(service, self)

    @property
    def snapshot(self) -> Snapshot:
        return self.service.snapshot

    def open(self, session_id: str, parent: QWidget | None = None) -> None:
        async def go() -> None:
            report(await self.service.open(session_id), CANNOT_OPEN, parent)

        start(go(), parent)

    def open_any(self, session: Session, parent: QWidget | None = None) -> None:
        """Like `open`, for a session that may be older than those that the app follows."""

        async def go() -> None:
            report(await self.service.open_earlier(session), CANNOT_OPEN, parent)

        if session.session_id in self.snapshot.sessions or session.machine:
            self.open(session.session_id, parent)
        else:
            start(go(), parent)

    def change(self, key: str, value: object, parent: QWidget | None = None) -> bool:
        """False if it is refused at once. One that cannot be saved is undone a moment later."""

        def refuse(cause: str) -> None:
            Notice("The setting was not changed", cause, parent=parent).present()

        async def saved() -> None:
            await asyncio.shield(saving)

        try:
            saving = self.service.set_setting(key, value)
        except IslandError as error:
            refuse(str(error))
            return False
        start(saved(), on_error=refuse)
        return True

    def include(self, key: str, *items: str, parent: QWidget | None = None) -> None:
        """Add to a setting that is a list."""
        self.change(key, list(dict.fromkeys([*self.snapshot.settings.get(key), *items])), parent)

    def exclude(self, key: str, *items: str, parent: QWidget | None = None) -> None:
        kept = [item for item in self.snapshot.settings.get(key) if item not in items]
        self.change(key, kept, parent)

    def chime(self, reason: Reason) -> None:
        if (settings := self.snapshot.settings).sound:
            self.service.desktop.play(resource(f"{reason}.wav"), settings.volume / 100)

    def quit(self) -> None:
        self.service.quit()
