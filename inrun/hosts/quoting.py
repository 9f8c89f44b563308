"""Asks the hosts for the prices that the list lacks, and keeps their answers where `price_of` looks."""

from collections.abc import Iterable
from contextlib import suppress

from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.prices import Price, price_of
from inrun.prices.kept import Quote, keep, kept, quotes
from inrun.prices.names import without_window


def learn_prices(models: Iterable[tuple[str, str]], may_start_a_host: bool = True) -> None:
    """Of each model and provider that has none."""
    for model, provider in set(models):
        if price_of(model, provider) is None:
            quoted_price(model, provider, may_start_a_host)


def quoted_price(model: str, provider: str, may_start_a_host: bool = True) -> Price | None:
    model, provider = without_window(model.lower()), provider.lower()
    return _ask(kept(Quote, model, provider) or Quote(model, provider), may_start_a_host).price


def fresh_quotes(may_start_a_host: bool = True) -> list[Quote]:
    """Those with a price, after asking again each host that has changed."""
    return [quote for old in quotes() if (quote := _ask(old, may_start_a_host)).price]


def _ask(old: Quote, may_start_a_host: bool) -> Quote:
    """A price outlasts its host, and its place in the host's catalogue."""
    price, asked = old.price, dict(old.asked)
    for host in all_hosts():
        pricing = host.pricing() if host.pricing else None
        if not pricing or (pricing.STARTS_THE_HOST and not may_start_a_host):
            continue
        if (edition := pricing.edition()) == asked.get(host.name):
            continue
        asked[host.name] = edition
        # A host that cannot answer leaves the model unpriced, which every report says.
        with suppress(InrunError, OSError):
            if not price or price.source == host.name:
                price = pricing.price(old.model, old.provider) or price
    new = Quote(old.model, old.provider, price, asked)
    if new != old:
        keep(new, new.model, new.provider)
    return new
