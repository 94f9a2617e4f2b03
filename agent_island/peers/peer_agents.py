"""The agents of linked peers, for the Warden's `DiscoverAgents` and `SendMessage`."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from agent_island.core.errors import IslandError
from agent_island.core.fields import text
from agent_island.core.previews import one_line, preview, shorten
from agent_island.core.wire import Json
from agent_island.warden.audit import Result
from agent_island.warden.ports import Sent
from agent_island.warden.registry import Agent, agent_row
from agent_island.warden.senders import Sender

if TYPE_CHECKING:
    from agent_island.peers.peer import Peer

STATUSES = Result.DELIVERED, Result.QUEUED, Result.HELD


class PeerAgents:
    def __init__(self, peers: Callable[[], Mapping[str, "Peer"]]) -> None:
        self._peers = peers

    def agents(self) -> list[Json]:
        return [
            agent_row(Agent(session=shared.session, **shared.agent._asdict()))
            for peer in self._peers().values()
            for shared in (peer.mirror.shared.values() if peer.link else ())
            if shared.agent
        ]

    async def send(self, sender: Sender, to: str, message: str) -> Sent:
        name, _, machine = to.rpartition("@")
        links = {p.profile.name: p.link for p in self._peers().values() if p.profile and p.link}
        if not (link := links.get(machine)):
            others = f"use one of: {', '.join(links)}" if links else "see `agent-island peers`"
            raise IslandError(
                f"no peer called '{shorten(one_line(machine), 60)}' is linked; {others}"
            )
        try:
            reply = await link.ask("send", {"from": sender.agent, "to": name, "message": message})
        except IslandError as error:
            raise IslandError(f"{machine}: {error}") from error
        # A status that only a later version knows still means that the peer has the message.
        status = next((known for known in STATUSES if known == reply.get("status")), Result.QUEUED)
        return Sent(status, preview(text(reply.get("reason"))) or f"{machine} has it")
