"""The price of a recorded request, as it was at its time."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime

import xxhash

from inrun.hosts.quoting import fresh_quotes, learn_prices
from inrun.prices import Price, own_prices, price_of
from inrun.prices.kept import list_edition
from inrun.trace import Charges, Request
from inrun.trace.digest import Billed, Digest

# Listed prices change on a date, or for off-peak times on the half hour.
_STEADY_SECONDS = 1800

AnyPriceOf = Callable[[Request | Billed], Price | None]


def price_of_request(request: Request | Billed) -> Price | None:
    """None for a model without a known price. For thousands of requests, use a `PriceList`."""
    return price_of(request.model, request.provider, datetime.fromtimestamp(request.at, UTC), request.charges)


class PriceList:
    """Asks the hosts about a model that has no price.

    It remembers its answers, so it lasts for one command and misses later changes to the settings.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[str, str, float, Charges | None], Price | None] = {}
        self._asked: set[tuple[str, str]] = set()
        self._looked_in: set[tuple[str, str, str]] = set()
        # Whether a project has priced a model that was unpriced here before.
        self.has_learned = False

    def of(self, request: Request | Billed) -> Price | None:
        key = request.model, request.provider, request.at // _STEADY_SECONDS, request.charges
        if key not in self._known:
            if key[:2] not in self._asked:
                self._asked.add(key[:2])
                learn_prices([key[:2]])
            self._known[key] = price_of_request(request)
        return self._known[key]

    def cost(self, request: Request | Billed) -> float | None:
        price = self.of(request)
        return price.cost(request.usage) if price else None

    def set_costs(self, digest: Digest, look_in_its_project: bool = True) -> None:
        for request in digest.requests:
            request.cost_usd = self.cost(request)
            if (
                request.cost_usd is None
                and look_in_its_project
                and self._is_priced_in(digest.project, request)
            ):
                request.cost_usd = self.cost(request)

    def _is_priced_in(self, project: str, request: Billed) -> bool:
        if (key := (request.model, request.provider, project)) in self._looked_in:
            return False
        self._looked_in.add(key)
        learn_prices([key[:2]], project=project)
        if is_priced := price_of(*key[:2]) is not None:
            self._known.clear()
            self.has_learned = True
        return is_priced


def price_sources(requests: Iterable[Request | Billed]) -> dict[str, str]:
    """Where the price of each priced model came from."""
    models = sorted({(request.model, request.provider) for request in requests})
    return {model: price.source for model, provider in models if (price := price_of(model, provider))}


def prices_edition() -> str:
    """Changes whenever a price may have. It does not import the list, which takes longer than a scan."""
    quoted = [(quote.model, quote.provider, quote.price) for quote in fresh_quotes()]
    return xxhash.xxh3_64_hexdigest(ascii((list_edition(), own_prices(), quoted)).encode())
