"""What this instance tells a machine that follows it: its sessions, as they change."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NoReturn

from agent_island.core.durations import DAY_S
from agent_island.core.roster import listed, warned_runs
from agent_island.core.session import Session, Tier
from agent_island.engine.engine import Engine
from agent_island.ipc.rpc import Notify
from agent_island.link.profile import Profile, profile_fields
from agent_island.link.rows import (
    MAX_SHARED_SESSIONS,
    Registration,
    Shared,
    encode,
    link_keys,
)
from agent_island.machine.name import own_name
from agent_island.version import __version__

PAUSE_S = 0.05  # After each update, so that a flood of changes is sent in batches
LAPSE_S = 5.0  # An agent's presence lapses, and a hold changes its reason, with no event

Agents = Callable[[], Mapping[str, Registration]]  # By the id of the session
Observe = Callable[[Callable[[object], object]], Callable[[], None]]


class Feed:
    def __init__(self, engine: Engine, agents: Agents, observe_agents: Observe) -> None:
        self._engine, self._agents, self._observe_agents = engine, agents, observe_agents

    def profile(self) -> Profile:
        return Profile(own_name(), __version__, len(self._agents()))

    async def follow(self, notify: Notify) -> NoReturn:
        """The first update holds every session, and each later one what has changed."""
        woken = asyncio.Event()
        sent: dict[str, Shared] = {}
        said = None
        with ExitStack() as stack:
            for observe in (
                self._engine.on_snapshot,
                self._engine.on_acknowledged,
                self._observe_agents,
            ):
                stack.callback(observe(lambda _: woken.set()))
            while True:
                woken.clear()
                shared, profile = self._shared(), self.profile()
                if shared != sent or profile != said:
                    notify(
                        {
                            "profile": profile_fields(profile),
                            "now": self._engine.clock.wall(),
                            "sessions": [encode(s) for k, s in shared.items() if s != sent.get(k)],
                            "gone": [key for key in sent if key not in shared],
                        }
                    )
                sent, said = shared, profile
                await asyncio.sleep(PAUSE_S)
                with suppress(TimeoutError):
                    async with asyncio.timeout(LAPSE_S):
                        await woken.wait()

    def acknowledge(self, session_id: str, keys: frozenset[str]) -> None:
        """Only the wait with one of these keys, since a newer one may have begun meanwhile."""
        session = self._engine.snapshot.sessions.get(session_id)
        if session and _is_ours(session) and session.wait and keys & link_keys(session.wait):
            self._engine.acknowledge(session_id)

    def _shared(self) -> dict[str, Shared]:
        engine = self._engine
        ours = filter(_is_ours, engine.snapshot.sessions.values())
        # With no wait, since an older peer would take it for a person's session, and ring.
        runs = [
            replace(run, wait=None)
            for run in warned_runs(engine.snapshot.sessions.values())
            if not run.machine
        ]
        recent = listed(ours, engine.clock.wall() - DAY_S, all_tiers=False)
        shown = [*runs[: MAX_SHARED_SESSIONS // 2], *recent][:MAX_SHARED_SESSIONS]
        agents = self._agents()
        # A wait that somebody here is seeing to must not ring over there.
        return {
            session.session_id: Shared(
                replace(session, wait=None) if engine.is_attended(session.session_id) else session,
                engine.is_acknowledged(session.session_id),
                agents.get(session.session_id),
            )
            for session in shown
        }


def _is_ours(session: Session) -> bool:
    """Another machine's sessions are never passed on."""
    return session.machine is None and session.tier is Tier.INTERACTIVE
