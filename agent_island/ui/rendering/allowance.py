"""How much of a request or a reply is shown, and with its secrets or without."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from agent_island.core.masking import MASK, mask

MAX_CHARS, MAX_LINES = 64_000, 1_500
OVERLAP_CHARS = 8_192  # Masked beyond the cut, since half of a secret matches no pattern
CUT = (
    f"It is cut at {MAX_CHARS:,} characters or {MAX_LINES:,} lines. Open the session for the rest."
)


class Allowance:
    """All the texts of one request or reply pass through one of these."""

    def __init__(self, *, reveals: bool) -> None:
        self.has_secrets = self.is_cut = False
        self._reveals = reveals
        self._chars, self._lines = MAX_CHARS, MAX_LINES

    @property
    def is_spent(self) -> bool:
        """Ask before adding an item. If it is spent, the whole counts as cut."""
        spent = self._chars <= 0 or self._lines <= 0
        self.is_cut |= spent
        return spent

    def text(self, whole: str | None) -> str:
        if not whole or self.is_spent:
            return ""
        head = whole[: self._chars + OVERLAP_CHARS]
        masked = mask(head)
        self.has_secrets |= masked != head
        shown = head if self._reveals else masked
        # Masks shorten a text, and must not draw the unsure end of the overlap into view.
        limit = self._chars if head == whole else min(self._chars, len(shown) - OVERLAP_CHARS)
        lines = shown[: max(limit, 0)].split("\n", self._lines)[: self._lines]
        kept = "\n".join(lines)
        if len(kept) < len(shown) or head != whole:
            self.is_cut, self._chars = True, 0
        self._chars, self._lines = self._chars - len(kept), self._lines - len(lines)
        return kept

    def diff(self, lines: Sequence[str]) -> list[str]:
        """Each stretch with one sign is masked without that sign, as it stands in its file."""
        self.is_cut |= len(lines) > MAX_LINES
        shown = []
        for sign, same in groupby(self._without_keys(lines[:MAX_LINES]), lambda line: line[:1]):
            if self.is_spent:
                break
            body = "\n".join(line[1:].removesuffix("\r") for line in same)
            shown += [sign + line for line in self.text(body).split("\n")]
        return shown

    def _without_keys(self, lines: Sequence[str]) -> Iterator[str]:
        """A private key's changed lines stand apart from the line that tells what they are."""
        is_in_key = False
        for line in lines:
            if "-----" in line:
                is_in_key = "BEGIN" in line and "PRIVATE KEY" in line
            elif is_in_key and re.fullmatch(r".\s*[A-Za-z0-9+/=]+\s*", line):
                self.has_secrets = True
                yield line if self._reveals else line[0] + MASK
                continue
            yield line
