"""What a request costs, and what one more token in it would have.

Costs are in dollars, or, for a model without a price, in billed tokens at the usual cache weights.
"""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from inrun.prices import Price
from inrun.trace import Request, Usage

PriceOf = Callable[[Request], Price | None]

_MOST_UNPRICED = 0.1
UNIT_PRICE = Price(input=1, output=5, cache_read=0.1, cache_write=1.25, cache_write_1h=2)


@dataclass(frozen=True, slots=True)
class Rates:
    """Billed tokens per token, in one request. `usd` turns billed tokens into dollars; None if unpriced."""

    read: float
    write: float
    output: float
    billed_input: float
    # How much of the request before this one was read from the cache.
    hit_share: float
    usd: float | None

    @classmethod
    def of(cls, usage: Usage, before: Usage | None, price: Price | None) -> "Rates":
        usd = price.for_prompt(usage.prompt).input if price else None
        price = price.for_prompt(usage.prompt) if price and usd else UNIT_PRICE
        write = 1.0
        if usage.cache_write:
            hourly = usage.cache_write_1h / usage.cache_write
            write = (hourly * price.cache_write_1h + (1 - hourly) * price.cache_write) / price.input
        read = price.cache_read / price.input
        billed = usage.input + usage.cache_read * read + usage.cache_write * write
        hit_share = min(1, usage.cache_read / max(1, (before or usage).prompt))
        return cls(read, write, price.output / price.input, billed, hit_share, usd)

    def carry(self, tokens: float, tokens_before: float) -> float:
        """Text that is new is written; text that was there is read as far as the cache hit."""
        old = min(tokens, tokens_before)
        return (
            old * (self.hit_share * self.read + (1 - self.hit_share) * self.write)
            + (tokens - old) * self.write
        )

    def carry_first(self, tokens: float) -> float:
        """Tools open the prompt, so any hit covers them, even on an entry of another session."""
        return tokens * (self.read if self.hit_share else self.write)


class Cost(Struct, frozen=True, gc=False):
    """An amount that still adds up when some models have no price.

    `unpriced_tokens` is the part of `billed_tokens` that `usd` leaves out.
    """

    billed_tokens: float = 0
    usd: float = 0
    unpriced_tokens: float = 0

    @classmethod
    def of(cls, billed_tokens: float, rates: Rates) -> "Cost":
        if rates.usd is None:
            return cls(billed_tokens, 0, billed_tokens)
        return cls(billed_tokens, billed_tokens * rates.usd)

    @property
    def is_unpriced(self) -> bool:
        return self.unpriced_tokens > 0 and not self.usd

    @property
    def is_priced(self) -> bool:
        """Whether its dollars can stand for the whole."""
        return self.usd > 0 and self.unpriced_tokens <= _MOST_UNPRICED * self.billed_tokens

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.billed_tokens + other.billed_tokens,
            self.usd + other.usd,
            self.unpriced_tokens + other.unpriced_tokens,
        )

    def __sub__(self, other: "Cost") -> "Cost":
        return self + other * -1

    def __mul__(self, factor: float) -> "Cost":
        return Cost(self.billed_tokens * factor, self.usd * factor, self.unpriced_tokens * factor)


def output_cost(usage: Usage, price: Price | None) -> Cost:
    rates = Rates.of(usage, None, price)
    return Cost.of((usage.output + usage.reasoning) * rates.output, rates)


def fee_cost(usage: Usage, price: Price | None) -> Cost:
    """What the request paid beside its tokens."""
    if not price or not price.fee:
        return Cost()
    per_token = price.for_prompt(usage.prompt).input
    return Cost(price.fee / per_token if per_token else 0, price.fee)


def request_cost(usage: Usage, price: Price | None) -> Cost:
    rates = Rates.of(usage, None, price)
    return Cost.of(rates.billed_input, rates) + output_cost(usage, price) + fee_cost(usage, price)


def uncached_rate(usage: Usage, rates: Rates) -> float:
    """Billed tokens for each token of the prompt that was not read from the cache."""
    uncached = usage.input + usage.cache_write
    return (usage.input + usage.cache_write * rates.write) / uncached if uncached else rates.write
