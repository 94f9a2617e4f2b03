"""The part of the Messages API that Claude Code needs."""

import json
from uuid import uuid4

from tests.support.clients.steps import CallMcp, CallTool, Reply, Run, Spawn

PATH = "/v1/messages"
NO_SUCH_TOOL = "No such tool available"


def housekeeping(request):
    """The reply to a request that the client makes for itself."""
    return None if request.get("tools") else json.dumps({"title": "Mock title"})


def prompts(request):
    return [block["text"] for block in _incoming(request) if block["type"] == "text"]


def results(request):
    return {
        block["tool_use_id"]: "\n".join(part.get("text", "") for part in _blocks(block["content"]))
        for block in _incoming(request)
        if block["type"] == "tool_result"
    }


def opening(request):
    message = {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "usage": {"input_tokens": 12_000, "output_tokens": 1},
    }
    return [{"type": "message_start", "message": message}]


def rest(step):
    if isinstance(step, Reply):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step.text}
    else:
        name, arguments = _tool(step)
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        stop = "tool_use"
    return [
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]


def _tool(step):
    match step:
        case Run(command):
            return "Bash", {"command": command}
        case CallTool(name, arguments):
            return name, arguments
        case CallMcp(server, tool, arguments):
            return f"mcp__{server}__{tool}", arguments
        case Spawn(prompt):
            task = {"description": "A task", "prompt": prompt, "subagent_type": "general-purpose"}
            return "Agent", task
    raise TypeError(step)


def _incoming(request):
    messages = [message for message in request["messages"] if message["role"] != "assistant"]
    return [block for message in messages for block in _blocks(message["content"])]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
