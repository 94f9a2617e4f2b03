"""What the person has written or chosen and not yet sent, and what became of what was sent."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Awaitable
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QTimer, Signal

from agent_island.core.answers import Allow, Answer, Choose, Deny, Offer, Picked
from agent_island.core.errors import IslandError
from agent_island.core.outcome import Outcome
from agent_island.core.session import Session
from agent_island.service.service import Service
from agent_island.ui import words
from agent_island.ui.notice import Notice
from agent_island.ui.tasks import start

DONE = {Allow: "Allowed", Deny: "Denied", Choose: "Answered"}
SUCCESS_SHOWS_MS, FAILURE_SHOWS_MS = 4_000, 30_000
UNSEEN_AFTER_S = 1.0  # By then a card that has nothing left to show has gone
MAX_CONFIRMED = 16
KEPT = "What you wrote is kept in the session's field."


@dataclass(slots=True)
class Draft:
    """For one session. Its text outlasts the wait that it was written for."""

    text: str = ""
    offer: Offer | None = None  # The request that `step` and `picks` are for
    step: int = 0  # Which of its questions is shown
    picks: dict[int, Picked] = field(default_factory=dict)


class Outbox(QObject):
    """Every window shares it, so that a draft is the same on each screen."""

    changed = Signal()

    def __init__(self, service: Service, parent: QObject) -> None:
        super().__init__(parent)
        self.drafts: defaultdict[str, Draft] = defaultdict(Draft)
        self.news: Outcome | None = None  # What became of the latest answer
        self.news_is_seen = False  # Set by a window that shows it, and has the keyboard
        self._service = service
        self._on_their_way: list[object] = []
        self._confirmed: deque[object] = deque(maxlen=MAX_CONFIRMED)  # A window may still show them
        self._fading = QTimer(self, singleShot=True)
        self._fading.timeout.connect(self._show_news)

    def is_sent(self, session: Session, offer: Offer | None) -> bool:
        """Whether that request, or with None that turn, has had its answer."""
        target = _target(session, offer)
        return target in self._on_their_way or target in self._confirmed

    def answer(self, session: Session, offer: Offer, answer: Answer) -> None:
        sending = self._service.give_answer(session, offer, answer)
        self._send(session, offer, sending, DONE[type(answer)], not isinstance(answer, Allow))

    def reply(self, session: Session) -> None:
        sending = self._service.give_reply(session, self.drafts[session.session_id].text)
        self._send(session, None, sending, "Sent", True)

    def _send(
        self,
        session: Session,
        offer: Offer | None,
        sending: Awaitable[None],
        done: str,
        takes_text: bool,
    ) -> None:
        draft, target = self.drafts[session.session_id], _target(session, offer)
        text, title = draft.text if takes_text else "", words.title(session)

        async def send() -> None:
            try:
                await sending
            except IslandError as error:
                news = Outcome(False, f"{title}: {words.sentence(str(error))}")
            else:
                news = Outcome(True, f"{done}: {title}")
                self._confirmed.append(target)
                draft.text = draft.text.removeprefix(text)
            finally:
                self._on_their_way.remove(target)
            self._show_news(news)
            if not news.done:
                await self._tell_if_unseen(news, text)

        self._on_their_way.append(target)
        start(send())
        self._show_news()

    def _show_news(self, news: Outcome | None = None) -> None:
        self.news = news
        self._fading.stop()
        if news:
            self._fading.start(SUCCESS_SHOWS_MS if news.done else FAILURE_SHOWS_MS)
        self.changed.emit()

    async def _tell_if_unseen(self, news: Outcome, text: str) -> None:
        await asyncio.sleep(UNSEEN_AFTER_S)
        self.news_is_seen = False
        self.changed.emit()
        if not (self.news_is_seen and self.news is news):
            message = f"{news.message} {KEPT}" if text else news.message
            Notice("Your answer was not confirmed", message).present(take_keyboard=False)


def _target(session: Session, offer: Offer | None) -> object:
    return offer or (session.session_id, session.wait and session.wait.since)
