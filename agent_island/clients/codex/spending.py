"""The tokens that a record of a Codex rollout accounts for."""

import re

from agent_island.clients.codex.header import is_inherited
from agent_island.core import events as ev
from agent_island.core.fields import Record, moment, table, text, whole
from agent_island.core.session import Origin

HEAD_BYTES = 200  # Codex writes a record's types before all that can be long
_TELLING = re.compile(
    rb'"(?:token_count|token_usage_record|turn_context|task_started|turn_started'
    rb'|thread_settings_applied)"'
)


def may_tell(line: bytes) -> bool:
    stop = HEAD_BYTES if line.startswith(b'{"timestamp"') else len(line)
    return _TELLING.search(line, 0, stop) is not None


def read(record: Record, header: ev.Header) -> ev.Reading | None:
    """A quicker reading of only what the totals of `usage` need."""
    payload, at = table(record.get("payload")), moment(record.get("timestamp"))
    first_own, events = header.first_own_ordinal, tuple[ev.Event, ...]()
    if first_own and (ordinal := whole(record.get("ordinal"))) is not None and ordinal < first_own:
        return None
    match payload.get("type") or record.get("type"):
        case "token_count":
            events = counted(payload, header)
        case "token_usage_record":
            events = recorded(payload, at)
        case "task_started" | "turn_started":
            events = (ev.TurnStarted(Origin.OTHER, copied=is_inherited(payload, header)),)
        case "turn_context" if model := text(payload.get("model")):
            events = (ev.UsesModel(model),)
        case "thread_settings_applied":
            settings = table(payload.get("thread_settings"))
            if model := text(settings.get("model")):
                events = (ev.UsesModel(model, settings.get("service_tier") == "priority"),)
    return ev.Reading("", at, events)


def recorded(payload: Record, at: float | None) -> tuple[ev.Spent, ...]:
    call_id, tokens = text(payload.get("response_id")) or f"at {at}", _tokens(payload.get("usage"))
    return (ev.Spent(call_id, tokens, text(payload.get("model"))),) if any(tokens) else ()


def counted(payload: Record, header: ev.Header) -> tuple[ev.Spent, ...]:
    """A `token_count`, which is all that older releases write. A repeat has the same total."""
    info = table(payload.get("info"))
    total = whole(table(info.get("total_token_usage")).get("total_tokens"))
    tokens = _tokens(info.get("last_token_usage"))
    return (ev.Spent(f"{header.session_id} {total}", tokens, None, True),) if any(tokens) else ()


def _tokens(given: object) -> ev.Tokens:
    """Codex's `input_tokens` includes what was read from the cache, and what was written there."""
    usage = table(given)
    whole_input = whole(usage.get("input_tokens")) or 0
    cached = min(whole(usage.get("cached_input_tokens")) or 0, whole_input)
    written = min(whole(usage.get("cache_write_input_tokens")) or 0, whole_input - cached)
    output = whole(usage.get("output_tokens")) or 0
    return ev.Tokens(whole_input - cached - written, cached, written, output)
