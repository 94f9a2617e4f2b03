"""A process that looks like a client which records none: by its name, folder and terminal."""

import atexit
import os
import subprocess
import sys
from pathlib import Path

import pytest

needs_terminals = pytest.mark.skipif(sys.platform != "linux", reason="needs ttys, and /bin/sh")
TAKE_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


def start_as(program, folder, *arguments):
    """It ends with the test's process at the latest, as its terminal then closes."""
    link = Path(os.environ["HOME"], "programs", program)
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to("/bin/sh")
    ours, theirs = os.openpty()
    command = [sys.executable, "-c", TAKE_TERMINAL, link, "-c", "echo; read -r _", *arguments]
    process = subprocess.Popen(command, stdin=theirs, cwd=folder)
    os.close(theirs)
    process.terminal = open(ours, "rb", buffering=0)  # noqa: SIM115
    process.terminal.read(1)
    atexit.register(end, process)
    return process


def end(process):
    process.kill()
    process.wait()
    process.terminal.close()
