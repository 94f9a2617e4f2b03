"""Another machine's sessions, as this instance shows them and rings for them."""

from collections.abc import Callable, Container
from dataclasses import replace

from agent_island.core.session import Session
from agent_island.core.waits import WaitKey, wait_keys
from agent_island.core.wire import Json
from agent_island.engine.engine import Engine
from agent_island.link import rows
from agent_island.link.fields import items, word
from agent_island.link.rows import Shared, clock_ahead_s


class Mirror:
    def __init__(
        self,
        engine: Engine,
        peer_id: str,
        rang_before: Container[WaitKey],
        decode: Callable[[object, str, float], Shared | None] = rows.decode,
        max_sessions: int = rows.MAX_SHARED_SESSIONS,
    ) -> None:
        """`rang_before` are the waits that rang in an earlier run of this app."""
        self.shared: dict[str, Shared] = {}
        self.ahead_s = 0.0  # How far its clock is ahead of ours
        self._engine, self._peer_id, self._rang_before = engine, peer_id, rang_before
        self._decode, self._max_sessions = decode, max_sessions

    def take(self, update: Json, peer: str, *, whole: bool) -> None:
        engine, before = self._engine, self.shared
        self.ahead_s = clock_ahead_s(update.get("now"), engine.clock.wall(), self.ahead_s)
        gone = set(map(word, items(update.get("gone"), self._max_sessions)))
        self.shared = {} if whole else {k: one for k, one in before.items() if k not in gone}
        answered = []
        for sent in items(update.get("sessions"), self._max_sessions):
            if not (new := self._decode(sent, peer, self.ahead_s)):
                continue
            key = new.session.session_id
            old = before.get(key)
            same_wait = old if old and wait_keys(old.session) & wait_keys(new.session) else None
            if key in self.shared or len(self.shared) < self._max_sessions:
                self.shared[key] = replace(new, session=self._as_heard(new.session, same_wait))
                if new.answered and not (same_wait and same_wait.answered):
                    answered.append(key)
        self._publish(reachable=True)
        if answered:
            engine.step()
            if shown := [key for key in answered if self.shows(key)]:
                engine.acknowledge(*shown)

    def cut_off(self) -> None:
        """The link is down. Its sessions stay, as unreachable, and so do their waits."""
        self._publish(reachable=False)

    def clear(self) -> None:
        if self.shared:
            self.shared = {}
            self._publish(reachable=False)

    def shows(self, session_id: str) -> bool:
        """False where a session of ours, or of another peer, has the same id."""
        shown, own = self._engine.snapshot.sessions.get(session_id), self.shared.get(session_id)
        here, theirs = shown and shown.machine, own and own.session.machine
        return bool(
            here and theirs and (here.name, here.is_remote) == (theirs.name, theirs.is_remote)
        )

    def answered_here(self, session_id: str) -> Json | None:
        """What to tell the peer, if the person has answered a wait here that is open there."""
        own = self.shared.get(session_id)
        if not (own and own.session.wait and not own.answered and self.shows(session_id)):
            return None
        shown = self._engine.snapshot.sessions[session_id]
        if self._engine.is_acknowledged(session_id) and wait_keys(shown) & wait_keys(own.session):
            return {"sessionId": session_id, "keys": sorted(own.session.wait.keys)}
        return None

    def _as_heard(self, session: Session, same_wait: Shared | None) -> Session:
        """A wait is news or history by how we first heard it, even if the peer has restarted."""
        if not (wait := session.wait):
            return session
        if same_wait and same_wait.session.wait:
            replayed = same_wait.session.wait.replayed
        else:
            replayed = wait.replayed or any(map(self._rang_before.__contains__, wait_keys(session)))
        return replace(session, wait=replace(wait, replayed=replayed))

    def _publish(self, *, reachable: bool) -> None:
        sessions = (one.session for one in self.shared.values())
        self._engine.set_elsewhere(
            self._peer_id,
            sessions if reachable else map(_out_of_reach, sessions),
        )


def _out_of_reach(session: Session) -> Session:
    machine = session.machine._replace(is_reachable=False) if session.machine else None
    return replace(session, machine=machine)
