"""What the plugin's hook and Codex's daemon ask is offered whole, or not at all."""

import json

from agent_island.clients.claude.plugin import decisions
from agent_island.clients.codex.daemon import offers
from agent_island.core.answers import Allow, Choose, Deny, Offer, Picked, fits
from agent_island.core.requests import summary
from fuzz.values import mutated, words_of


def prepare():
    words = words_of("clients/claude/plugin/*.py", "clients/codex/daemon/*.py", "core/requests.py")
    question = {"id": "a", "question": "Which?", "options": [{"label": "A"}], "min": 1, "max": 2}
    rule = {"type": "addRules", "behavior": "allow", "rules": [{"toolName": "Bash"}]}
    given = {
        "command": "ls",
        "questions": [question],
        "plan": "Go",
        "file_path": "a",
        "content": "",
    }
    hook = {"tool_input": given, "permission_suggestions": [rule | {"destination": "session"}]}
    meta = {"codex_approval_kind": "mcp_tool_call", "tool_name": "a", "persist": "session"}
    params = given | {"itemId": "i", "_meta": meta, "availableDecisions": [{offers.RULE: {}}]}
    item = {"id": "i", "changes": [{"path": "a", "kind": {"type": "add"}, "diff": ""}]}
    tools = ["Bash", "Write", "AskUserQuestion", "ExitPlanMode", "mcp__a__b"]
    methods = [offers.COMMAND, offers.FILE_CHANGE, offers.QUESTIONS, offers.MCP]

    def answers_to(offer):
        summary(offer.request)
        picks = tuple(Picked(("A",), "1") for _ in getattr(offer.request, "questions", ()))
        every = Allow(), Allow(with_grant=True), Deny(), Deny("No"), Choose(picks)
        return [answer for answer in every if fits(answer, offer)]

    def check(source):
        asked = mutated(source, hook | {"tool_name": source.PickValueInList(tools)}, words)
        if request := decisions.request_of(asked):
            for answer in answers_to(Offer(request, None, decisions.grant_of(asked, request))):
                decision = decisions.decision_for(asked, request, answer)
                assert (decision["behavior"] == "deny") == isinstance(answer, Deny)
        asked = {
            "method": source.PickValueInList(methods),
            "params": mutated(source, params, words),
        }
        if offer := offers.offer_of(asked, [mutated(source, item, words)]):
            for answer in answers_to(offer):
                json.dumps(offers.result_for(asked, answer, stops=True))

    return check
