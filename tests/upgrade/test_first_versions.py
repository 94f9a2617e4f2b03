"""The first version of the hooks' files and of macOS's places.json. These need no other install.

Each copy has to go on opening, and what is written today under that version has to look the same.
So a change of format fails here until it has a new version.
"""

import json
import time
from pathlib import Path

import pytest

from agent_island.clients.codex.hook import spool as codex
from agent_island.clients.codex.hook.requests import read_hooks
from agent_island.clients.gemini.hook import spool as gemini
from agent_island.core.requests import Command
from agent_island.core.verdict import Activity
from agent_island.disk.spool import files_in
from agent_island.store import mac_places
from agent_island.version import APP_NAME
from tests.clients.following import Followed
from tests.clients.gemini.actor import Session

FILE_NAME = "01798684192085177428-30710.json"
PLACES = "Library/Application Support/agent-island/places.json"
# An upgrade replaces the hook while the app runs on. What it can read of a request must still ring.
AS_KEPT_OR_LATER = pytest.mark.parametrize("later", [{}, {"version": 2, "more": []}], ids=str)


def copy_of(name):
    return json.loads(Path(__file__).with_name("version-1").joinpath(name).read_text())


def put(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record))


def assert_same_format(written, kept):
    kinds = [{key: type(value) for key, value in one.items()} for one in (written, kept)]
    assert written["version"] > kept["version"] or kinds[0] == kinds[1]


@AS_KEPT_OR_LATER
def test_a_request_of_codex_opens(places, later):
    kept = copy_of("codex-hook.json") | {"at": int(time.time())}
    put(places.state_dir / "hooks" / FILE_NAME, kept | later)

    status = read_hooks(places)[kept["threadId"]]
    assert (status.activity, status.text) == (Activity.WAITING, "rm -r build")
    assert status.since == kept["at"]


@AS_KEPT_OR_LATER
def test_a_request_of_gemini_cli_opens(places, home, later):
    followed, session = Followed("gemini"), Session(home / ".gemini", str(home)).prompt()
    session.call("run_shell_command", command="rm -r build")
    kept = copy_of("gemini-hook.json") | {"at": time.time(), "sessionId": session.id}
    put(places.state_dir / "gemini-hooks" / FILE_NAME, kept | later)

    assert followed.request(session) == Command("rm -r build")


@pytest.mark.parametrize(
    ("hook", "name"), [(codex, "codex-hook.json"), (gemini, "gemini-hook.json")]
)
def test_a_hook_writes_that_format_or_a_later_version(places, hook, name):
    for_codex = {"hook_event_name": "PermissionRequest", "tool_input": {"command": "make"}}
    for_gemini = {"notification_type": "ToolPermission", "details": {"command": "make"}}
    hook.spool(places.state_dir, json.dumps({"session_id": "1"} | for_codex | for_gemini).encode())

    [path] = files_in(str(places.state_dir / hook.FOLDER))
    assert_same_format(json.loads(Path(path).read_text()), copy_of(name))


def test_the_places_on_macos_open(home):
    put(home / PLACES, kept := copy_of("places.json"))
    assert mac_places.config_and_state(APP_NAME) == (Path(kept["config"]), Path(kept["state"]))


def test_the_places_are_written_in_that_format_or_a_later_version(home):
    mac_places.write_down(APP_NAME)
    assert_same_format(json.loads((home / PLACES).read_text()), copy_of("places.json"))
