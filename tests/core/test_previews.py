import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_island.core.previews import MAX_PREVIEW_CHARS, MAX_SOURCE_CHARS, preview, printable

BODY = "Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7"
SECRETS = [
    f"sk-{BODY}",
    f"sk-ant-api03-{BODY}",
    f"ghp_{BODY}",
    f"github_pat_{BODY}",
    f"xoxb-{BODY}",
    "AKIA" + BODY.upper()[:16],
    f"eyJ{BODY}.{BODY}.{BODY}",
    f"-H 'Authorization: Bearer {BODY}'",
    f"Authorization: Basic {BODY}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
    f"-----BEGIN PRIVATE KEY-----\n{BODY}",
    f"postgres://admin:{BODY}@db/app",
    f"API_KEY={BODY}",
    f"export DB_PASSWORD='two {BODY}'",
    f'{{"client_secret": "{BODY}"}}',
    f"--password {BODY}",
    f"sk-\x1b[0m{BODY}",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_masked(secret):
    shown = preview(f"run {secret} now")

    assert shown.startswith("run ")
    assert "zq7" not in shown.lower()


@pytest.mark.parametrize("secret", SECRETS)
def test_padding_exposes_no_piece_of_a_secret(secret):
    for inside in range(len(secret) + 1):
        cut_by_the_limit = " " * (MAX_SOURCE_CHARS - inside) + secret + " tail"
        cut_by_shortening = "x" * (MAX_PREVIEW_CHARS - inside - 1) + " " + secret
        for text in (cut_by_the_limit, cut_by_shortening):
            assert "zq" not in (preview(text) or "").lower()


@pytest.mark.parametrize(
    "text",
    [
        "git push --force origin main",
        "task-runner-configuration",
        "if key == other",
        "PATH=/usr/bin make",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert preview(text) == text


@given(st.text(st.characters(codec=None), max_size=400))
def test_a_preview_is_one_short_safe_line(text):
    shown = preview(text) or ""

    assert len(shown) <= MAX_PREVIEW_CHARS
    assert not any(char < " " or "\x7f" <= char <= "\x9f" for char in shown)
    assert shown.encode().decode() == shown


def test_a_terminal_is_given_nothing_to_obey():
    assert printable("a\x1b]0;title\x07b\x1b[2Jc\x9b\r\u202e\ud83d\n\td") == "abc\n\td"
