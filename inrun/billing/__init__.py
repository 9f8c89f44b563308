"""The bill model: what a request costs, when a cache expires, and what counts as a rebuild.

Every decision and every report takes these from here, so that they cannot disagree.
"""

from inrun.billing.cache import BilledRequest, PromptCache, has_surely_expired
from inrun.billing.density import chars_per_token, density_sample, tokens_trimmed
from inrun.billing.rates import (
    UNIT_PRICE,
    Cost,
    PriceOf,
    Rates,
    fee_cost,
    output_cost,
    request_cost,
    uncached_rate,
)

__all__ = [
    "UNIT_PRICE",
    "BilledRequest",
    "Cost",
    "PriceOf",
    "PromptCache",
    "Rates",
    "chars_per_token",
    "density_sample",
    "fee_cost",
    "has_surely_expired",
    "output_cost",
    "request_cost",
    "tokens_trimmed",
    "uncached_rate",
]
