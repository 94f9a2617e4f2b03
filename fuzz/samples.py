"""Sessions with records of every kind that the readers know, for the fuzzers to start from."""

import time

from agent_island.clients.registry import CLIENTS
from agent_island.demo.workflow import play_workflow
from agent_island.demo.writers import ClaudeSession, CodexThread
from tests.clients.copilot import actor as copilot
from tests.clients.gemini import actor as gemini
from tests.clients.opencode import actor as opencode
from tests.support.places import scratch_places

PLACES = scratch_places()
QUESTION = {"question": "Which?", "header": "Pick", "options": [{"label": "A", "description": "a"}]}
TO_DOS = [{"content": "Test", "description": "Test", "status": "completed"}]


def transcripts() -> dict[str, CodexThread | ClaudeSession]:
    codex, claude = CodexThread(PLACES.codex_home), ClaudeSession(PLACES.claude_home)
    for one in (codex, claude):
        one.prompt().result(one.call(cmd="make")).result(one.question()).title("Title").spawn()
        one.finish().prompt().fail().prompt().interrupt().prompt().finish()
    codex.usage(9, primary={"used_percent": 100.0, "window_minutes": 300, "resets_at": 19 * 10**8})
    list(play_workflow(claude.path, time.time))
    claude.status("waiting", "permission prompt", pidDomain="linux:other:pid:[0]")
    return {"codex": codex, "claude": claude}


def gemini_chat() -> gemini.Session:
    one = gemini.interactive(CLIENTS["gemini"].default_home(), "/src/web").prompt("Fix it")
    one.result(one.call("run_shell_command", command="make", dir_path="a", description="Build"))
    output = {"output": "Output: no\nExit Code: 2\nProcess Group PGID: 7"}
    answer = {"id": "a", "name": "run_shell_command", "response": output}
    one.say("user", [{"functionResponse": answer}])
    one.call("replace", file_path="a.py", old_string="a", new_string="b", allow_multiple=True)
    one.call("write_file", file_path="a.py", content="a")
    one.call("write_todos", todos=TO_DOS)
    one.result(one.call("invoke_agent", prompt="Look"), status="cancelled").interrupt()
    one.say("user", [{"text": "I ran the following shell command:\n```sh\nls\n```\n```a```"}])
    one.say("user", [{"text": "The file"}], displayContent=[{"text": "@a.py"}])
    counts = {"total": 900, "cached": 100, "output": 9, "thoughts": 9}
    one.say("gemini", "Done.", thoughts=[{"description": "Hm"}], tokens=counts, model="flash")
    one.write({"$set": {"summary": "Title"}}).write({"$rewindTo": one.last["id"]})
    one.compact("Fix it", "Done.").prompt("Again").fail()
    one.prompt("Plan it").say("warning", "A potential loop was detected")
    one.call("exit_plan_mode", plan_filename="plan.md")
    one.call("ask_user", questions=[QUESTION])
    return one


def copilot_events() -> copilot.Session:
    one = copilot.interactive(CLIENTS["copilot"].default_home(), "/src/web").prompt("Fix it")
    ran = {"result": {"content": "no"}, "shellExecution": {"exitCode": 2}, "success": False}
    one.write("tool.execution_complete", toolCallId=one.call("bash", command="make"), **ran)
    one.call("edit", path="a.py", old_str="a", new_str="b")
    one.spawn("background").prompt().finish()
    one.write("user.message", content="Also", delivery="steering")
    one.write("system.notification", content="<system_notification>Over</system_notification>")
    counts = {"inputTokens": 900, "cacheReadTokens": 90, "cacheWriteTokens": 9, "outputTokens": 9}
    one.write("session.usage_record", usage=counts).write("session.task_complete", summary="Done")
    one.write("session.compaction_complete", success=True, summaryContent="So far")
    one.write("tool.user_requested", arguments={"command": "ls"}).write("session.resume")
    one.write("session.context_changed", cwd="/src/api").prompt("Again").fail()
    one.prompt("Stop").interrupt().prompt("Ask")
    for asked in (
        {"kind": "shell", "fullCommandText": "make", "requestSandboxBypass": True},
        {"kind": "write", "fileName": "a.py", "diff": "@@ -1 +1 @@\n-a\n+b", "intention": "Fix"},
        {"kind": "mcp", "toolName": "shout", "serverName": "loud", "args": {"a": 1}},
    ):
        one.write("permission.requested", requestId=asked["kind"], permissionRequest=asked)
    one.write("permission.completed", requestId="shell")
    fields = {"a": {"title": "A", "enum": ["x"]}, "b": {"items": {"oneOf": [{"const": "y"}]}}}
    one.call("ask_user", message="Which?", requestedSchema={"properties": fields})
    return one


def opencode_rows() -> opencode.Session:
    one = opencode.interactive(CLIENTS["opencode"].default_home(), "/src/web").prompt("Fix it")
    ran = {"status": "completed", "output": "no", "metadata": {"exit": 2}}
    one.change(one.call("bash", command="make", workdir="a"), **ran)
    one.change(one.call("edit", filePath="a", oldString="a", newString="b"), status="error")
    one.call("todowrite", todos=TO_DOS)
    counts = {"input": 9, "output": 9, "reasoning": 9, "cache": {"read": 90, "write": 9}}
    one.end(finish="tool-calls", tokens=counts, modelID="x", parentID="a")
    one.spawn().prompt("Look").finish()
    one.finish().prompt("", type="compaction", auto=True).end(finish="stop", summary=True)
    one.prompt("<task_result>Over</task_result>", synthetic=True).fail()
    one.prompt("", type="file", filename="a.png").interrupt().prompt("Ask")
    one.call("apply_patch", patchText="+a")
    one.call("question", questions=[QUESTION])
    one.call("bash", command="make deploy")
    one.ask("bash", "make deploy")
    return one
