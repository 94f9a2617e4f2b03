"""From a hook's input to an offer, and from the person's answer to the hook's decision."""

from agent_island.clients.claude.requests import request_of_call
from agent_island.core.answers import MAX_GRANT_CHARS, Allow, Answer, Deny, Picked
from agent_island.core.fields import Record, table, tables, text
from agent_island.core.requests import Plan, Questions, Request, ToolCall

# The tools for which a plain yes is known to be all that the dialog asks.
PLAIN_TOOLS = (
    *("Read", "Glob", "Grep", "NotebookEdit", "WebFetch", "WebSearch"),
    *("Skill", "Agent", "Task", "Monitor"),
)
REFUSED = "The user refused this. Stop here, and wait for them to say how to go on."
PLACES = {
    "session": "for this session",
    "localSettings": "in this project",
    "projectSettings": "in this project, for all who share its settings",
    "userSettings": "in all your projects",
}
_ACCEPT_EDITS = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


def request_of(asked: Record) -> Request | None:
    """None for a kind that we do not know."""
    name, arguments = text(asked.get("tool_name")) or "", table(asked.get("tool_input"))
    request = request_of_call(name, arguments, text(asked.get("cwd")))
    if isinstance(request, Questions):
        return request if len(request.questions) == len(arguments["questions"]) else None
    is_unknown = isinstance(request, ToolCall) and not (request.server or name in PLAIN_TOOLS)
    return None if is_unknown else request


def grant_of(asked: Record, request: Request) -> str | None:
    """What "always" would grant, in words. None unless each part of that can be spelled out."""
    parts = [_spelled_out(update) for update in _updates(asked, request)]
    words = ", and ".join(filter(None, parts))
    return words if parts and all(parts) and len(words) <= MAX_GRANT_CHARS else None


def decision_for(asked: Record, request: Request, answer: Answer) -> Record:
    """Questions and plans ignore an allow that has no `updatedInput`.

    A denial never has `interrupt`: a moment too late, it would stop what the terminal approved.
    """
    if isinstance(answer, Deny):
        return {"behavior": "deny", "message": answer.reason or REFUSED}
    if isinstance(answer, Allow):
        updates = {"updatedPermissions": _updates(asked, request)} if answer.with_grant else {}
        plan: Record = {"updatedInput": {}} if isinstance(request, Plan) else {}
        return {"behavior": "allow", **updates, **plan}
    assert isinstance(request, Questions)
    pairs = zip(request.questions, answer.picks, strict=True)
    answers = {question.text: _joined(picked) for question, picked in pairs}
    return {"behavior": "allow", "updatedInput": asked["tool_input"] | {"answers": answers}}


def _updates(asked: Record, request: Request) -> list[Record]:
    if isinstance(request, Plan):
        return [_ACCEPT_EDITS]
    return [] if isinstance(request, Questions) else tables(asked.get("permission_suggestions"))


def _spelled_out(update: Record) -> str | None:
    place = PLACES.get(text(update.get("destination")) or "")
    match update:
        case {"type": "addRules", "behavior": "allow", "rules": [_, *_] as rules}:
            named = [_rule(table(rule)) for rule in rules]
            what = f"allow {', '.join(map(str, named))}" if all(named) else None
        case {"type": "addDirectories", "directories": [_, *_] as folders}:
            what = f"open all of {', '.join(map(str, folders))} to it"
        case {"type": "setMode", "mode": "acceptEdits"}:
            what = "accept all edits without asking"
        case _:
            what = None
    return f"{what} {place}" if what and place else None


def _rule(rule: Record) -> str | None:
    tool, content = text(rule.get("toolName")), text(rule.get("ruleContent"))
    return tool and (f"{tool}({content})" if content else f"every use of {tool}")


def _joined(picked: Picked) -> str:
    parts = [*picked.labels, *filter(None, [picked.own_words])]
    if len(parts) == 1:
        return parts[0]
    return ", ".join(f'"{part}"' if "," in part else part for part in parts)
