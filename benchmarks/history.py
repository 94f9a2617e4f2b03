"""A seeded history of Codex and Claude Code, at the sizes that heavy users report.

S1 has 2,000 files and about 500 MB. Thirty were active in the last day, and one of those has
100 MB and began three weeks ago. S10 has ten times the old files and about 1.2 GB: the added ones
are short sessions, mostly the clients' own set-up text. Both have small homes of the other
three clients beside them.
"""

import json
import os
import random
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from agent_island.demo.writers import ClaudeSession, CodexThread, TranscriptWriter
from benchmarks.other_homes import ACTORS, RECENT_EACH, write_other_homes

DAY_S = 86_400
RECENT_FILES, OLD_FILES = 30, 1_970
LISTED_SESSIONS = 18 + len(ACTORS) * RECENT_EACH  # The recent ones that are interactive
LARGEST_BYTES = 100 * 10**6
INSTRUCTIONS_CHARS, SETUP_CHARS = 26_000, 60_000  # In a session of any length
PRICED_MODEL = "claude-sonnet-4-5-20250929"  # ccusage knows it offline, as it does users' models
WORDS = 'build test cache value\n"name" returns reads\tnaïve module error line file list'
PROSE = " ".join(random.Random(0).choices(WORDS.split(" "), k=200_000))


def history(scratch: Path, scale: int = 1, *, other_homes: bool = True) -> Path:
    """The home folder of S1 or S10, written on first use."""
    home = scratch / f"s{scale}{'' if other_homes else '-alone'}"
    if not home.exists():
        chance, now, parents = random.Random(1), time.time(), {}
        for number in range(RECENT_FILES + OLD_FILES * scale):
            recent = number < RECENT_FILES
            median = 400_000 if recent else 60_000 if number < RECENT_FILES + OLD_FILES else 2_000
            size = int(median * chance.lognormvariate(0, 1.4)) if number else LARGEST_BYTES
            age_s = 30 + 90 * number**2 if recent else chance.uniform(2 * DAY_S, 180 * DAY_S)
            span_s = 300 + min(size / 100, DAY_S) if number else 21 * DAY_S
            _Writer(chance, now - age_s - span_s, span_s, size).write(home, number, parents)
        if other_homes:
            write_other_homes(home)
    return home


class _Writer:
    def __init__(self, chance: random.Random, start: float, span_s: float, size: int) -> None:
        self._chance, self._start, self._span_s, self._size = chance, start, span_s, size
        self._written = self._total_tokens = 0
        self._has_setup_text = start + span_s > time.time() - 45 * DAY_S  # Newer releases write it

    def write(self, home: Path, number: int, parents: dict[int, str]) -> None:
        """The clients take turns. Of each five sessions, one is a subagent and one automation."""
        client, kind, own_id = number % 2, number // 2 % 5, self._id()
        cwd = f"/home/user/project-{number // 10 % 40}"
        parent = parents[client] if kind == 3 else None
        parents[client] = own_id
        if client:
            fields = {
                "sessionId": parent or own_id,
                "entrypoint": "sdk-cli" if kind == 4 else "cli",
            }
            fields |= {"isSidechain": True, "agentId": own_id[:8]} if parent else {}
            session = ClaudeSession(home / ".claude", cwd, self._now, **fields)
            self._fill(session, lambda: self._claude_turn(session))
        else:
            meta = {"source": "exec" if kind == 4 else "cli", "parent_thread_id": parent}
            meta |= {"id": own_id, "instructions": PROSE[:INSTRUCTIONS_CHARS]}
            thread = CodexThread(home / ".codex", cwd, self._now, **meta)
            self._fill(thread, lambda: self._codex_turn(thread))

    def _fill(self, transcript: TranscriptWriter, turn) -> None:
        with transcript.path.open("ab") as file:
            while self._written <= self._size:
                for record in turn():
                    self._written += file.write(
                        json.dumps(record, separators=(",", ":")).encode() + b"\n"
                    )
        os.utime(transcript.path, (self._now(), self._now()))

    def _now(self) -> float:
        return self._start + self._span_s * min(self._written / (self._size + 1), 1)

    def _id(self) -> str:
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))

    def _prose(self, median: int, spread: float = 0.5) -> str:
        length = min(int(median * self._chance.lognormvariate(0, spread)), self._size + 50, 700_000)
        start = self._chance.randrange(len(PROSE) - length)
        return PROSE[start : start + length] or "ok"

    def _steps(self) -> range:
        return range(self._chance.randint(1, min(12, 1 + self._size // 20_000)))

    def _tokens(self) -> int:
        tokens = self._chance.randrange(12_000, 180_000)
        self._total_tokens += tokens
        return tokens

    def _codex_turn(self, thread: CodexThread) -> Iterator[dict]:
        def usage(tokens: int) -> dict:
            return {"input_tokens": tokens - 99, "output_tokens": 99, "total_tokens": tokens}

        turn_id, reply = self._id(), self._prose(600)
        yield thread.event("task_started", turn_id=turn_id)
        if self._has_setup_text and not self._total_tokens:
            setup = {
                "type": "message",
                "role": "developer",
                "content": [{"text": PROSE[:SETUP_CHARS]}],
            }
            yield thread.record("response_item", setup)
        yield thread.record("turn_context", {"turn_id": turn_id, "model": "gpt-5.2-codex"})
        yield thread.item("UserMessage", content=[{"type": "text", "text": self._prose(150)}])
        for _ in self._steps():
            call_id, arguments = self._id(), json.dumps({"cmd": self._prose(80)})
            for item in (
                {"type": "reasoning", "encrypted_content": self._chance.randbytes(500).hex()},
                {"type": "function_call", "name": "exec_command", "arguments": arguments},
                {"type": "function_call_output", "output": self._prose(1_200, 1.5)},
            ):
                yield thread.record("response_item", item | {"call_id": call_id})
            info = {"last_token_usage": usage(self._tokens())}
            yield thread.event(
                "token_count", info=info | {"total_token_usage": usage(self._total_tokens)}
            )
        yield thread.item("AgentMessage", content=[{"type": "Text", "text": reply}])
        yield thread.event("task_complete", turn_id=turn_id, last_agent_message=reply)

    def _claude_turn(self, session: ClaudeSession) -> Iterator[dict]:
        def said(block: dict, stop_reason: str) -> dict:
            record = session.assistant(block, stop_reason, requestId=self._id())
            usage = {
                "input_tokens": 9,
                "cache_read_input_tokens": self._tokens(),
                "output_tokens": 99,
            }
            record["message"] |= {"id": self._id(), "model": PRICED_MODEL, "usage": usage}
            return record

        yield session.user(self._prose(150))
        if self._has_setup_text and not self._total_tokens:
            yield session.record(
                "attachment", attachment={"type": "skills", "text": PROSE[:SETUP_CHARS]}
            )
        for _ in self._steps():
            call_id, output = self._id(), self._prose(1_200, 1.5)
            call = {
                "type": "tool_use",
                "id": call_id,
                "name": "Bash",
                "input": {"command": self._prose(80)},
            }
            yield said(call, "tool_use")
            result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
            yield session.user([result], toolUseResult={"stdout": output})
        yield said({"type": "text", "text": self._prose(600)}, "end_turn")
        yield session.record("system", subtype="turn_duration")
