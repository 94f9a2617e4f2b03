"""The rules for a new message, from a person, an agent or a peer, and where it then goes."""

import os
from collections.abc import Awaitable, Callable
from functools import partial

from agent_island.core.errors import IslandError
from agent_island.core.messages import Delivery
from agent_island.core.previews import printable
from agent_island.core.session import Session, Tier
from agent_island.loop.clock import Clock
from agent_island.warden.audit import Audit, AuditAction, Result
from agent_island.warden.mailbox import Mailbox
from agent_island.warden.pace import MINUTE_S, Pace
from agent_island.warden.ports import AlarmControls, Couriers, Peers, Sent
from agent_island.warden.registry import Registry
from agent_island.warden.senders import PERSON, Sender, signed
from agent_island.warden.tables import Letter

MAX_MESSAGE_BYTES = 30_000  # Well within what either client takes as one prompt
KEY_BYTES = 4
CALLED = "it is in the person's queue, and any answer will come as a prompt"


class Post:
    def __init__(
        self,
        registry: Registry,
        mailbox: Mailbox,
        audit: Audit,
        clock: Clock,
        everyone: Callable[[], list[Session]],
        peers: Peers,
        alarm: AlarmControls,
        couriers: Couriers,
    ) -> None:
        self.peers, self._alarm, self._couriers = peers, alarm, couriers
        self._registry, self._mailbox, self._audit = registry, mailbox, audit
        self._clock, self._everyone = clock, everyone
        self._pace = Pace()
        self._refused_at: dict[str, float] = {}

    async def send(self, sender: Sender, to: str, message: str, *, paced: bool = True) -> Sent:
        message = checked(message)
        if to.strip().casefold() == PERSON.name:
            return self._to_person(sender, message)
        if "@" in to and sender.peer:
            raise IslandError("a message is not relayed; pair with that machine itself")
        others = [] if sender.peer else self._everyone()
        session = next((one for one in others if one.remote and one.name == to), None)
        session = session or (None if "@" in to else self._registry.find(to, others))
        name, size = session.name if session else to, len(message.encode())
        if paced:
            self._admit(sender, name, session, size)
        if session is None or session.peer:
            return await self._to_other_machine(
                sender, name, size, partial(self.peers.send, sender, name, message)
            )
        key, now = os.urandom(KEY_BYTES).hex(), self._clock.wall()
        text = signed(sender, key, message)
        if session.remote:
            return await self._to_other_machine(
                sender, name, size, partial(self._to_remote, sender, session, text)
            )
        letter = Letter(key, 0, session.session_id, name, sender.name, text, size, now)
        return await self._mailbox.post(letter)

    def _admit(self, sender: Sender, name: str, recipient: Session | None, size: int) -> None:
        own, now = self._registry.sessions.get(sender.session_id or ""), self._clock.steady()
        typed_at = [session and session.typed_at for session in (own, recipient)]
        if not (refusal := self._pace.take(sender, name, typed_at, now)):
            return
        # One row a minute, or a sender that is refused could still push all else out of the audit.
        self._refused_at = {key: at for key, at in self._refused_at.items() if now < at + MINUTE_S}
        if (key := sender.peer or sender.key) not in self._refused_at:
            self._refused_at[key] = now
            self._record(sender, name, Result.REFUSED, size, refusal)
        raise IslandError(f"the message was not sent: {refusal}")

    def _to_person(self, sender: Sender, message: str) -> Sent:
        session_id, size = sender.session_id or "", len(message.encode())
        if sender.peer or session_id not in self._registry.sessions:
            raise IslandError("only an interactive agent of this machine can call for its user")
        if cause := self._registry.obstacle(session_id):
            raise IslandError(f"your session cannot call for its user: {cause}")
        self._admit(sender, PERSON.name, None, size)
        self._alarm.call_person(session_id, message)
        self._record(sender, PERSON.name, Result.DELIVERED, size, CALLED)
        return Sent(Result.DELIVERED, CALLED)

    async def _to_remote(self, sender: Sender, session: Session, text: str) -> Sent:
        if session.tier is not Tier.INTERACTIVE:
            raise IslandError(f"{session.name} is no interactive session ({session.tier})")
        receipt = await self._couriers.deliver(session, text, sender.name)
        if receipt.status is Delivery.FAILED:
            raise IslandError(f"the message to {session.name} was {receipt.reason}")
        return Sent(receipt.status, receipt.reason)

    async def _to_other_machine(
        self, sender: Sender, to: str, size: int, send: Callable[[], Awaitable[Sent]]
    ) -> Sent:
        """To another machine, for which nothing is held here."""
        try:
            async with self._audit.attempt(
                AuditAction.MESSAGE, sender.name, to, Result.FAILED, size
            ):
                sent = await send()
        except IslandError as error:
            self._record(sender, to, Result.FAILED, size, str(error))
            raise
        self._record(sender, to, sent.status, size, sent.reason)
        return sent

    def _record(self, sender: Sender, to: str, status: str, size: int, reason: str) -> None:
        self._audit.record(AuditAction.MESSAGE, sender.name, to, status, size=size, reason=reason)


def checked(message: str) -> str:
    """Without what the recipient's terminal would obey. Raises IslandError."""
    if len(message[: MAX_MESSAGE_BYTES + 1].encode(errors="replace")) > MAX_MESSAGE_BYTES:
        raise IslandError(
            f"the message is over the limit of {MAX_MESSAGE_BYTES:,} bytes;"
            " put it in a file, and send the path"
        )
    if not (message := printable(message).rstrip()):
        raise IslandError("the message is empty; give it some text")
    return message
