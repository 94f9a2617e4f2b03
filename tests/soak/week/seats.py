"""One open session of each client, and the things that can happen in it.

Each of its `ACTS` follows a prompt, and returns the reason for which the person is then needed.
"""

import json
import time

from agent_island.demo.workflow import play_workflow
from agent_island.demo.writers import ClaudeSession, CodexThread
from tests.clients.codex.actor import ExecThread
from tests.clients.copilot import actor as copilot
from tests.clients.gemini import actor as gemini
from tests.clients.opencode import actor as opencode
from tests.soak.week.clock import touch
from tests.support import runs

TOPICS = "apricot", "bramble", "chestnut", "damson", "elder", "fennel", "ginger"


class Seat:
    ACTS = "finishes", "fails", "asks", "is_interrupted", "delegates"
    SUBAGENTS = 2

    def __init__(self, home, cwd, record, chance):
        self.home, self.cwd, self.record, self.chance = home, cwd, record, chance
        self.session, self._is_asking = self.begin(), False

    def play(self, act):
        if self._is_asking:
            self.session.interrupt()
            # No model is so quick that two of its requests fall within one look of the app's.
            act = "finishes" if act in ("asks", "is_blocked") else act
        self.prompt()
        reason = getattr(self, act)()
        self._is_asking = reason == "needs_input"
        self.record.leaves(self.session, reason)
        self.touch()

    def touch(self):
        touch(self.home, self.session.path)

    def prompt(self):
        self.session.prompt()

    def finishes(self):
        topic = self.chance.choice(TOPICS)
        self.finish(self.session, f"The {topic} is done at {time.time()}", self.spend())
        self.record.topics[topic, self.session.id] += 1
        return "turn_finished"

    def fails(self):
        self.session.fail()
        return "error"

    def asks(self):
        self.session.question()
        return "needs_input"

    def is_interrupted(self):
        self.session.interrupt()

    def delegates(self):
        for _ in range(self.SUBAGENTS):
            self.delegate(self.spend())
        return self.finishes()

    def delegate(self, tokens):
        child = self.session.spawn().prompt()
        self.finish(child, "Done.", tokens)
        touch(self.home, child.path)
        return child

    def run_headless(self):
        """Beside it, a script runs the same client. That must neither ring nor be found."""
        robot, tokens = self.headless().prompt(), self.chance.randrange(1_000, 50_000)
        self.finish(robot, f"The {self.chance.choice(TOPICS)} is checked", tokens)
        self.record.tokens[robot.id] += tokens
        touch(self.home, robot.path)

    def spend(self, tokens=None):
        tokens = tokens or self.chance.randrange(1_000, 50_000)
        self.record.tokens[self.session.id] += tokens
        return tokens

    def finish(self, writer, text, tokens):
        writer.finish(text, tokens)

    def close(self):
        pass


class Codex(Seat):
    SUBAGENTS = 6

    def begin(self):
        return CodexThread(self.home, self.cwd, time.time)

    def headless(self):
        return ExecThread(self.home, self.cwd, time.time, source="exec")

    def finish(self, writer, text, tokens):
        writer.result(writer.call(cmd="make"), "x" * 5_000).usage(tokens).finish(text)


class Claude(Seat):
    ACTS = *Seat.ACTS, "is_blocked", "runs_a_workflow"
    SUBAGENTS = 6

    def begin(self, **fields):
        session = ClaudeSession(self.home, self.cwd, time.time, **fields)
        session.tokens = 0
        return session

    def headless(self):
        return self.begin(entrypoint="sdk-cli")

    def prompt(self):
        self.session.status("busy").prompt()

    def is_blocked(self):
        self.session.call(command="make deploy")
        self.session.status("waiting", "permission prompt")
        return "needs_input"

    def runs_a_workflow(self):
        folder = self.session.path.with_suffix("")
        before, run = set(folder.rglob("*.jsonl")), play_workflow(self.session.path, time.time)
        next(run)
        self.session.finish(pendingWorkflowCount=1)
        list(run)
        written = set(folder.rglob("*.jsonl")) - before
        touch(self.home, *written)
        lines = (json.loads(line) for path in written for line in path.read_bytes().splitlines())
        self.spend(sum(sum(one.get("message", {}).get("usage", {}).values()) for one in lines))
        return self.finishes()

    def delegate(self, tokens):
        self.session.collect(super().delegate(tokens))

    def finish(self, writer, text, tokens):
        writer.tokens = 0
        writer.result(writer.call(command="make"), "x" * 5_000)
        writer.tokens = writer.new_tokens = tokens
        writer.finish(text).tokens = 0

    def close(self):
        self.session.status_path.unlink(missing_ok=True)


class Copilot(Seat):
    ACTS = *Seat.ACTS, "is_blocked"

    def begin(self):
        return copilot.interactive(self.home, self.cwd)

    def headless(self):
        robot = copilot.automated(self.home, self.cwd)
        robot.lock(None)
        return robot

    def is_blocked(self):
        call_id = self.session.call("bash", command="make deploy")
        asked = {"kind": "shell", "fullCommandText": "make deploy"}
        self.session.write("permission.requested", requestId=call_id, permissionRequest=asked)
        return "needs_input"

    def close(self):
        copilot.close(self.session)


class OpenCode(Seat):
    ACTS = *Seat.ACTS, "is_blocked"

    def begin(self):
        session = opencode.interactive(self.home, self.cwd)
        self._process = runs.start_as("opencode", self.cwd, "--session", session.id)
        return session

    def headless(self):
        return opencode.automated(self.home, "/srv/ci")

    def is_blocked(self):
        self.session.call("bash", command="make deploy")
        self.session.ask("bash", "make deploy")
        return "needs_input"

    def close(self):
        runs.end(self._process)


class Gemini(Seat):
    CALL_TOKENS = 12_000  # What its actor writes with each call

    def begin(self):
        self.cwd = str(self.home.parent)  # Its actor knows only one project
        session = gemini.interactive(self.home, self.cwd)
        self._process = runs.start_as("gemini", self.cwd, "--resume", session.id)
        return session

    def headless(self):
        return gemini.automated(self.home, self.cwd)

    def asks(self):
        self.spend(self.CALL_TOKENS)
        return super().asks()

    def delegate(self, tokens):
        self.spend(self.CALL_TOKENS)
        super().delegate(tokens)

    def close(self):
        runs.end(self._process)


SEATS = {
    "codex": Codex,
    "claude": Claude,
    "copilot": Copilot,
    "opencode": OpenCode,
    "gemini": Gemini,
}
