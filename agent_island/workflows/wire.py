"""Runs and their updates as the JSON that `docs/json.md` describes."""

from dataclasses import asdict, fields
from datetime import UTC, datetime
from typing import Any

from agent_island.core.wire import Json
from agent_island.workflows.run import Run, RunState, WorkflowAgent
from agent_island.workflows.updates import Changes, Update


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


_AGENT_KEYS = {field.name: _camel(field.name) for field in fields(WorkflowAgent)}
_USAGE_KEYS = {name: _camel(name) for name in ("tokens", "tool_uses", "elapsed_ms")}


def board(run: Run) -> Json:
    return {
        "taskId": run.task_id,
        "runId": run.run_id,
        "name": run.name,
        **_outcome(run),
        "phases": _phases(run),
        "workflowAgents": _all_agents(run),
        "agents": asdict(run.counts),
    }


def moved(run: Run, update: Update) -> Json:
    """The event for an update that has led to this run."""
    event = _event(run)
    if "phases" in update.changes:
        event["phases"] = _phases(run)
    if update.agents:
        event["workflowAgents"] = [
            _agent({"index": index, **changes}) for index, changes in update.agents.items()
        ]
    usage = {key: getattr(run, name) for name, key in _USAGE_KEYS.items() if name in update.changes}
    return event | usage


def ended(run: Run) -> list[Json]:
    """The last two events of a run. They say everything, so a late reader needs no others."""
    usage = {key: getattr(run, name) for name, key in _USAGE_KEYS.items()}
    whole = {"phases": _phases(run), "workflowAgents": _all_agents(run), "workflowAgentsFull": True}
    return [
        _event(run) | whole | usage,
        {"event": "workflow_ended", "taskId": run.task_id, **_outcome(run)},
    ]


def _event(run: Run) -> Json:
    counts = asdict(run.counts)
    return {"event": "workflow", "taskId": run.task_id, "runId": run.run_id, "agents": counts}


def _outcome(run: Run) -> Json:
    ending = run.ending
    outcome = {"state": run.state, "reason": ending and ending.reason}
    return outcome | {"error": ending.error} if ending and run.state is RunState.FAILED else outcome


def _phases(run: Run) -> list[Json]:
    return [asdict(phase) for phase in run.phases]


def _all_agents(run: Run) -> list[Json]:
    return [
        _agent({name: value for name in _AGENT_KEYS if (value := getattr(agent, name)) is not None})
        for agent in run.agents
    ]


def _agent(values: Changes) -> Json:
    return {_AGENT_KEYS[name]: _value(name, value) for name, value in values.items()}


def _value(name: str, value: Any) -> Any:
    if value is None or not name.endswith("_at"):
        return value
    # Many agents start within one second, so these times keep their milliseconds.
    stamp = datetime.fromtimestamp(value, UTC).isoformat(timespec="milliseconds")
    return stamp.replace("+00:00", "Z")
