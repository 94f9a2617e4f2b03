"""What a remote tells of its sessions, as they change. The other end decides what rings."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

from agent_island.clients.registry import obstacle
from agent_island.core.actions import Action
from agent_island.core.outcome import Obstacle
from agent_island.core.session import Obstacles, Reason, Session, Tier, by_need
from agent_island.engine.engine import Engine
from agent_island.ipc.rpc import Notify
from agent_island.link.values import encode_value
from agent_island.link.whole_rows import MAX_REMOTE_SESSIONS, encode_whole, with_tokens

PAUSE_S = 0.05  # After each update, so that a flood of changes is sent in batches
SUBAGENTS_EVERY_S = 1.0  # A subagent that merely works on can wait, and there may be a thousand


class Feed:
    def __init__(
        self,
        engine: Engine,
        requests_since: float,
        reply_obstacle: Callable[[Session], str | None],
        is_behind: Callable[[], bool],
    ) -> None:
        """A request that was open at the start is news if its session has written since then."""
        self._engine, self._requests_since = engine, requests_since
        self._reply_obstacle, self._is_behind = reply_obstacle, is_behind

    async def follow(self, notify: Notify) -> NoReturn:
        """The first update holds every session, and each later one what has changed."""
        engine, woken = self._engine, asyncio.Event()
        engine.on_snapshot(lambda _: woken.set())
        sent: dict[str, Session] = {}
        said, all_due_at = None, 0.0
        while True:
            woken.clear()
            shared = {one.session_id: one for one in self._shared()}
            changed = due = [one for key, one in shared.items() if one is not sent.get(key)]
            if time.monotonic() < all_due_at:
                due = [one for one in changed if _is_urgent(one, sent.get(one.session_id))]
            else:
                all_due_at = time.monotonic() + SUBAGENTS_EVERY_S
            gone = [key for key in sent if key not in shared]
            rest = {"meters": encode_value(engine.meters), "problems": engine.snapshot.problems}
            if due or gone or rest != said:
                tokens = {
                    one.session_id: _tokens(one) for one in due if _only_tokens_changed(one, sent)
                }
                rows = [
                    encode_whole(self._for_the_link(one))
                    for one in due
                    if one.session_id not in tokens
                ]
                news = {
                    "sessions": rows,
                    "tokens": [[key, *figures] for key, figures in tokens.items()],
                    "gone": gone,
                }
                notify({"now": engine.clock.wall(), **news, **rest})
            sent = {key: one for key, one in sent.items() if key in shared}
            sent, said = sent | {one.session_id: one for one in due}, rest
            await asyncio.sleep(PAUSE_S)
            while self._is_behind():  # A slow link gets fewer updates, and never stale ones
                await asyncio.sleep(PAUSE_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(SUBAGENTS_EVERY_S if due != changed else None):
                    await woken.wait()

    def _shared(self) -> list[Session]:
        def importance(one: Session) -> tuple[bool, bool, object]:
            is_over = one.tier is not Tier.INTERACTIVE and not (one.has_work or one.warnings)
            return is_over, one.tier is Tier.SUBAGENT, by_need(one)

        sessions = list(self._engine.snapshot.sessions.values())
        if len(sessions) > MAX_REMOTE_SESSIONS:
            sessions.sort(key=importance)
        return sessions[:MAX_REMOTE_SESSIONS]

    def _for_the_link(self, session: Session) -> Session:
        wait, no_reply = session.wait, self._reply_obstacle(session)
        # A live feed takes whatever it finds at its start for old.
        is_request = wait and wait.reason is Reason.NEEDS_INPUT and not wait.copied
        if wait and is_request and (session.updated_at or 0.0) >= self._requests_since:
            wait = replace(wait, replayed=False)
        obstacles = Obstacles(
            obstacle(session, Action.CANCEL),
            obstacle(session, Action.COMPACT),
            obstacle(session, Action.SEND),
            Obstacle(no_reply) if no_reply else None,
        )
        return replace(session, wait=wait, obstacles=obstacles)


def _is_urgent(session: Session, sent: Session | None) -> bool:
    return session.tier is not Tier.SUBAGENT or session.wait != (sent and sent.wait)


def _tokens(session: Session) -> tuple[int | None, int]:
    return session.usage.tokens_1h, session.usage.tokens_at_least


def _only_tokens_changed(session: Session, sent: dict[str, Session]) -> bool:
    before = sent.get(session.session_id)
    return before is not None and with_tokens(before, *_tokens(session)) == session
