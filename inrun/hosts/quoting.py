"""Asks the hosts for the prices that the list lacks, and keeps their answers where `price_of` looks."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import structs

from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.hosts.executables import HOSTS_STAY_OFF
from inrun.prices import Price, price_of
from inrun.prices.kept import Quote, keep, kept, quotes
from inrun.prices.names import without_window


def learn_prices(models: Iterable[tuple[str, str]], may_start_a_host: bool = True, project: str = "") -> None:
    """Of each model and provider that has none. `project` is a folder in which they were used."""
    for model, provider in set(models):
        if price_of(model, provider) is None:
            quoted_price(model, provider, may_start_a_host, project)


def quoted_price(model: str, provider: str, may_start_a_host: bool = True, project: str = "") -> Price | None:
    model, provider = without_window(model.lower()), provider.lower()
    old = kept(Quote, model, provider) or Quote(model, provider)
    return _ask(structs.replace(old, project=project or old.project), may_start_a_host).price


def fresh_quotes(may_start_a_host: bool = True) -> list[Quote]:
    """Those with a price, after asking again each host that has changed."""
    return [quote for old in quotes() if (quote := _ask(old, may_start_a_host)).price]


def _ask(old: Quote, may_start_a_host: bool) -> Quote:
    """A price outlasts its host, and its place in the host's catalogue."""
    price, asked = old.price, dict(old.asked)
    may_start_a_host = may_start_a_host and not HOSTS_STAY_OFF.is_set()
    for host in all_hosts():
        pricing = host.pricing() if host.pricing else None
        if not pricing or (pricing.STARTS_THE_HOST and not may_start_a_host):
            continue
        if (edition := pricing.edition(old.project)) == asked.get(host.name):
            continue
        asked[host.name] = edition
        # A host that cannot answer leaves the model unpriced, which every report says.
        with suppress(InrunError, OSError):
            if not price or price.source == host.name:
                price = pricing.price(old.model, old.provider, old.project) or price
    new = structs.replace(old, price=price, asked=asked)
    if new != old:
        keep(new, new.model, new.provider)
    return new
