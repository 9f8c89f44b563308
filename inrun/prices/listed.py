"""Looks a model up in genai-prices, and in the few prices that inrun carries beside it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING

from inrun.prices.names import LOCAL_PROVIDERS, bedrock_id, claude_name, regional_factor
from inrun.prices.price import CARRIED, LIST, PerMillion, Price
from inrun.prices.tariff import DAY, Period, Tariff

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

# What the list lacks, as Claude Code 2.1.358 bills it.
_CARRIED = {
    "claude-opus-5-6": PerMillion(4, 20, 0.2, 5),
    "claude-sonnet-5-6": PerMillion(2, 10, 0.1, 2.5),
    "claude-mythos-5-1": PerMillion(10, 50, 0.25, 12.5),
}
_MODE_KEYS = ("speed", "service_tier", "processing")
_BEDROCK_WRAPPING = re.compile(r"^(?:[a-z-]+\.){1,2}|(?:-v\d+)?(?::\w+)*$")


def listed_tariff(model: str, provider: str) -> Tariff:
    """Empty for an unknown model. The first call takes longer than most commands do."""
    if provider in LOCAL_PROVIDERS:
        return {}
    tariff: Tariff = {}
    # The seller's own prices come first, and the maker's fill in.
    for name, seller, factor in _places_to_look(model, provider):
        for mode, periods in _tariff(name, seller).items():
            tariff.setdefault(mode, [Period(p.since, p.time_of_day, p.price.times(factor)) for p in periods])
    return tariff


def _places_to_look(model: str, provider: str) -> Iterator[tuple[str, str | None, float]]:
    bedrock, claude = bedrock_id(model), claude_name(model)
    route, _, rest = model.partition("/")
    if bedrock:
        yield bedrock, "aws", 1
    elif provider and not (claude and provider == "anthropic"):
        yield model, provider, 1
    if route == "openrouter":
        yield rest, route, 1
    # A gateway or subscription that is not listed is estimated at the price of the model's maker.
    if claude:
        yield claude, "anthropic", regional_factor(model)
        yield f"{claude}-0", "anthropic", regional_factor(model)
    else:
        yield (
            _BEDROCK_WRAPPING.sub("", bedrock) if bedrock else model.rpartition("/")[2].split("@")[0],
            None,
            1,
        )


def _tariff(name: str, seller: str | None) -> Tariff:
    from genai_prices.data_snapshot import get_snapshot

    with suppress(LookupError):
        model = get_snapshot().find_provider_model(name, None, seller, None)[1]
        # The list matches some names by their start, and would take a later version for an earlier one.
        if claude_name(model.id) in (claude_name(name), None):
            return _tariff_of(model)
    if seller == "anthropic" and name in _CARRIED:
        return {"": [Period(0, 0, _CARRIED[name].per_token(name, CARRIED))]}
    return {}


def _tariff_of(model: "ModelInfo") -> Tariff:
    from genai_prices.types import StartDateConstraint, TimeOfDateConstraint

    def since(constraint: object) -> int:
        if not isinstance(constraint, StartDateConstraint):
            return 0
        return int(datetime.combine(constraint.start_date, time(), UTC).timestamp())

    variants = model.price_variants or []
    constraints = [each.constraint for each in (model.prices if isinstance(model.prices, list) else ())]
    constraints += [each.constraint for each in variants]
    days, times = {0, *map(since, constraints)}, {0}
    for each in constraints:
        if isinstance(each, TimeOfDateConstraint):
            for edge in (each.start_time, each.end_time):
                moment = datetime.combine(datetime.fromtimestamp(DAY, UTC), edge, edge.tzinfo or UTC)
                times.add(int(moment.timestamp()) % DAY)
    # A mode is older than its entry in the list, so its first price holds for earlier days too.
    first_days = {"": 0}
    for variant in variants:
        for mode in filter(None, map(variant.when.get, _MODE_KEYS)):
            first_days[mode] = min(since(variant.constraint), first_days.get(mode, 2**62))
    tariff: Tariff = {}
    for mode, first_day in first_days.items():
        for day, second in sorted((day, second) for day in days if day >= first_day for second in times):
            at = datetime.fromtimestamp(day + second, UTC)
            if price := _price(model.get_prices(at, dict.fromkeys(_MODE_KEYS, mode)), model.id):
                tariff.setdefault(mode, []).append(Period(day, second, price))
    return tariff


def _price(listed: "ModelPrice", model: str) -> Price | None:
    rates = {
        name: rate
        for name in PerMillion.__struct_fields__
        if (rate := getattr(listed, f"{name}_mtok")) is not None
    }
    if "input" not in rates or "output" not in rates:
        return None

    def above(tokens: int) -> Price:
        per_million = PerMillion(**{name: _rate_above(rate, tokens) for name, rate in rates.items()})
        return per_million.per_token(model, LIST)

    starts = {tier.start for rate in rates.values() if not isinstance(rate, Decimal) for tier in rate.tiers}
    return above(0).with_tiers({start: above(start) for start in starts})


def _rate_above(rate: "Decimal | TieredPrices", tokens: int) -> float:
    if isinstance(rate, Decimal):
        return float(rate)
    return float(next((tier.price for tier in reversed(rate.tiers) if tier.start <= tokens), rate.base))
