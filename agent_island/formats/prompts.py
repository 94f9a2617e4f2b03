"""What a person typed, without the context that a client wraps around it."""

import re

from agent_island.core.previews import clip

MAX_WRAPPERS = 16
# Clients name their tags with a hyphen or an underscore, which HTML that a person pastes does not.
_OPENING_TAG = re.compile(r"\s*<([a-z]+[-_][\w-]+|heartbeat)(?:\s[^>]{0,400})?>")


def typed_text(prompt: str | None) -> str | None:
    rest = prompt or ""
    for _ in range(MAX_WRAPPERS):
        if not (opening := _OPENING_TAG.match(rest)):
            break
        _, closing, after = rest.partition(f"</{opening[1]}>")
        if not closing:
            break
        rest = after
    return clip(rest.strip())


def tagged(text: str, tag: str) -> str | None:
    """The content of the first such tag."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip() or None
