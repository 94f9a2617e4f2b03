"""A `user` line of a Claude Code transcript, as events. Most were not typed by a person."""

import re
from collections.abc import Iterator

from agent_island.core import events as ev
from agent_island.core.session import Origin
from agent_island.formats.claude.blocks import blocks, text_of
from agent_island.formats.claude.header import is_headless
from agent_island.formats.fields import Record, table, text
from agent_island.formats.prompts import tagged, typed_text

ORIGINS = {
    "human": Origin.PERSON,
    "sdk": Origin.PERSON,  # An editor or the desktop app, unless the entrypoint is headless
    "scheduled": Origin.SCHEDULE,
    "task_notification": Origin.CONTINUATION,
}
LOCAL_STARTS = (
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
)
NOTIFICATION = "<task-notification>"
TEAMMATE = "<teammate-message "
_IDLE_TEAMMATE = re.compile(TEAMMATE + r'teammate_id="([^"]{1,200})"[^<]{0,400}idle_notification')


def user_events(record: Record) -> Iterator[ev.Event]:
    parts = blocks(record)
    prompt = text_of(parts).lstrip()
    results = [part for part in parts if part.get("type") == "tool_result"]
    for call_id in filter(None, (text(result.get("tool_use_id")) for result in results)):
        yield ev.Returned(call_id)
    if prompt.startswith("[Request interrupted by user"):
        yield ev.Interrupted()
    elif results:
        yield from _launched(table(record.get("toolUseResult")))
        if record.get("toolEndsTurn") is True:
            yield ev.TurnEnded(text(record.get("uuid")))
    elif prompt.startswith("Stop hook feedback:"):
        yield ev.Output()
    elif record.get("queueTranscriptOnly") is True:
        yield from settled_tasks(prompt)  # A resume notes the tasks that died, and starts no turn
    elif parts and _starts_turn(record, prompt):
        yield from settled_tasks(prompt)
        yield from (ev.TaskSettled(name) for name in _IDLE_TEAMMATE.findall(prompt))
        origin = _origin(record, prompt)
        yield ev.TurnStarted(origin)
        titles = origin in (Origin.PERSON, Origin.HEADLESS) or record.get("isSidechain") is True
        yield ev.Prompted(_typed(prompt) if titles else None)


def settled_tasks(message: str) -> Iterator[ev.TaskSettled]:
    for notification in message.split(NOTIFICATION)[1:]:
        if task_id := tagged(notification, "task-id"):
            # A pause has no status. Neither it nor a kill wakes the session.
            status = tagged(notification, "status")
            yield ev.TaskSettled(task_id, cancelled=status in (None, "killed", "stopped"))


def _launched(result: Record) -> Iterator[ev.TaskLaunched]:
    task_id = text(result.get("taskId")) or text(result.get("agentId"))
    if result.get("status") == "async_launched" and task_id:
        yield ev.TaskLaunched(task_id)
    elif result.get("status") == "teammate_spawned" and (name := text(result.get("name"))):
        yield ev.TaskLaunched(name, teammate=True)


def _starts_turn(record: Record, prompt: str) -> bool:
    if prompt[:9].rstrip() == "/compact" or record.get("isCompactSummary") is True:
        return False
    local = record.get("isMeta") is True or prompt.startswith(LOCAL_STARTS)
    return bool(text(record.get("turnOrigin"))) or not local


def _origin(record: Record, prompt: str) -> Origin:
    if is_headless(text(record.get("entrypoint"))):
        return Origin.HEADLESS
    if stated := text(record.get("turnOrigin")):
        return ORIGINS.get(stated, Origin.OTHER)
    if prompt.startswith(NOTIFICATION) or _IDLE_TEAMMATE.search(prompt):
        return Origin.CONTINUATION
    relayed = record.get("isSidechain") is True or TEAMMATE in prompt[:200]
    return Origin.OTHER if relayed else Origin.PERSON


def _typed(prompt: str) -> str | None:
    if prompt.startswith("<command-") and (command := tagged(prompt, "command-name")):
        return typed_text(f"{command} {tagged(prompt, 'command-args') or ''}")
    return typed_text(prompt)
