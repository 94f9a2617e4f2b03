import socket
from contextlib import closing

import pytest

from tests.support.ntfy import Ntfy


@pytest.fixture(autouse=True)
def every_machine_is_called_box(monkeypatch, cut_handshakes):
    monkeypatch.setattr(socket, "gethostname", lambda: "box.example.org")


@pytest.fixture
def ntfy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with closing(Ntfy()) as server:
        yield server
