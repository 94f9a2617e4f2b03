"""Programs in tmux, on a private socket, driven as a person would drive them."""

import subprocess
import time
from contextlib import suppress

import psutil

from tests.support import waiting
from tests.support.real_clients.steps import Hang, Reply

PATIENCE_S = 30
KEY_GUARD_S = 0.5


def until(condition, describe=str, within_s=PATIENCE_S):
    """Wait with the patience that real clients need, and say what was there instead."""
    try:
        return waiting.until(condition, within_s)
    except AssertionError as error:
        error.add_note(describe())
        raise


class Tmux:
    def __init__(self, socket, environment):
        self.socket = socket
        self.environment = environment
        self.command = ["tmux", "-u", "-f", "/dev/null", "-S", str(socket)]
        self._sessions = 0

    def run(self, *arguments):
        done = subprocess.run(
            [*self.command, *arguments], env=self.environment, capture_output=True, check=True
        )
        return done.stdout.decode().rstrip("\n")

    def new_session(self, command, folder):
        """Returns the session's name."""
        self._sessions += 1
        name = f"work{self._sessions}"
        place = ["-s", name, "-c", str(folder), "-x", "120", "-y", "40"]
        self.run("new-session", "-d", *place, "env", *command)
        return name

    def close(self):
        """End all that was started here, Codex's daemon included: it keeps our variables."""
        until(lambda: not list(self._kill_each()))

    def _kill_each(self):
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("XDG_RUNTIME_DIR") == self.environment["XDG_RUNTIME_DIR"]:
                    process.kill()
                    yield process


class Terminal:
    """A client's terminal UI, alone in a tmux session."""

    def __init__(self, client, command, folder):
        self.client = client
        self.tmux = client.tmux
        self.folder = folder
        self.name = self.tmux.new_session(command, folder)
        self.pane, pid = self.show("#{pane_id} #{pane_pid}").split()
        self.process = psutil.Process(int(pid))
        self.session_id = None  # Codex's is known after the first `ask`

    def show(self, template):
        return self.tmux.run("display-message", "-p", "-t", f"{self.name}:", template)

    def screen(self):
        return self.tmux.run("capture-pane", "-p", "-t", self.pane)

    def wait_for(self, text):
        until(lambda: text in self.screen(), lambda: f"No {text!r} in:\n{self.screen()}")

    def press(self, *keys):
        self.tmux.run("send-keys", "-t", self.pane, *keys)

    def press_until(self, key, text):
        """A client may drop a key while it starts. The pause is long, since the key may toggle."""

        def works():
            self.press(key)
            with suppress(AssertionError):
                return until(lambda: text in self.screen(), within_s=10 * KEY_GUARD_S)
            return False

        until(works, self.screen)

    def enter(self, line):
        """Type one short line and submit it."""
        # As a paste, because Codex takes an Enter that follows quick keys for a line break.
        self.tmux.run("set-buffer", "--", line, ";", "paste-buffer", "-dp", "-t", self.pane)
        self.wait_for(line)
        time.sleep(self.client.paste_guard_s)
        self.press("Enter")

    def ask(self, prompt, *steps):
        """Type a prompt, which the model answers with these steps. Returns once it is recorded."""
        is_too_quick = self.client.misses_quick_turns and steps and isinstance(steps[0], Reply)
        pauses = [Hang()] if is_too_quick else []
        self.client.model.script(prompt, *pauses, *steps)
        self.enter(prompt)
        for pause in pauses:
            until(lambda: self.client.is_busy(self), self.screen)
            pause.release.set()
        until(lambda: any(prompt in text for text in self.client.model.prompts), self.screen)
        recorded_in = until(lambda: self.client.session_with(prompt))
        self.session_id = self.session_id or recorded_in

    def finish(self, prompt):
        """Run a whole turn."""
        self.ask(prompt, Reply(reply := f"Finished: {prompt}"))
        self.wait_for(reply)
        until(lambda: self.client.session_with(reply))

    def rename(self, title):
        self.enter(f"/rename {title}")
        if self.client.shows_title:
            until(lambda: title in self.show("#{pane_title}"), self.screen)
        else:
            self.wait_for(f"renamed to {title}")

    def wait_for_permission_prompt(self):
        self.wait_for(self.client.PERMISSION_PROMPT)

    def approve(self):
        self.choose(self.client.PERMISSION_PROMPT, "Enter")

    def choose(self, dialog, key):
        """Press the key until the dialog goes: a client ignores keys just after it opens one."""
        self.wait_for(dialog)
        until(lambda: self.press(key) or self._closes(dialog), self.screen)

    def _closes(self, dialog):
        with suppress(AssertionError):
            return until(lambda: dialog not in self.screen(), within_s=KEY_GUARD_S)
        return False

    @property
    def transcript(self):
        return self.client.transcript(self.session_id)
