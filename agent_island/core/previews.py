"""Outside text made safe to show: no control characters, and no secrets."""

import re
from functools import lru_cache

MAX_SOURCE_CHARS = 15_360
MAX_PREVIEW_CHARS = 240
MASK = "[hidden]"

_ANSI = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
# Controls other than tab and newline, lone surrogates, and the marks that reorder text.
_UNSAFE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]"

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?|authorization|(?:api|access|private)key"
    r"|[_.-](?:key|pass|pwd|pat|auth)|(?-i:\bKEY|\bPASS|(?<=[a-z])Key))"
)
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s"']+)"""
# Each pattern is a part to keep, then the secret. None may backtrack further than a fixed length.
# Its key has words, one of which is in all that it matches: most texts then need no pattern at all.
_SECRETS = {
    "-----begin": r"()-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----(?s:.*?)"
    r"(?:-----END [^-]*-----|\Z)",
    "bearer authorization": r"(?i)(\b(?:bearer\s+(?=[\w.~+/=-]{8})"
    r"|authorization[\"']?\s*:\s*[\"']?\w{1,12} ))[\w.~+/=-]+",
    "@": r"(://[^\s:/@]{0,256}:)[^\s/]{1,1024}(?=@)",
    "pass secret token credential auth key pwd _pat .pat -pat": rf"(?i)({_SECRET_NAME}"
    rf"(?:[_-][a-z0-9_]{{1,40}})?(?:\s?=\s?|[\"']\s?:\s?))(?!=){_VALUE}",
    "passw key secret token": r"(?i)((?:pass(?:word|wd)|[_-](?:key|secret|token)):\s?"
    rf"|--(?:password|token|api-key) ){_VALUE}",
    "eyj": r"()(?<![\w-])eyJ[\w-]{4,}+\.[\w-]{4,}+(?:\.[\w-]*)?",
    "- _ aiza ya29": r"()(?<![A-Za-z0-9])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-"
    r"|xox[a-z]-|xapp-|AIza|ya29\.|whsec_|dop_v1_|shpat_|pypi-Ag)[\w-]{8,}",
    "akia asia npm_ hf_ gsk_ xai-": r"()(?<![A-Za-z0-9])(?:(?:AKIA|ASIA)[A-Z0-9]{12,}"
    r"|(?:npm|hf|gsk)_[A-Za-z0-9]{20,}|xai-\w{20,})",
    "hooks": r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]+",
}


def printable(text: str) -> str:
    """The text without anything that a terminal would obey. Lines and tabs stay."""
    return text if text.isprintable() else re.sub(f"{_ANSI}|{_UNSAFE}", "", text)


def one_line(text: str) -> str:
    return " ".join(printable(text.replace("\r", " ")).split())


def mask(text: str) -> str:
    lowered = text.casefold()
    for words, pattern in _SECRETS.items():
        if any(word in lowered for word in words.split()):
            text = re.sub(pattern, rf"\1{MASK}", text)
    return text


def clip(text: str | None) -> str | None:
    """As much as `preview` will ever look at, for text that is kept until it is shown."""
    return text[: MAX_SOURCE_CHARS + 1] if text else None


def shorten(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else text[: max_chars - 1].rstrip() + "…"


@lru_cache(maxsize=256)
def preview(text: str | None) -> str | None:
    """One short line of the text, or None if nothing is left to show."""
    if not text:
        return None
    line = one_line(text[:MAX_SOURCE_CHARS])
    if len(text) > MAX_SOURCE_CHARS:
        # The cut may fall inside a secret, and half of one matches no pattern.
        edge = text[MAX_SOURCE_CHARS - 1 : MAX_SOURCE_CHARS + 1]
        if not any(char in " \t\r\n" for char in edge):
            line = line.rpartition(" ")[0]
        line = f"{line} …" if line else ""
    return shorten(mask(line), MAX_PREVIEW_CHARS) or None
