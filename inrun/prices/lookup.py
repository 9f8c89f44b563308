"""Finds a request's price: the user's own, then the list's, then what a host has said."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache

import msgspec

from inrun.errors import InrunError
from inrun.prices.kept import Listed, Quote, keep, kept, list_edition
from inrun.prices.names import claude_name, split_mode, without_window
from inrun.prices.price import SETTINGS, PerMillion, Price
from inrun.prices.tariff import Tariff, price_in
from inrun.settings import Folders
from inrun.settings.loading import file_options
from inrun.trace import Charges

# From Anthropic's price page. OpenAI asks the same for a search.
_WEB_SEARCH_USD = 0.01
_US_ONLY_FACTOR = 1.1
_BATCH_FACTOR = 0.5
# Of an Opus for which the list has no fast price, as Claude Code 2.1.358 bills it.
_FAST_FACTORS, _USUAL_FAST_FACTOR = {"claude-opus-4-6": 6, "claude-opus-4-7": 6}, 2

_look_up_elsewhere: list[Callable[[str, str], None]] = []


def price_of(
    model: str, provider: str | None = None, at: datetime | None = None, charges: Charges | None = None
) -> Price | None:
    """At that time (default: now), and with a request's `charges`. None if unknown. It asks no host."""
    model, provider = without_window(model.lower()), (provider or "").lower()
    price = _token_price(
        model, provider, charges.mode if charges else "", at.timestamp() if at else time.time()
    )
    if price and charges:
        return price.times(_US_ONLY_FACTOR if charges.us_only else 1, charges.web_searches * _WEB_SEARCH_USD)
    return price


@contextmanager
def never_waiting(look_up: Callable[[str, str], None]) -> Iterator[None]:
    """For a process that must not load the list: `look_up` gets each model and provider with no kept price.

    Such a model is unpriced here until another process has priced it.
    """
    _look_up_elsewhere.append(look_up)
    try:
        yield
    finally:
        _look_up_elsewhere.pop()


def own_prices() -> dict[str, Price]:
    prices = {}
    for model, table in file_options().prices.items():
        try:
            prices[model.lower()] = msgspec.convert(table, PerMillion).per_token(model.lower(), SETTINGS)
        except msgspec.ValidationError as error:
            raise InrunError(
                f'{Folders.of_user().settings} has a bad price for "{model}": {error}. Give each model a '
                'table with a quoted name, such as [prices."gpt-5.1"], holding input and output in dollars '
                "per million tokens, and optionally cache_read, cache_write and cache_write_1h."
            ) from error
    return {without_window(model): price for model, price in prices.items()} | prices


def _token_price(model: str, provider: str, mode: str, at: float) -> Price | None:
    base, named_mode = split_mode(model)
    overrides = own_prices()
    own = overrides.get(f"{provider}/{model}") or overrides.get(model)
    if own and (named_mode or not mode):
        return own
    own = own or overrides.get(f"{provider}/{base}") or overrides.get(base)
    mode, tariff = named_mode or mode, _listed(base, provider)
    standard, in_mode = price_in(tariff, "", at), price_in(tariff, mode, at)
    if own and in_mode and standard and standard.input:
        return own.times(in_mode.input / standard.input)
    if in_mode and not own:
        return in_mode
    factor = _factor(base, mode)
    if (price := own or standard) and (factor or not named_mode):
        return price.times(factor or 1)
    if quote := kept(Quote, model, provider):
        return quote.price and quote.price.times(1 if named_mode else factor or 1)
    if _look_up_elsewhere:
        _look_up_elsewhere[-1](model, provider)
    return None


def _factor(model: str, mode: str) -> float | None:
    """What Anthropic adds or takes off in a mode. None for another maker's model."""
    if not (name := claude_name(model)):
        return None
    if mode == "fast" and "opus" in name:
        return _FAST_FACTORS.get(name, _USUAL_FAST_FACTOR)
    return _BATCH_FACTOR if mode == "batch" else 1


def _listed(model: str, provider: str) -> Tariff:
    known = kept(Listed, model, provider)
    if known and known.edition == list_edition():
        return known.tariff
    if _look_up_elsewhere:
        _look_up_elsewhere[-1](model, provider)
        return known.tariff if known else {}
    tariff = _from_the_list(model, provider)
    keep(Listed(list_edition(), tariff), model, provider)
    return tariff


@lru_cache(maxsize=256)
def _from_the_list(model: str, provider: str) -> Tariff:
    from inrun.prices.listed import listed_tariff

    return listed_tariff(model, provider)
