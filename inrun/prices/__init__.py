"""What tokens cost, and how long a provider keeps them cached."""

from inrun.prices.cache import CacheLife, cache_life
from inrun.prices.lookup import never_waiting, own_prices, price_of
from inrun.prices.price import LIST, Price

__all__ = ["LIST", "CacheLife", "Price", "cache_life", "never_waiting", "own_prices", "price_of"]
