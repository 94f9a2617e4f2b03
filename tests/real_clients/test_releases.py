"""The manual's table of what older releases cannot do, which decides the skips."""

import subprocess
import sys

import pytest

from tests.support.real_clients.releases import MANUAL, is_named, lacks, why_skipped


def test_a_row_excuses_only_its_own_client_release_and_tests():
    test_id = (
        "tests/real_clients/test_warden.py::test_one_client_supervises_the_other[claude-codex]"
    )

    assert "no queue" in why_skipped(test_id, "codex", "0.142.0")
    assert why_skipped(test_id, "codex", "0.177.3") is None
    assert why_skipped(test_id, "claude", "2.1.119") is None


@pytest.mark.clients
def test_each_name_in_the_table_is_part_of_some_tests_id():
    command = [sys.executable, "-m", "pytest", "-q", "--collect-only", "-m", "clients"]
    folders = ["tests/real_clients", "tests/desktop"]
    ids = subprocess.check_output(
        [*command, *folders], cwd=MANUAL.parents[2], text=True
    ).splitlines()

    parts = [part for lack in lacks() for part in lack.tests]
    assert [part for part in parts if not any(is_named(each, part) for each in ids)] == []
