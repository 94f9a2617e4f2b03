"""Following one OpenCode session. Its rows change in place, so the latest are read each time."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from agent_island.clients.opencode import reader
from agent_island.clients.opencode.database import Database, Message, Part, Row
from agent_island.core import events as ev
from agent_island.core.digest import Digest, fold
from agent_island.core.fields import Record, epoch, table
from agent_island.core.session import Origin, Tier
from agent_island.core.spending import RATE_WINDOW_S, Spending

RECENT_MESSAGES = 20  # Of those before them, only the tokens and the prompts are read
MAX_MESSAGES = 4_000  # For one look
RUN_MARK = '{"permission":"question","pattern":"*","action":"deny"}'
UNTITLED = "New session - ", "Child session - "

OriginOf = Callable[[Digest, float, str], Origin]  # From the time and the words of a prompt


class _Read(NamedTuple):
    message: Message
    parts: Sequence[Part]


class Chat:
    def __init__(self, path: str, row: Row, origin_of: OriginOf) -> None:
        self.path, self.row, self._origin_of = path, row, origin_of
        self._settled = Digest(_header(row))  # Of all before the model's latest message
        self._latest: list[_Read] = []  # That message, and the prompts after it
        self._spawns: tuple[tuple[str, float], ...] = ()

    @property
    def title(self) -> str | None:
        return None if (self.row.title or "").startswith(UNTITLED) else self.row.title

    @property
    def open_calls(self) -> list[Record]:
        """The tool parts of its latest message, while that is open."""
        if not (self._latest and reader.is_open(self._latest[0].message.data)):
            return []
        return [part.data for part in self._latest[0].parts if part.data.get("type") == "tool"]

    def read(self, database: Database, now: float) -> None:
        session_id = self.row.session_id
        start = self._latest[0].message.key if self._latest else None
        messages = database.messages_from(session_id, start, MAX_MESSAGES) if start else []
        # At first, after an undo has deleted it, or after a flood.
        if len(messages) in (0, MAX_MESSAGES) or messages[0].key != start:
            messages = self._first_messages(database, now)
        answers = [place for place, one in enumerate(messages) if one.data.get("role") != "user"]
        last, reads = answers[-1] if answers else 0, []
        for place, message in enumerate(messages):
            needs_parts = (
                message.data.get("role") == "user" or place >= len(messages) - RECENT_MESSAGES
            )
            read = _Read(message, database.parts(message) if needs_parts else ())
            if place < last:
                self._settled = self._with(self._settled, read, (), 0)
            else:
                reads.append(read)
        self._latest = reads
        self._spawns = tuple(database.children(session_id, now - RATE_WINDOW_S))

    def digest(self, asking: Container[str] = (), pending_tasks: int = 0) -> Digest:
        digest = self._settled._replace(spawns=self._spawns, moved_to=self.row.folder)
        if not self._latest:
            return digest
        first, *prompts = self._latest
        digest = self._with(digest, first, asking, pending_tasks)
        for prompt in prompts:
            # A prompt is stored as it is queued. It runs only if the turn before it ends well.
            is_queued = prompt.message.at < (_completed_at(first.message) or float("inf"))
            is_behind = is_queued and first.message.data.get("role") != "user"
            if not is_behind or (digest.turn.ending and not digest.turn.failure):
                digest = self._with(digest, prompt, (), 0)
        return digest

    def _first_messages(self, database: Database, now: float) -> list[Message]:
        """The messages that a first look reads: the last hour's, and the first prompt."""
        session_id, hour_ago = self.row.session_id, now - RATE_WINDOW_S
        found = database.messages_before(session_id, None, RECENT_MESSAGES)
        while found and found[-1].at > hour_ago and len(found) < MAX_MESSAGES:
            if not (more := database.messages_before(session_id, found[-1].key, RECENT_MESSAGES)):
                break
            found += more
        unknown_before = found[-1].at if len(found) >= MAX_MESSAGES else None
        self._settled = Digest(_header(self.row), spending=Spending(unknown_before=unknown_before))
        first = database.messages_from(session_id, (0, ""), 1) if found else []
        return [*(one for one in first if one.key != found[-1].key), *reversed(found)]

    def _with(
        self, digest: Digest, read: _Read, asking: Container[str], pending_tasks: int
    ) -> Digest:
        message, parts = read.message, [part.data for part in read.parts]
        if message.data.get("role") == "user":
            origin = self._origin_of(digest, message.at, reader.words_in(parts))
            label, at, events = "a prompt", message.at, reader.prompt_events(parts, origin)
        else:
            label, key = "the model's latest message", message.key[1]
            at = _completed_at(message) or max(
                [message.at, *(one.updated_at for one in read.parts)]
            )
            events = reader.answer_events(key, message.data, parts, asking, pending_tasks)
        # A fork's copies are older than the fork itself.
        is_copy = message.at < (self.row.created_at or 0.0)
        events = tuple(one for one in events if not (is_copy and isinstance(one, ev.Spent)))
        digest = digest._replace(turn=digest.turn._replace(calls=()))  # A kill leaves them open
        return fold(digest, ev.Reading(label, at, events, copied=is_copy))


def _completed_at(message: Message) -> float | None:
    return epoch(table(message.data.get("time")).get("completed"), 1_000)


def _header(row: Row) -> ev.Header:
    if row.parent_id:
        tier, evidence = Tier.SUBAGENT, "it has a parent session"
    elif RUN_MARK in (row.permission or ""):
        tier, evidence = Tier.AUTOMATION, "the permissions that `opencode run` sets"
    else:
        tier, evidence = Tier.INTERACTIVE, "it has no mark of `opencode run`"
    place = row.created_at, row.folder, row.parent_id
    return ev.Header(row.session_id, tier, evidence, *place, version=row.version)
