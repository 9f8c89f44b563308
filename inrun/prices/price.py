"""The price of a model's tokens."""

from dataclasses import dataclass, field, replace
from typing import Annotated

from msgspec import Meta, Struct

from inrun.prices.names import is_gpt_5_6_or_later
from inrun.trace import Usage

# Where a price can come from, beside a host's name.
SETTINGS, LIST, CARRIED = "settings", "list", "inrun"
_MILLION = 1_000_000


@dataclass(frozen=True)
class Price:
    """US dollars per token. `fee` is what one request pays on top, for its web searches."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    tiers: tuple[tuple[int, "Price"], ...] = ()
    """Ascending prompt sizes, each with the price of the whole request once the prompt is larger."""
    fee: float = 0
    source: str = field(default=LIST, compare=False)

    def for_prompt(self, tokens: int) -> "Price":
        """The price of a request with that many input tokens, cached or not."""
        return next((price for start, price in reversed(self.tiers) if tokens > start), self)

    def input_cost(self, usage: Usage) -> float:
        """Of one request."""
        price = self.for_prompt(usage.prompt)
        return (
            usage.input * price.input
            + usage.cache_read * price.cache_read
            + (usage.cache_write - usage.cache_write_1h) * price.cache_write
            + usage.cache_write_1h * price.cache_write_1h
        )

    def cost(self, usage: Usage) -> float:
        """Of one request."""
        output = (usage.output + usage.reasoning) * self.for_prompt(usage.prompt).output
        return self.input_cost(usage) + output + self.fee

    def times(self, factor: float, fee: float = 0) -> "Price":
        return Price(
            self.input * factor,
            self.output * factor,
            self.cache_read * factor,
            self.cache_write * factor,
            self.cache_write_1h * factor,
            tuple((start, price.times(factor, fee)) for start, price in self.tiers),
            fee,
            self.source,
        )

    def with_tiers(self, tiers: "dict[int, Price]") -> "Price":
        return replace(self, tiers=tuple((start, tiers[start]) for start in sorted(tiers)))


_Dollars = Annotated[float, Meta(ge=0, le=_MILLION)]


class PerMillion(Struct, forbid_unknown_fields=True):
    """US dollars per million tokens, as price lists give them."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None
    cache_write_1h: _Dollars | None = None

    def per_token(self, model: str, source: str) -> Price:
        """With no rate of their own, cached tokens cost what other input does, or what the maker adds."""
        read = self.input if self.cache_read is None else self.cache_read
        write = self.cache_write
        if write is None:
            write = self.input * (1.25 if is_gpt_5_6_or_later(model) else 1)
        write_1h = self.cache_write_1h
        if write_1h is None:
            write_1h = 2 * self.input if "claude" in model else write
        return Price(
            self.input / _MILLION,
            self.output / _MILLION,
            read / _MILLION,
            write / _MILLION,
            write_1h / _MILLION,
            source=source,
        )
