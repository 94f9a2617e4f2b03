"""A session as it crosses a peer link: what its row and its alarm show, and nothing else.

- No transcript path, home or pid is sent.
- A peer sends no command and no warning's text. Both are made here, from its figures.
- Every field is bounded. One that is not understood reads as unknown, so that a later
  version may add fields and words.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import NamedTuple

from agent_island.clients.registry import CLIENTS, REMEDIES
from agent_island.core.fields import table
from agent_island.core.names import SHORT_ID_CHARS
from agent_island.core.options import RULE_OFF
from agent_island.core.previews import preview
from agent_island.core.session import (
    Ask,
    Autocompact,
    Machine,
    Origin,
    Reason,
    Rule,
    Session,
    State,
    Tier,
    UsageStats,
    UsageWarning,
    Wait,
)
from agent_island.core.settings import Settings
from agent_island.core.warnings import MAX_KIN_WARNINGS, usage_warnings, warnings_of_kin
from agent_island.core.wire import Json
from agent_island.link.fields import count, folder, items, line, member, moment, word

MAX_SHARED_SESSIONS = 200
MAX_CLIENT_CHARS = 32
MAX_WAIT_KEYS = 4
KEY_CHARS = 24
CLOCK_SLACK_S = 2.0

_AGENT_FIELDS = "lastSeen", "active", "autoContinue", "nudges"


class Registration(NamedTuple):
    last_seen: float | None
    active: bool
    auto_continue: bool
    nudges: int


@dataclass(frozen=True, slots=True)
class Shared:
    session: Session
    answered: bool  # The person has dismissed or opened its wait on its own machine
    agent: Registration | None = None  # None if messages do not reach it


def link_keys(wait: Wait) -> frozenset[str]:
    """A wait's keys as they cross a link: hashed, and so of a fixed size."""
    return frozenset(map(_hashed, wait.keys))


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:KEY_CHARS]


def read_keys(sent: object) -> frozenset[str]:
    return frozenset(filter(None, map(word, items(sent, MAX_WAIT_KEYS))))


def clock_ahead_s(theirs: object, ours: float, before_s: float) -> float:
    """How far a peer's clock is ahead. The time that a message takes is not counted as a change."""
    ahead_s = (moment(theirs, 0) or ours + before_s) - ours
    return before_s if abs(ahead_s - before_s) < CLOCK_SLACK_S else ahead_s


def encode(shared: Shared) -> Json:
    session, usage, wait = shared.session, shared.session.usage, shared.session.wait
    return {
        "sessionId": session.session_id,
        "name": session.name,
        "provider": session.client,
        "state": session.state,
        "title": session.title,
        "cwd": folder(session.cwd),
        "branch": preview(session.branch),
        "model": session.model,
        "frontEnd": session.front_end,
        "activity": session.activity,
        "toDos": session.to_dos and list(session.to_dos),
        "runsShell": session.runs_shell,
        "stalled": session.stalled,
        "live": session.live,
        "updatedAt": session.updated_at,
        "turnStartedAt": session.turn_started_at,
        "contextTokens": usage.context_tokens,
        "subagents1h": usage.subagents_1h,
        "subagentsAtLeast": usage.subagents_at_least,
        "tokens1h": usage.tokens_1h,
        "tokensAtLeast": usage.tokens_at_least,
        "workflowAgents1h": usage.workflow_agents_1h,
        "kinAtWork": session.kin_at_work,
        "isAutomation": session.tier is Tier.AUTOMATION,
        "autocompact": usage.autocompact,
        "compactionOff": usage.autocompact_switch is not None,
        "warnings": {one.rule: one.limit for one in session.warnings if not one.subagent_id},
        "subagentContexts": [
            [one.subagent_id, one.value, one.limit] for one in session.warnings if one.subagent_id
        ],
        "progress": session.progress and list(session.progress),
        "wait": wait and _encode_wait(wait, shared.answered),
        "agent": shared.agent and dict(zip(_AGENT_FIELDS, shared.agent, strict=True)),
    }


def decode(sent: object, peer: str, ahead_s: float) -> Shared | None:
    """The session as one of `peer`, whose clock is `ahead_s` ahead of ours."""
    fields = table(sent)
    if not (session := bare_session(fields, peer, ahead_s)):
        return None
    return Shared(
        replace(with_warnings(session, fields), name=f"{session.name}@{peer}"),
        table(fields.get("wait")).get("answered") is True,
        _agent(table(fields.get("agent")), ahead_s),
    )


def bare_session(fields: Json, peer: str, ahead_s: float) -> Session | None:
    """Under the name that it has there, and with no warnings."""
    session_id, name = word(fields.get("sessionId")), word(fields.get("name"))
    client = word(fields.get("provider"))
    if not (session_id and name and client):
        return None
    waits = table(fields.get("wait"))
    live = fields.get("live")
    return Session(
        session_id,
        name,
        client[:MAX_CLIENT_CHARS],
        Tier.AUTOMATION if fields.get("isAutomation") is True else Tier.INTERACTIVE,
        member(State, fields.get("state")) or State.IDLE,
        title=line(fields.get("title")),
        cwd=folder(fields.get("cwd")),
        stalled=fields.get("stalled") is True,
        live=live if isinstance(live, bool) else None,
        updated_at=moment(fields.get("updatedAt"), ahead_s),
        usage=_usage(fields),
        branch=line(fields.get("branch")),
        model=line(fields.get("model")),
        front_end=line(fields.get("frontEnd")),
        activity=line(fields.get("activity")),
        to_dos=_progress(fields.get("toDos")),
        runs_shell=fields.get("runsShell") is True,
        kin_at_work=count(fields.get("kinAtWork")) or 0,
        wait=_wait(waits, ahead_s),
        turn_started_at=moment(fields.get("turnStartedAt"), ahead_s),
        progress=_progress(fields.get("progress")),
        machine=Machine(peer),
        tier_evidence=f"{peer} says so",
        state_evidence=f"{peer} says so; ask `agent-island why {name}` there",
    )


