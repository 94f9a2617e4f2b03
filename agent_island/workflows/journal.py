"""A run before its final file exists: the journal, and each agent's own transcript.

The journal has no times and no indexes, and is silent about queued agents. A resumed run
appends to it with no mark in between, and starts again only what has no result yet.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from agent_island.clients.claude.assistant_records import assistant_events
from agent_island.clients.claude.blocks import blocks, text_of
from agent_island.core import events as ev
from agent_island.core.fields import Record, moment, text
from agent_island.core.previews import preview
from agent_island.core.records import parse
from agent_island.workflows.records import RunLaunch
from agent_island.workflows.run import MAX_AGENTS, AgentState, Run, WorkflowAgent
from agent_island.workflows.snapshot import numbered, shown

MAX_CALLS_PER_AGENT = 100_000

# Claude puts a heading on each of an agent's first prompts. One of them is its task.
_FRAME = "[Workflow harness"
_TASK_FRAME = "computed task]"
_PLAIN_KIND = "workflow-subagent"  # The default, which is not worth showing


@dataclass(frozen=True, slots=True)
class Attempt:
    """One start of an agent, as the journal records it."""

    agent_id: str
    key: str  # The same for every attempt at one `agent()` call
    label: str | None = None
    phase: str | None = None
    after_failure: bool = False  # A resume may run it again, under another key
    state: AgentState = AgentState.RUNNING
    result: str | None = None


@dataclass(slots=True)
class Journal:
    attempts: dict[str, Attempt] = field(default_factory=dict)  # By agent id, oldest first
    has_failure: bool = False

    def note(self, line: bytes) -> None:
        record = parse(line) or {}
        kind, key = record.get("type"), text(record.get("key"))
        agent_id = shown(record.get("agentId"))
        if not agent_id or kind not in ("started", "result", "failed"):
            return
        attempt = self.attempts.get(agent_id)
        if attempt is None:
            if len(self.attempts) >= MAX_AGENTS:
                return
            label, phase = shown(record.get("label")), shown(record.get("phase"))
            attempt = Attempt(agent_id, key or agent_id, label, phase, self.has_failure)
        if kind == "result":
            attempt = replace(attempt, state=AgentState.COMPLETED, result=_result(record))
        elif kind == "failed":
            attempt = replace(attempt, state=AgentState.FAILED)
            self.has_failure = True
        self.attempts[agent_id] = attempt


def _result(record: Record) -> str | None:
    result = record.get("result")
    if result is None or isinstance(result, str):
        return preview(result)
    return preview(json.dumps(result, ensure_ascii=False))


@dataclass(slots=True)
class AgentWork:
    """What an agent's transcript and its meta file have told so far."""

    kind: str | None = None
    model: str | None = None
    prompt: str | None = None
    started_at: float | None = None
    active_at: float | None = None
    tokens: int | None = None
    calls: set[str] = field(default_factory=set)
    action: str | None = None
    error: str | None = None
    # The agent that was last made of this, and what else went into it.
    made: tuple[object, WorkflowAgent] | None = None

    def note_meta(self, meta: Record) -> None:
        self.made = None
        kind = shown(meta.get("agentType"))
        self.kind = None if kind == _PLAIN_KIND else kind
        self.model = self.model or shown(meta.get("model"))

    def note(self, line: bytes) -> None:
        if b'"assistant"' not in line and (self.started_at or b'"user"' not in line):
            return
        record, self.made = parse(line) or {}, None
        at = moment(record.get("timestamp"))
        if record.get("type") == "assistant":
            self.active_at = at or self.active_at
            self._note_reply(record)
        elif record.get("type") == "user" and not self.started_at:
            self._note_prompt(text_of(blocks(record)), at)

    def _note_prompt(self, words: str, at: float | None) -> None:
        if words.startswith(_FRAME):
            frame, _, words = words.partition("\n ")
            # The person's own request comes first, with the time at which they made it.
            if _TASK_FRAME not in frame:
                return
        self.prompt, self.started_at, self.active_at = preview(words), at, at

    def _note_reply(self, record: Record) -> None:
        for event in assistant_events(record):
            match event:
                case ev.TurnFailed():
                    self.error = preview(event.text)
                case ev.Measured():
                    self.tokens, self.model = event.tokens, preview(event.model) or self.model
                    self.error = None
                case ev.Called() if len(self.calls) < MAX_CALLS_PER_AGENT:
                    self.calls.add(event.call_id)
                    self.action = preview(event.text)


def journal_run(
    launch: RunLaunch,
    planned: Sequence[str],
    earlier: Sequence[Attempt],
    own: Sequence[Attempt],
    work_of: Callable[[Attempt], AgentWork],
) -> Run:
    """One task, with its agents in the order in which each call first started.

    `own` are the task's attempts, and `earlier` those of the tasks that it resumes.
    """
    tries = Counter(attempt.key for attempt in own)
    latest = {attempt.key: attempt for attempt in (*_cache_hits(earlier, own), *own)}
    titles = dict.fromkeys([*planned, *(each.phase for each in latest.values() if each.phase)])
    phases = numbered(list(titles))
    places: dict[str | None, int] = {phase.title: phase.index for phase in phases}
    agents = []
    for index, (key, attempt) in enumerate(latest.items(), 1):
        work = work_of(attempt) if tries[key] else AgentWork()  # A cache hit has done none
        facts = index, places.get(attempt.phase), attempt, tries[key]
        if not work.made or work.made[0] != facts:
            work.made = facts, _agent(*facts, work)
        agents.append(work.made[1])
    started_at = launch.at or min(filter(None, (a.started_at for a in agents)), default=None)
    active_at = max(filter(None, (a.last_progress_at for a in agents)), default=None)
    return Run(
        launch.task_id or None,
        launch.run_id,
        launch.name,
        phases=phases,
        agents=tuple(agents),
        tokens=_total(agent.tokens for agent in agents),
        tool_uses=_total(agent.tool_uses for agent in agents),
        elapsed_ms=_between_ms(started_at, active_at),
        started_at=started_at,
    )


def _cache_hits(earlier: Sequence[Attempt], own: Sequence[Attempt]) -> list[Attempt]:
    """The results that a resumed task reuses: each earlier one, until its agent runs again."""
    again = {(attempt.label, attempt.phase) for attempt in own}
    return [
        attempt
        for attempt in earlier
        if attempt.state is AgentState.COMPLETED
        and not (attempt.after_failure and (attempt.label, attempt.phase) in again)
    ]


def _agent(
    index: int, phase_index: int | None, attempt: Attempt, tries: int, work: AgentWork
) -> WorkflowAgent:
    ended_at = None if attempt.state is AgentState.RUNNING else work.active_at
    return WorkflowAgent(
        index,
        state=attempt.state,
        label=attempt.label,
        phase=attempt.phase,
        phase_index=phase_index,
        agent_id=attempt.agent_id,
        kind=work.kind,
        model=work.model,
        tokens=work.tokens,
        tool_uses=len(work.calls) if work.started_at else None,
        elapsed_ms=_between_ms(work.started_at, ended_at),
        started_at=work.started_at,
        last_progress_at=work.active_at,
        attempt=tries or None,
        cached=None if tries else True,
        action=work.action,
        prompt=work.prompt,
        result=attempt.result,
        error=work.error if attempt.state is AgentState.FAILED else None,
    )


def _between_ms(start: float | None, stop: float | None) -> int | None:
    return max(round((stop - start) * 1000), 0) if start and stop else None


def _total(numbers: Iterable[int | None]) -> int | None:
    known = [number for number in numbers if number is not None]
    return sum(known) if known else None
