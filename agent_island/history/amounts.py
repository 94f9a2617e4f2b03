"""Tokens with their estimated cost."""

from typing import NamedTuple

from agent_island.core import wording
from agent_island.core.wire import Json

ESTIMATE = "an estimate at API prices"


class Amounts(NamedTuple):
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    priced_usd: float = 0.0
    unpriced: int = 0  # Tokens

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    @property
    def cost_usd(self) -> float | None:
        """The cost of the tokens that have a price, or None if none has."""
        return round(self.priced_usd, 8) if self.tokens > self.unpriced else None

    @property
    def cost_text(self) -> str:
        """With a plus if it leaves something out."""
        is_part = self.unpriced and self.cost_usd is not None
        return wording.dollars(self.cost_usd) + ("+" if is_part else "")

    def as_json(self) -> Json:
        return {
            "inputTokens": self.input,
            "cacheReadTokens": self.cache_read,
            "cacheWriteTokens": self.cache_write,
            "outputTokens": self.output,
            "costUsd": self.cost_usd,
            "unpricedTokens": self.unpriced,
        }
