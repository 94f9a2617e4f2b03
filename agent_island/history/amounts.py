"""Tokens with their estimated cost."""

from collections.abc import Collection
from typing import NamedTuple

from agent_island.core import wording
from agent_island.core.previews import one_line, shorten
from agent_island.core.wire import Json

ESTIMATE = "an estimate at API prices"
MAX_NAMES_CHARS = 200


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


def unpriced_text(tokens: int, models: Collection[str | None]) -> str:
    """Says which models have no price. None stands for one that a transcript does not name."""
    lead = f"{wording.count(tokens)} tokens have no price"
    names = shorten(", ".join(one_line(model) for model in models if model), MAX_NAMES_CHARS)
    if not names:
        return f"{lead}, because their model is not known."
    return f"{lead}: {names}{'' if all(models) else ', and a model that is not known'}."
