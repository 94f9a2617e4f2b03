"""`doctor` admits what cannot ring, and keeps faults apart from facts."""

import os
from argparse import Namespace
from dataclasses import asdict

import platformdirs
import pytest

from agent_island.cli import doctor as command
from agent_island.demo.writers import ClaudeSession
from agent_island.service import doctor


def check(places, name, app=None):
    return next((one for one in doctor.checks(places, app) if one.name == name), None)


def test_a_session_that_gives_no_status_is_said_to_hide_its_prompts(places):
    one = ClaudeSession(places.claude_home, entrypoint="claude-desktop").prompt().status("")
    assert check(places, "Claude Code prompts").ok is False

    one.status("busy")
    assert check(places, "Claude Code prompts") is None


@pytest.mark.parametrize(("line", "ok"), [({"type": "next-year"}, None), ({"type": "user"}, False)])
def test_a_new_type_of_record_is_a_fact_and_a_changed_one_a_fault(places, line, ok):
    ClaudeSession(places.claude_home).prompt().append(line)

    assert check(places, "Claude Code records").ok is ok


def test_coworks_homes_are_offered_where_they_exist(places, home, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_config_dir", lambda name, **_: str(home / name))
    assert check(places, "Cowork") is None
    os.makedirs(home / "Claude" / "local-agent-mode-sessions")

    assert "local_*" in check(places, "Cowork").remedy


def test_a_file_that_cannot_be_read_is_named_without_its_project(places):
    path = ClaudeSession(places.claude_home, "/home/user/merger").path
    found = check(places, "Problem", doctor.AppFacts("0", None, [f"cannot read {path}"], {}))

    assert (path.name in found.detail, "merger" in found.detail) == (True, False)


def test_the_command_names_a_peer_that_the_app_knows_to_be_outdated(monkeypatch, capsys):
    facts = doctor.AppFacts("0.2.0", None, [], {}, outdated_peers=["buildbox"])
    monkeypatch.setattr(command, "ask_if_running", lambda operation: asdict(facts))

    command.run_doctor(Namespace(json=False))

    assert "buildbox" in capsys.readouterr().out
