"""Writing transcripts as the clients do, for the demo, the tests and the benchmarks."""

import json
import os
import re
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from agent_island.core.fields import Record
from agent_island.machine import liveness

Clock = Callable[[], float]


def stamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class TranscriptWriter:
    def __init__(self, session_id: str, path: Path, now: Clock) -> None:
        self.id, self.path, self.now = session_id, path, now
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, *records: Record | bytes) -> Self:
        lines = (
            one
            if isinstance(one, bytes)
            else json.dumps(one, separators=(",", ":")).encode() + b"\n"
            for one in records
        )
        with self.path.open("ab") as file:
            file.write(b"".join(lines))
        return self


class CodexThread(TranscriptWriter):
    _context = _total = 0

    def __init__(
        self, home: Path, cwd: str = "/home/user/project", now: Clock = time.time, **meta: Any
    ) -> None:
        """`meta` changes the `session_meta`, and None takes a field out."""
        session_id, began = meta.pop("id", None) or str(uuid.uuid4()), time.localtime(now())
        name = time.strftime(f"%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{session_id}.jsonl", began)
        super().__init__(session_id, home / "sessions" / name, now)
        self.home, self.cwd, self.turn_id = home, cwd, ""
        fields = {"id": session_id, "timestamp": stamp(now()), "cwd": cwd, "source": "cli"}
        fields |= {"originator": "codex-tui", "cli_version": "0.177.3", "thread_source": "user"}
        self.append(
            self.record("session_meta", {k: v for k, v in (fields | meta).items() if v is not None})
        )

    def record(self, kind: str, payload: Record) -> Record:
        return {"timestamp": stamp(self.now()), "type": kind, "payload": payload}

    def event(self, kind: str, /, **fields: Any) -> Record:
        return self.record("event_msg", {"type": kind, **fields})

    def item(self, kind: str, /, **fields: Any) -> Record:
        return self.event("item_completed", item={"type": kind, "id": str(uuid.uuid4()), **fields})

    def prompt(self, text: str = "Fix the build", trigger: str = "user") -> Self:
        self.turn_id = str(uuid.uuid4())
        return self.append(
            self.event(
                "task_started", turn_id=self.turn_id, turn_attribution={"turn_trigger": trigger}
            ),
            self.item("UserMessage", content=[{"type": "text", "text": text}]),
        )

    def call(self, name: str = "exec_command", **arguments: Any) -> str:
        call = {"type": "function_call", "name": name, "call_id": f"call_{uuid.uuid4().hex}"}
        self.append(self.record("response_item", call | {"arguments": json.dumps(arguments)}))
        return call["call_id"]

    def result(self, call_id: str, output: str = "ok") -> Self:
        payload = {"type": "function_call_output", "call_id": call_id, "output": output}
        return self.append(self.record("response_item", payload))

    def question(self, text: str = "Which database?") -> str:
        return self.call("request_user_input", questions=[{"question": text}])

    def usage(self, tokens: int, **rate_limits: Any) -> Self:
        """`tokens` is the context's size, of which only the growth is new."""
        cached, self._context, self._total = (
            min(self._context, tokens),
            tokens,
            self._total + tokens,
        )
        last = {"total_tokens": tokens, "input_tokens": tokens, "cached_input_tokens": cached}
        info = {"last_token_usage": last, "total_token_usage": {"total_tokens": self._total}}
        return self.append(self.event("token_count", info=info, rate_limits=rate_limits or None))

    def finish(self, text: str = "Done.") -> Self:
        return self.append(
            self.item("AgentMessage", content=[{"type": "Text", "text": text}]),
            self.event("task_complete", turn_id=self.turn_id, last_agent_message=text),
        )

    def fail(self, text: str = "The server failed.", cause: str = "internal_server_error") -> Self:
        error = {"message": text, "codex_error_info": cause}
        return self.append(self.event("task_complete", turn_id=self.turn_id, error=error))

    def interrupt(self) -> Self:
        return self.append(self.event("turn_aborted", reason="interrupted"))

    def compact(self, tokens: int) -> Self:
        return self.append(self.record("compacted", {"message": ""})).usage(tokens)

    def receive(self, text: str) -> Self:
        """A message from outside, which joins the turn if one is open."""
        return self.append(self.record("response_item", {"type": "agent_message", "content": text}))

    def title(self, text: str) -> Self:
        index = TranscriptWriter(self.id, self.home / "session_index.jsonl", self.now)
        index.append({"id": self.id, "thread_name": text})
        return self

    def spawn(self, **meta: Any) -> "CodexThread":
        source = {"subagent": {"thread_spawn": {"parent_thread_id": self.id}}}
        marks = {"source": source, "thread_source": "subagent", "parent_thread_id": self.id}
        child = CodexThread(self.home, self.cwd, self.now, **marks | meta)
        self.append(self.item("SubAgentActivity", kind="started", agent_thread_id=child.id))
        return child


