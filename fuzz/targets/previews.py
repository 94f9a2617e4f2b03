"""A preview is one safe line, and shows no secret."""

from agent_island.core import previews
from fuzz.oracles import check_line
from fuzz.values import UNSAFE


def prepare():
    secret = "Zq7" * 8
    for char in UNSAFE:
        check_line(previews.preview(f"a{char} b"))
    secrets = [f"sk-{secret}", f"Bearer {secret}", f"https://me:{secret}@host", f"ghp_{secret}"]

    def check(source):
        before, after = (source.ConsumeUnicode(source.ConsumeIntInRange(0, 300)) for _ in range(2))
        padding = " " * source.ConsumeIntInRange(1, previews.MAX_SOURCE_CHARS)
        shown = (
            previews.preview(f"{before}{padding}{source.PickValueInList(secrets)} {after}") or ""
        )
        assert len(shown) <= previews.MAX_PREVIEW_CHARS
        check_line(shown)
        assert "Zq" not in shown or "Z" in before + after

    return check
