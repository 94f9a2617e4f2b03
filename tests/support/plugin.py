"""Claude Code's side of the plugin: it writes the client's files, and runs the real hook."""

import asyncio
import json
import os
import subprocess
import time
from contextlib import suppress
from tempfile import TemporaryFile

from agent_island.clients.claude.plugin import HOOK_COMMAND, SOCKET
from agent_island.core.errors import IslandError
from agent_island.demo.writers import ClaudeSession
from agent_island.ipc import bare_http
from agent_island.ipc.endpoint import endpoint_file, endpoint_in
from agent_island.version import APP_NAME
from tests.support.instance import COMMAND
from tests.support.waiting import PATIENCE_S, eventually

RULE = {
    "type": "addRules",
    "behavior": "allow",
    "destination": "localSettings",
    "rules": [{"toolName": "Bash", "ruleContent": "make *"}],
}


async def switch_on(service):
    await service.set_setting("answers.enabled", True)
    await eventually(lambda: endpoint_in(endpoint_file(service.places, SOCKET)))


async def offer_for(service, asker):
    """The session and its offer, once it has one."""
    async with asyncio.timeout(PATIENCE_S):
        while True:
            session = service.snapshot.sessions.get(asker.id)
            with suppress(IslandError):
                if session and session.is_blocked:
                    return session, await service.offer_of(session)
            await asyncio.sleep(0.02)


class Hook:
    def __init__(self, call_id, process):
        self.call_id, self.process = call_id, process

    @property
    def waits(self):
        return self.process.poll() is None

    async def decision(self):
        """None if it ends with none."""
        await eventually(lambda: not self.waits)
        printed, complaints = self.process.communicate()
        assert (self.process.returncode, complaints) == (0, b"")
        return json.loads(printed)["hookSpecificOutput"]["decision"] if printed else None


class Asker(ClaudeSession):
    """A session with a process of its own, which does nothing."""

    def __init__(self, places, folder="web"):
        super().__init__(places.claude_home, f"/src/{folder}", time.time)
        self.endpoint_file, self.hooks = endpoint_file(places, SOCKET), []
        self._program = subprocess.Popen([*COMMAND[:1], "-c", "input()"], stdin=subprocess.PIPE)
        self.pid = self._program.pid
        self.prompt(f"Work on {folder}")

    @property
    def status_path(self):
        return self.home / "sessions" / f"{self.pid}.json"

    def status(self, status, waiting_for=None):
        return super().status(status, waiting_for, self.pid)

    def ask(self, tool="Bash", suggestions=(), more=None, **arguments):
        call_id = self.call(tool, **arguments)
        self.status("waiting", "permission prompt")
        return self.run_hook(call_id, tool, arguments, suggestions, **more or {})

    def ask_too(self, command):
        """Behind a request that is open, so its status stays as it is."""
        return self.run_hook(self.call(command=command), "Bash", {"command": command})

    def run_hook(self, call_id, tool, arguments, suggestions=(), **more):
        asked = {"session_id": self.id, "transcript_path": str(self.path), "cwd": self.cwd}
        asked |= {"tool_name": tool, "tool_input": arguments, "permission_suggestions": suggestions}
        with TemporaryFile() as given:
            given.write(json.dumps(asked | more).encode())
            given.seek(0)
            process = subprocess.Popen(
                [*COMMAND, HOOK_COMMAND, str(self.endpoint_file)],
                env=os.environ | {"CLAUDE_PID": str(self.pid)},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        self.hooks.append(Hook(call_id, process))
        return self.hooks[-1]

    def start_call(self, hook):
        self.append(self.record("call-started", toolUseId=hook.call_id))

    def refuse_call(self, hook, words):
        block = {"type": "tool_result", "tool_use_id": hook.call_id, "content": words}
        self.append(self.user([block | {"is_error": True}], toolDenialKind="permission-rule"))

    async def obey(self, hook, *, goes_on=True):
        """Do as the hook says. Returns that."""
        decision = await hook.decision()
        if decision["behavior"] == "deny":
            self.refuse_call(hook, decision["message"])
        elif answers := decision.get("updatedInput", {}).get("answers"):
            self.result(hook.call_id, answers=answers)
        else:
            self.start_call(hook)
        if goes_on:
            self.status("busy")
        return decision

    async def post(self, path, **fields):
        """As its mod would."""

        def exchange():
            body = json.dumps({"modId": self.id, "sessionId": self.id, **fields}).encode()
            with bare_http.send(endpoint_in(self.endpoint_file), "POST", path, body, 60) as link:
                return bare_http.reply_on(link)

        return await asyncio.to_thread(exchange)

    async def take_order(self, **result):
        """It is empty if the app ends first."""
        if order := (await self.post("/orders") or {}).get("order", {}):
            await self.post("/news", orderId=order["id"], **result)
        return order

    async def take_reply(self, **result):
        """Returns its text. A `result` is what the mod reports instead of submitting it."""
        order = await self.take_order(**result)
        if not result:
            origin = {"kind": "plugin", "name": APP_NAME, "asUser": True}
            self.append(self.user(order["text"], turnOrigin="system", origin=origin)).status("busy")
        return order["text"]

    def kill(self):
        self._program.kill()
        self._program.communicate()

    def close(self):
        for process in (self._program, *(hook.process for hook in self.hooks)):
            with process:
                process.kill()