class ClaudeSession(TranscriptWriter):
    new_tokens = 2_000  # Of each call's `tokens`. The rest is read from the cache
    output_tokens = 0  # Of each call

    def __init__(
        self, home: Path, cwd: str = "/home/user/project", now: Clock = time.time, **fields: Any
    ) -> None:
        """`fields` go on every line. The file appears with the first of them."""
        session_id = fields.get("sessionId") or str(uuid.uuid4())
        path = home / "projects" / re.sub(r"\W", "-", cwd) / f"{session_id}.jsonl"
        if agent_id := fields.get("agentId"):
            path = path.with_suffix("") / "subagents" / f"agent-{agent_id}.jsonl"
        super().__init__(agent_id or session_id, path, now)
        self.home, self.cwd, self.tokens = home, cwd, 12_000
        self.began, self.call_id = now(), ""  # For a subagent, the call that started it
        self.fields = {"sessionId": session_id, "entrypoint": "cli", "version": "2.1.358", **fields}

    def record(self, kind: str, /, **fields: Any) -> Record:
        self.began = min(self.began, self.now())
        own = {"type": kind, "uuid": str(uuid.uuid4()), "timestamp": stamp(self.now())}
        return {**own, "cwd": self.cwd, **self.fields, **fields}

    def user(self, content: object, **fields: Any) -> Record:
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block: Record, stop_reason: str | None, **fields: Any) -> Record:
        message = {"role": "assistant", "model": "claude-opus-5-6", "content": [block]}
        new = min(self.new_tokens, self.tokens)
        counts = {"input_tokens": new, "cache_read_input_tokens": self.tokens - new}
        if self.output_tokens:
            counts["output_tokens"] = self.output_tokens
        usage = {"id": f"msg_{uuid.uuid4().hex}", "stop_reason": stop_reason, "usage": counts}
        return self.record("assistant", message=message | usage, **fields)

    def prompt(self, text: str = "Fix the build", origin: str | None = None) -> Self:
        origin = origin or ("human" if self.fields["entrypoint"] == "cli" else "sdk")
        stated = {} if "agentId" in self.fields else {"turnOrigin": origin}
        return self.append(self.user(text, **stated))

    def call(self, name: str = "Bash", **arguments: Any) -> str:
        call_id = f"toolu_{uuid.uuid4().hex}"
        block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        self.append(self.assistant(block, "tool_use"))
        return call_id

    def result(self, call_id: str, output: str = "ok", **outcome: Any) -> Self:
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        return self.append(self.user([block], toolUseResult=outcome))

    def question(self, text: str = "Which database?") -> str:
        return self.call("AskUserQuestion", questions=[{"question": text}])

    def reply(self, text: str = "Done.") -> Self:
        return self.append(self.assistant({"type": "text", "text": text}, "end_turn"))

    def finish(self, text: str = "Done.", **marker: Any) -> Self:
        self.reply(text)
        if self.fields["entrypoint"] == "cli" and "agentId" not in self.fields:
            self.append(self.record("system", subtype="turn_duration", **marker))
        return self

    def fail(self, text: str = "API Error: 500", **fields: Any) -> Self:
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": text}]}
        return self.append(
            self.record("assistant", message=message, isApiErrorMessage=True, **fields)
        )

    def interrupt(self) -> Self:
        return self.append(self.user([{"type": "text", "text": "[Request interrupted by user]"}]))

    def compact(self, tokens: int) -> Self:
        self.tokens = tokens
        return self.append(self.record("system", subtype="compact_boundary", entrypoint="cli"))

    def receive(self, text: str) -> Self:
        """A message from outside, which joins the turn if one is open."""
        message = {"type": "queued_command", "prompt": text, "origin": {"kind": "peer"}}
        return self.append(self.record("attachment", attachment=message))

    def title(self, text: str) -> Self:
        return self.append({"type": "ai-title", "aiTitle": text, "sessionId": self.id})

    def spawn(self, description: str = "Look into it", **meta: Any) -> "ClaudeSession":
        """The call stays open, as it does while a subagent runs, until `collect` or `detach`."""
        call_id = self.call("Agent", description=description)
        fields = {**self.fields, "isSidechain": True, "agentId": f"a{uuid.uuid4().hex[:16]}"}
        child = ClaudeSession(self.home, self.cwd, self.now, **fields)
        meta = {"description": description, "toolUseId": call_id, **meta}
        child.path.with_suffix(".meta.json").write_text(json.dumps(meta))
        child.call_id = call_id
        return child

    def collect(self, child: "ClaudeSession") -> Self:
        return self.result(child.call_id, status="completed", agentId=child.id)

    def detach(self, child: "ClaudeSession") -> Self:
        """Leave it to run in the background."""
        return self.result(child.call_id, status="async_launched", agentId=child.id)

    def status(
        self, status: str, waiting_for: str | None = None, pid: int = 0, **more: Any
    ) -> Self:
        """Write the status file of a live process: this one, unless another is given."""
        pid = pid or os.getpid()
        record = {"pid": pid, "sessionId": self.id, "cwd": self.cwd, "status": status}
        record |= {"waitingFor": waiting_for, "entrypoint": self.fields["entrypoint"]}
        record["statusUpdatedAt"] = int(self.now() * 1_000)
        # Where no `procStart` vouches for it, a process that is younger than this is another one.
        if sys.platform == "linux" or (liveness.start_time(pid) or 0.0) <= self.began:
            record["startedAt"] = int(self.began * 1_000)
        if sys.platform == "linux":
            record["procStart"] = (
                Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]
            )
        self.status_path.parent.mkdir(exist_ok=True)
        self.status_path.write_text(json.dumps(record | more))
        return self

    @property
    def status_path(self) -> Path:
        return self.home / "sessions" / f"{self.id}.json"
