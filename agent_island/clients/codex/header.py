"""Who started a Codex thread. It is a person's unless it has a known sign of automation."""

import re

from agent_island.core.events import Header
from agent_island.core.fields import Record, moment, table, text, whole
from agent_island.core.previews import clip
from agent_island.core.session import Tier

MACHINE_SOURCES = ("exec", "mcp")
MACHINE_ORIGINATORS = ("exec", "codex_sdk", "probe", "bridge")
DELEGATING_ORIGINATOR = "claude code"  # OpenAI's plugin, by which Claude Code hands tasks to Codex
FIRST_LOCKING_RELEASE = (0, 177)
LAST_RELEASE_THAT_HIDES_FAILURES = (0, 144)
_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f-]{17}")


def header(record: Record, session_id: str) -> Header | None:
    if record.get("type") == "session_meta":
        meta = table(record.get("payload"))
    elif "type" not in record and text(record.get("id")):
        meta = record  # The oldest files have no envelope
    else:
        return None
    spawn = table(table(table(meta.get("source")).get("subagent")).get("thread_spawn"))
    tier, evidence = _tier(meta)
    session_id = text(meta.get("id")) or session_id
    parents = meta.get("parent_thread_id"), spawn.get("parent_thread_id"), meta.get("session_id")
    parent_id = next((key for key in map(text, parents) if key and key != session_id), None)
    version = text(meta.get("cli_version"))
    return Header(
        session_id,
        tier,
        evidence,
        started_at=moment(meta.get("timestamp")) or moment(record.get("timestamp")),
        cwd=text(meta.get("cwd")),
        parent_id=parent_id if tier is Tier.SUBAGENT else None,
        branch=text(table(meta.get("git")).get("branch")),
        front_end=text(meta.get("originator")),
        version=version,
        label=_label(spawn | meta) if tier is Tier.SUBAGENT else None,
        announces_process=_release(version) >= FIRST_LOCKING_RELEASE,
        silent_front_end=tier is Tier.AUTOMATION and not _is_housekeeping(meta),
        inherits_history=tier is Tier.SUBAGENT or bool(text(meta.get("forked_from_id"))),
        first_own_ordinal=whole(meta.get("subagent_history_start_ordinal")),
    )


def is_inherited(start: Record, header: Header) -> bool:
    """Whether a turn is a copy of the parent's. Both ids begin with their time in milliseconds."""
    turn_id, thread_id = text(start.get("turn_id")) or "", header.session_id
    timed = header.inherits_history and _UUID7.fullmatch(turn_id) and _UUID7.fullmatch(thread_id)
    return bool(timed) and turn_id[:13] < thread_id[:13]


def hides_failures(header: Header) -> bool:
    """Whether its release may end a failed turn as if it had gone well."""
    return () < _release(header.version) <= LAST_RELEASE_THAT_HIDES_FAILURES


def _label(meta: Record) -> str:
    """A subagent's name. Its task comes encrypted or as an agent's message, so is no title."""
    task = (text(meta.get("agent_path")) or "").rpartition("/")[2].replace("_", " ")
    kind = text(table(meta.get("source")).get("subagent")) or "Subagent"
    names = task, text(meta.get("agent_role")), text(meta.get("agent_nickname"))
    return clip(" · ".join(filter(None, names)) or kind) or kind


def _is_housekeeping(meta: Record) -> bool:
    return "internal" in table(meta.get("source")) or meta.get("thread_source") == "automation"


def _tier(meta: Record) -> tuple[Tier, str]:
    source, thread_source = meta.get("source"), text(meta.get("thread_source"))
    if thread_source == "subagent":
        return Tier.SUBAGENT, 'thread_source "subagent"'
    if text(meta.get("parent_thread_id")):
        return Tier.SUBAGENT, "parent_thread_id"
    if table(source).get("subagent") is not None:
        return Tier.SUBAGENT, "source.subagent"
    if source in MACHINE_SOURCES:
        return Tier.AUTOMATION, f'source "{source}"'
    if table(source).get("internal") is not None:
        return Tier.AUTOMATION, "source.internal"
    if thread_source == "automation":
        return Tier.AUTOMATION, 'thread_source "automation"'
    originator = (text(meta.get("originator")) or "").lower()
    if originator == DELEGATING_ORIGINATOR:
        return Tier.AUTOMATION, "Claude Code is its originator"
    word = next((word for word in MACHINE_ORIGINATORS if word in originator), None)
    if word and not thread_source:
        return Tier.AUTOMATION, f'"{word}" in its originator, and no thread_source'
    return Tier.INTERACTIVE, "no machine marker in its session_meta"


def _release(version: str | None) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"[0-9]{1,6}", (version or "")[:32])[:2])
