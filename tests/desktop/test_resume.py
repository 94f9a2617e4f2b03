import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_island.core.resume import home_variables, resume_line
from agent_island.desktop.jump import resume_command
from tests.support.terminals import a_session, posix_only


@posix_only
@given(st.text(st.sampled_from("a '\"$`\\;&|*~#!\né"), max_size=12))
def test_a_pasted_line_gives_the_client_its_words_unchanged(home, text):
    folder = home / f"x{text}"
    folder.mkdir(exist_ok=True)
    line = resume_line(a_session("codex", cwd=str(folder), home=f"/x{text}"), text)
    client = """codex() { printf '%s\\0' "$PWD" "$CODEX_HOME" "$@"; }"""

    said = subprocess.check_output(["sh", "-c", f"{client}; {line}"]).decode().split("\0")

    assert said == [str(folder), f"/x{text}", "resume", "id-1", text, ""]


def test_a_windows_session_gets_a_line_for_powershell():
    session = a_session(cwd="C:\\Ann's $work\u2019", home="D:\\claude")

    assert resume_line(session, "--autocompact", "400000") == (
        "Set-Location -LiteralPath 'C:\\Ann''s $work\u2019\u2019' -ErrorAction Stop;"
        " $env:CLAUDE_CONFIG_DIR = 'D:\\claude'; claude --resume id-1 --autocompact 400000"
    )


@pytest.mark.parametrize(
    ("its_home", "user_home", "named"),
    [
        ("/home/ann/.claude", "/home/ann", False),
        ("/home/ann/.claude", None, False),
        ("C:\\Users\\Ann\\.claude", "c:\\users\\ann", False),
        ("\\\\wsl.localhost\\Ubuntu\\home\\ann\\.claude", "C:\\Users\\Ann", False),
        ("/srv/project/.claude", "/home/ann", True),
        ("/home/ann/.claude-work", None, True),
    ],
)
def test_only_an_unusual_home_is_named(its_home, user_home, named):
    assert bool(home_variables(a_session(home=its_home), user_home)) is named


def test_an_id_cannot_become_an_option():
    assert resume_command(a_session(session_id="--print")) == "claude --resume print"
