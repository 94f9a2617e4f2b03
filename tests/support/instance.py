"""The product as a user runs it, in the scratch home."""

import json
import os
import subprocess
import sys
import threading
import time

from tests.support import loop_guard
from tests.support.waiting import until

COMMAND = [sys.executable, "-m", "agent_island"]
GUARDED = [sys.executable, "-P", loop_guard.__file__]


def island(*arguments, env=None, stdin=None):
    """Run a command to its end."""
    return subprocess.run(
        [*COMMAND, *arguments],
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=90,
        check=False,
    )


def ask(*arguments, env=None):
    done = island(*arguments, "--json", env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class Events:
    """Events as they came, each with its arrival time `at`."""

    def __init__(self):
        self.all = []

    def add(self, event):
        self.all.append({**event, "at": time.time()})

    def named(self, name):
        return [event for event in self.all if event["event"] == name]

    def waits(self):
        return [(event["sessionId"], event["reason"]) for event in self.named("waiting")]

    def row(self, session_id):
        """The session's latest row, or an empty one."""
        rows = (event["session"] for event in reversed(self.named("session")))
        return next((row for row in rows if row["sessionId"] == session_id), {})

    @property
    def is_up(self):
        signals = [event["event"] for event in self.all if event["event"] in ("alarm", "cleared")]
        return signals[-1:] == ["alarm"]


class Served(Events):
    """`serve --json` or `watch --json`, as a context that is entered once it is ready."""

    def __init__(self, command="serve", env=None, prefix=(), program=GUARDED):
        super().__init__()
        self.process = subprocess.Popen(
            [*prefix, *program, command, "--json"],
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        try:
            until(lambda: self.named("ready") or self.process.poll() is not None, 60)
            assert self.named("ready"), f"it exited with {self.process.returncode}"
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(15)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stdout.close()

    def _read(self):
        for line in self.process.stdout:
            if line.endswith(b"\n"):
                self.add(json.loads(line))
