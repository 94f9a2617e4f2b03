"""Acting on a Claude Code session: keys in its tmux pane, and messages through its inbox."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from glob import escape
from pathlib import Path

from agent_island.clients.claude import inbox, reader
from agent_island.clients.claude.arrivals import arrival
from agent_island.clients.claude.details import by_hand, details_of
from agent_island.clients.claude.statuses import Statuses
from agent_island.core.actions import ByHand, LookAgain, TurnEndedError
from agent_island.core.errors import IslandError
from agent_island.core.messages import DELIVERED, Arrival, Delivery, Receipt, not_sent, unconfirmed
from agent_island.core.session import Session
from agent_island.core.verdict import TRANSCRIPT_LAG_S, Activity
from agent_island.desktop import jump
from agent_island.loop.jobs import NoAnswerError
from agent_island.loop.off_loop import off_loop
from agent_island.transcripts.control import JsonlControl, confirm_stop
from agent_island.transcripts.tail import TailFormat, TranscriptTail

ESCAPE, STOP_AGENTS = "Escape", ("C-x", "C-k") * 2
KEY_LIMIT_S = 15.0
WAKE_LIMIT_S, LOOK_EVERY_S = 3.0, 0.05
POST_LIMIT_S = 15.0
SHOW_LIMIT_S = 8.0
DEQUEUE_LIMIT_S = 1.0


def _transcript(session: Session) -> str | None:
    """The file is made with the first prompt, which may be our message."""
    if session.path or not session.home:
        return session.path
    found = Path(session.home).glob(f"projects/*/{escape(session.session_id)}.jsonl")
    return next(map(str, found), None)


class ClaudeControl(JsonlControl):
    form = TailFormat(reader, arrival, _transcript)

    async def cancel(self, session: Session, again: LookAgain) -> None:
        """Press the keys that stop its turn and its subagents. No key stops a workflow."""
        now: Session | None = session
        if session.has_open_turn and not session.kin_at_work:
            await self._escape(session)
            now = await again()
        if now and now.kin_at_work > now.workflow_agents_at_work:
            now = await self._stop_agents(now, again)
        if now and now.has_open_turn and now.workflow_agents_at_work:
            await self._escape(now)
        if now and now.workflow_agents_at_work:
            plugin = "only the plugin that `agent-island setup --answers` adds can stop a workflow"
            raise IslandError(f"{plugin}; {by_hand(replace(now, only_kin_work=True))}")

    async def _escape(self, session: Session) -> None:
        tail = await self._tail(session)
        await off_loop("its terminal", partial(_press, session, ESCAPE), KEY_LIMIT_S)
        await confirm_stop(tail, partial(_is_at_rest, session))

    async def _stop_agents(self, session: Session, again: LookAgain) -> Session | None:
        """Stop its subagents. Their end starts a new turn in the session, so stop that too."""
        await off_loop("its terminal", partial(_press, session, *STOP_AGENTS), KEY_LIMIT_S)
        if session.has_open_turn:
            with suppress(TurnEndedError):
                await self._escape(session)
        deadline = time.monotonic() + WAKE_LIMIT_S
        while (now := await again()) and time.monotonic() < deadline:
            if now.has_open_turn and now.turn_started_at != session.turn_started_at:
                with suppress(TurnEndedError):
                    await self._escape(now)
                break
            await asyncio.sleep(LOOK_EVERY_S)
        return now and replace(now, only_kin_work=True)

    async def compact(self, session: Session) -> ByHand | None:
        return ByHand("/compact")

    async def deliver(self, session: Session, text: str, sender: str) -> Receipt:
        tail = await self._tail(session)
        post = partial(
            inbox.post, details_of(session).inbox or "", session.session_id, sender, text
        )
        try:
            await off_loop("its inbox", post, POST_LIMIT_S)
            return await _receipt(session, text, tail)
        except NoAnswerError as error:
            return unconfirmed(error)
        except OSError as error:
            return not_sent(f"its inbox cannot be reached ({error.strerror or error}); open it")


async def _receipt(session: Session, text: str, tail: TranscriptTail) -> Receipt:
    match await tail.next_arrival(text, SHOW_LIMIT_S, *Arrival):
        case Arrival.SHOWN:
            return DELIVERED
        case Arrival.ENQUEUED:
            limit_s = DEQUEUE_LIMIT_S if session.is_mid_turn else SHOW_LIMIT_S
            if await tail.next_arrival(text, limit_s, Arrival.SHOWN):
                return DELIVERED
            return Receipt(Delivery.QUEUED, "Claude Code has it, and will read it at its next step")
        case Arrival.HELD:
            return Receipt(Delivery.QUEUED, "Claude Code holds it until you approve it there")
        case Arrival.REPEATED:
            return not_sent("Claude Code drops a sender's repeated message for 30 s; send it later")
    return unconfirmed("Claude Code may be set to refuse messages, or have dropped a repeat")


def _press(session: Session, *keys: str) -> None:
    # Our snapshot may be old, and Esc would refuse a prompt or close a menu that has opened since.
    activity = _activity(session)
    if activity is Activity.IDLE:
        raise TurnEndedError
    if activity is not Activity.BUSY:
        raise IslandError("it shows a prompt or a menu, or has quit; open it and look")
    pressed = jump.press_keys(session, *keys)
    if not pressed.done:
        raise IslandError(pressed.message)


def _is_at_rest(session: Session) -> bool:
    """Esc before the reply's first byte writes nothing, and only the status file changes."""
    if _activity(session) is not Activity.IDLE:
        return False
    time.sleep(TRANSCRIPT_LAG_S)  # A turn that ended by itself has yet to say so
    return True


def _activity(session: Session) -> Activity | None:
    statuses = Statuses(str(Path(session.home or "", "sessions")))
    statuses.refresh(now=0.0)
    running = statuses.by_session.get(session.session_id)
    status = running.file.status if running and running.live else None
    return status.activity if status else None
