"""Which releases are being tried, and the tests that the manual's table excuses them from."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

MANUAL = Path(__file__).parents[3] / "docs" / "contributing" / "real-clients.md"
NAMES = {"Codex": "codex", "Claude Code": "claude"}
_ROW = re.compile(r"^\| (Codex|Claude Code) ([0-9., ]+) \| (.+) \| (.+) \|$", re.MULTILINE)


class Lack(NamedTuple):
    client: str
    releases: list[str]
    cause: str
    tests: list[str]  # Each is part of a test's id, with `*` for anything


def lacks():
    return [
        Lack(NAMES[name], releases.split(", "), cause, re.findall("`(.+?)`", tests))
        for name, releases, cause, tests in _ROW.findall(MANUAL.read_text("utf-8"))
    ]


def release_of(client, installed):
    """`.ci/install-clients` names its folder for both releases."""
    return re.fullmatch("codex-(?P<codex>.+)-claude-(?P<claude>.+)", installed.name)[client]


def is_before(release, other):
    return [*map(int, re.findall("[0-9]+", release))] < [*map(int, other.split("."))]


def is_named(test_id, part):
    return fnmatchcase(test_id, f"*{part.replace('[', '[[]')}*")


def why_skipped(test_id, client, release):
    for lack in lacks():
        named = any(is_named(test_id, part) for part in lack.tests)
        if named and lack.client == client and release in lack.releases:
            return f"{client} {release}: {lack.cause}"
    return None
