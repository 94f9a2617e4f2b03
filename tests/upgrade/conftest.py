import os
from contextlib import ExitStack, closing

import pytest

from tests.support.ntfy import Ntfy
from tests.support.releases import THIS_RELEASE, Machine, first_release
from tests.support.warden import InboxClaude


@pytest.fixture(autouse=True)
def _isolated(request):
    """The tests with the first release switch LAN discovery on."""
    if request.node.get_closest_marker("upgrade"):
        assert os.environ.get("ISLAND_ISOLATED") == "yes", "run them with .ci/upgrade"


@pytest.fixture
def old(home):
    return Machine(home / "old", first_release())


@pytest.fixture
def new(home):
    return Machine(home / "new", THIS_RELEASE)


@pytest.fixture
def claude_on():
    """Makes an open Claude Code session that takes messages."""
    with ExitStack() as made:
        yield lambda machine, folder="docs": made.enter_context(
            closing(InboxClaude(machine.claude_home, f"/home/user/{folder}"))
        )


@pytest.fixture
def ntfy():
    with closing(Ntfy()) as server:
        yield server