def with_warnings(session: Session, fields: Json) -> Session:
    # A warning offers a command of its client's, so an unknown client has none.
    limits = table(fields.get("warnings")) if session.client in CLIENTS else {}
    warnings = _warnings(session, limits) + _of_subagents(session, fields.get("subagentContexts"))
    return replace(session, warnings=warnings)


def _encode_wait(wait: Wait, answered: bool) -> Json:
    return {
        "reason": wait.reason,
        "keys": sorted(link_keys(wait)),
        "callId": wait.call_id and _hashed(wait.call_id),
        "since": wait.since,
        "text": wait.text,
        "ask": wait.ask,
        "resetsAt": wait.resets_at,
        "origin": wait.origin.name.lower(),
        "replayed": wait.replayed,
        "copied": wait.copied,
        "resumes": wait.resumes,
        "crashed": wait.crashed,
        "maybeQuit": wait.maybe_quit,
        "endsWhenSeen": wait.ends_when_seen,
        "isLeft": wait.is_left,
        "fromSupervisor": wait.from_supervisor,
        "tookSeconds": None if wait.took_s is None else int(wait.took_s),
        "answered": answered,
    }


def _wait(fields: Json, ahead_s: float) -> Wait | None:
    keys = read_keys(fields.get("keys"))
    if not keys or (since := moment(fields.get("since"), ahead_s)) is None:
        return None
    return Wait(
        # Whatever a later version waits for, it is the person that it needs.
        member(Reason, fields.get("reason")) or Reason.NEEDS_INPUT,
        keys,
        since,
        line(fields.get("text")),
        member(Ask, fields.get("ask")),
        moment(fields.get("resetsAt"), 0),  # By the vendor's clock
        member(Origin, fields.get("origin")) or Origin.OTHER,
        replayed=fields.get("replayed") is True,
        copied=fields.get("copied") is True,
        resumes=fields.get("resumes") is True,
        crashed=fields.get("crashed") is True,
        maybe_quit=fields.get("maybeQuit") is True,
        ends_when_seen=fields.get("endsWhenSeen") is True,
        is_left=fields.get("isLeft") is True,
        from_supervisor=fields.get("fromSupervisor") is True,
        took_s=count(fields.get("tookSeconds")),
        call_id=word(fields.get("callId")),
    )


def _agent(fields: Json, ahead_s: float) -> Registration | None:
    if not fields:
        return None
    seen, active, auto_continue, nudges = map(fields.get, _AGENT_FIELDS)
    return Registration(
        moment(seen, ahead_s), active is True, auto_continue is True, count(nudges) or 0
    )


def _usage(fields: Json) -> UsageStats:
    return UsageStats(
        count(fields.get("contextTokens")),
        count(fields.get("subagents1h")),
        member(Autocompact, fields.get("autocompact")) or Autocompact.UNKNOWN,
        count(fields.get("subagentsAtLeast")) or 0,
        "a setting there" if fields.get("compactionOff") is True else None,
        tokens_1h=count(fields.get("tokens1h")),
        tokens_at_least=count(fields.get("tokensAtLeast")) or 0,
        workflow_agents_1h=count(fields.get("workflowAgents1h")) or 0,
    )


def _warnings(session: Session, limits: Json) -> tuple[UsageWarning, ...]:
    """Our own rules, with the limits that the session has passed on its own machine."""
    theirs = Settings(
        context_tokens=count(limits.get(Rule.CONTEXT_TOKENS)) or RULE_OFF,
        subagents_per_hour=count(limits.get(Rule.SUBAGENTS_PER_HOUR)) or RULE_OFF,
        tokens_per_hour=count(limits.get(Rule.TOKENS_PER_HOUR)) or RULE_OFF,
        autocompact_cap=Rule.NO_AUTOCOMPACT_CAP in limits,
    )
    raised = tuple(UsageWarning(rule, None, None, "", "", "") for rule in Rule if rule in limits)
    return usage_warnings(session, theirs, replace(session, warnings=raised), REMEDIES)


def _of_subagents(root: Session, sent: object) -> tuple[UsageWarning, ...]:
    family = []
    for item in items(sent, MAX_KIN_WARNINGS):
        if isinstance(item, list) and len(item) == 3 and (key := word(item[0])):
            usage, limits = UsageStats(count(item[1])), {Rule.CONTEXT_TOKENS.value: item[2]}
            kin = replace(root, session_id=key, name=key[:SHORT_ID_CHARS], usage=usage)
            family.append(replace(kin, warnings=_warnings(kin, limits)))
    return warnings_of_kin(family)


def _progress(value: object) -> tuple[int, int] | None:
    pair = value if isinstance(value, list) and len(value) == 2 else (None, None)
    done, known = map(count, pair)
    return None if done is None or known is None else (done, known)
