"""Says where the prices in a report came from."""

from collections.abc import Mapping

from inrun.cli.output import say
from inrun.hosts import all_hosts
from inrun.prices.price import CARRIED, SETTINGS


def say_price_sources(sources: Mapping[str, str]) -> None:
    """Of those that are not the list's."""
    titles = {SETTINGS: "your settings file", CARRIED: "inrun's additions to the price list"}
    titles |= {host.name: f"{host.title}'s own figures" for host in all_hosts()}
    for source, title in titles.items():
        if models := sorted(model for model in sources if sources[model] == source):
            say(f"Priced from {title}: {', '.join(models)}.")
