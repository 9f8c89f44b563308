"""What tokens cost, and how long a provider keeps them cached."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

import msgspec

from inrun.errors import InrunError
from inrun.settings import Folders
from inrun.settings.loading import file_options
from inrun.trace import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, TieredPrices

_MILLION = 1_000_000
_LOCAL_PROVIDERS = frozenset({"ollama", "lmstudio", "llama.cpp", "llamacpp", "vllm", "local"})
_BEDROCK_ID = re.compile(r"(?:[a-z-]+\.)?anthropic\.")
_OPENAI_MODEL = re.compile(r"gpt-\d|o\d|codex")
_GPT_VERSION = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
# Input, output, cache read and cache write of what the list lacks, as Claude Code 2.1.358 bills them.
_CARRIED = {
    "claude-opus-5-6": (4, 20, 0.2, 5),
    "claude-sonnet-5-6": (2, 10, 0.1, 2.5),
    "claude-mythos-5": (10, 50, 1, 12.5),
    "claude-mythos-5-1": (10, 50, 0.25, 12.5),
}


@dataclass(frozen=True)
class Price:
    """US dollars per token."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    tiers: tuple[tuple[int, "Price"], ...] = ()
    """Ascending prompt sizes, each with the price of the whole request once the prompt is larger."""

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
        return (
            self.input_cost(usage) + (usage.output + usage.reasoning) * self.for_prompt(usage.prompt).output
        )


@dataclass(frozen=True)
class CacheLife:
    """Idle seconds that a cached prompt can be expected to last, and after which it is surely gone."""

    usual: int
    longest: int


def price_of(model: str, provider: str | None = None, at: datetime | None = None) -> Price | None:
    """The user's own price, else the API price at that time (default: now). None if unknown."""
    model, provider = model.lower(), provider.lower() if provider else None
    overrides = own_prices()
    if own := overrides.get(f"{provider}/{model}") or overrides.get(model):
        return own
    listed = None if provider in _LOCAL_PROVIDERS else _listed_model(model, provider)
    if not listed and provider not in _LOCAL_PROVIDERS and model in _CARRIED:
        return _Rates(*_CARRIED[model]).per_token(model)
    return _listed_price(listed, at.astimezone(UTC) if at else datetime.now(UTC)) if listed else None


def cache_life(provider: str, model: str) -> CacheLife | None:
    """None where no limit is documented, which includes Gemini's and DeepSeek's implicit caches."""
    provider, model = provider.lower(), model.lower()
    if provider in _LOCAL_PROVIDERS:
        return None
    if "claude" in model:
        # A cache mark asks for five minutes or an hour, on Bedrock and through gateways too.
        return CacheLife(usual=5 * 60, longest=60 * 60)
    if _is_gpt_5_6_or_later(model):
        # OpenAI promises 30 minutes, or 12 hours on request, and may keep it longer. A day is the most
        # that it names for any model.
        return CacheLife(usual=30 * 60, longest=24 * 60 * 60)
    if provider in ("openai", "azure") and _OPENAI_MODEL.match(model):
        # Five to ten minutes in memory; up to a day with extended retention, which inrun cannot see.
        return CacheLife(usual=5 * 60, longest=24 * 60 * 60)
    return None


def _is_gpt_5_6_or_later(model: str) -> bool:
    gpt = _GPT_VERSION.search(model)
    return gpt is not None and (int(gpt[1]), int(gpt[2] or 0)) >= (5, 6)


_Dollars = Annotated[float, msgspec.Meta(ge=0, le=_MILLION)]


class _Rates(msgspec.Struct, forbid_unknown_fields=True):
    """US dollars per million tokens, as price lists give them."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None
    cache_write_1h: _Dollars | None = None

    def per_token(self, model: str) -> Price:
        """With no rate of their own, cached tokens cost what other input does."""
        read = self.input if self.cache_read is None else self.cache_read
        write = self.cache_write
        if write is None:
            write = self.input * (1.25 if _is_gpt_5_6_or_later(model) else 1)
        write_1h = self.cache_write_1h
        if write_1h is None:
            # Resellers' lists leave out Anthropic's rule.
            write_1h = 2 * self.input if "claude" in model else write
        return Price(
            self.input / _MILLION,
            self.output / _MILLION,
            read / _MILLION,
            write / _MILLION,
            write_1h / _MILLION,
        )


def own_prices() -> dict[str, Price]:
    prices = {}
    for model, table in file_options().prices.items():
        try:
            prices[model.lower()] = msgspec.convert(table, _Rates).per_token(model.lower())
        except msgspec.ValidationError as error:
            raise InrunError(
                f'{Folders.of_user().settings} has a bad price for "{model}": {error}. Give each model a '
                'table with a quoted name, such as [prices."gpt-5.1"], holding input and output in dollars '
                "per million tokens, and optionally cache_read, cache_write and cache_write_1h."
            ) from error
    return prices


@lru_cache(maxsize=256)
def _listed_model(model: str, provider: str | None) -> "ModelInfo | None":
    # Importing this takes longer than most commands do.
    from genai_prices.data_snapshot import get_snapshot

    if provider is None and _BEDROCK_ID.match(model):
        provider = "aws"
    # A gateway or subscription that is not listed is estimated at the price of the model's maker.
    for name, seller in ((model, provider), (model.rpartition("/")[2], None)):
        try:
            return get_snapshot().find_provider_model(name, None, seller, None)[1]
        except LookupError:
            continue
    return None


def _listed_price(model: "ModelInfo", at: datetime) -> Price | None:
    listed = model.get_prices(at)
    rates = {
        name: rate
        for name in _Rates.__struct_fields__
        if (rate := getattr(listed, f"{name}_mtok")) is not None
    }
    if "input" not in rates or "output" not in rates:
        return None

    def above(tokens: int) -> Price:
        return _Rates(**{name: _rate_above(rate, tokens) for name, rate in rates.items()}).per_token(model.id)

    starts = {tier.start for rate in rates.values() if not isinstance(rate, Decimal) for tier in rate.tiers}
    return replace(above(0), tiers=tuple((start, above(start)) for start in sorted(starts)))


def _rate_above(rate: "Decimal | TieredPrices", tokens: int) -> float:
    if isinstance(rate, Decimal):
        return float(rate)
    return float(next((tier.price for tier in reversed(rate.tiers) if tier.start <= tokens), rate.base))
