"""One agent's prompt cache, as its requests show it."""

from typing import Protocol

from inrun.billing.rates import Rates
from inrun.prices import cache_life
from inrun.trace import Usage

# Providers cache in blocks and leave a short tail out, so a smaller miss is routine.
_SMALLEST_REBUILD = 2048


class BilledRequest(Protocol):
    @property
    def at(self) -> float: ...

    @property
    def provider(self) -> str: ...

    @property
    def model(self) -> str: ...

    @property
    def usage(self) -> Usage: ...


def has_surely_expired(provider: str, model: str, idle_seconds: float) -> bool:
    """Whether even the longest life that the provider offers is over. Breaking the cache is free then."""
    life = cache_life(provider, model)
    return life is not None and idle_seconds > life.longest


def is_cached(request: BilledRequest) -> bool:
    return bool(request.usage.cache_read or request.usage.cache_write)


def cold_usage(provider: str, model: str, tokens: int, life: int | None) -> Usage:
    """Of a prompt that finds the cache cold, and writes it again for that `life`."""
    lives = cache_life(provider, model)
    return Usage(cache_write=tokens, cache_write_1h=tokens if lives and life == lives.longest else 0)


class PromptCache:
    def __init__(self) -> None:
        self.last: BilledRequest | None = None
        self._is_hourly = False
        # Models that report what they write to the cache.
        self._writing: set[str] = set()
        self._hit = self._possible = 0

    def add(self, request: BilledRequest, broken_on_purpose: bool = False) -> None:
        """A miss that inrun chose says nothing about how well this cache works."""
        usage = request.usage
        if self.last and not broken_on_purpose:
            possible = min(self.last.usage.prompt, usage.prompt)
            self._hit += min(possible, usage.cache_read)
            self._possible += possible
        if usage.cache_write:
            self._writing.add(request.model)
            self._is_hourly = usage.cache_write_1h * 2 > usage.cache_write
        self.last = request

    @property
    def life(self) -> int | None:
        """The idle seconds that the last request's entry is expected to last. None if unknown."""
        life = cache_life(self.last.provider, self.last.model) if self.last else None
        return None if life is None else life.longest if self._is_hourly else life.usual

    def has_expired(self, now: float) -> bool:
        life = self.life
        return bool(self.last and life and now - self.last.at > life)

    def tokens_rebuilt(
        self, usage: Usage, restored: float = 0, however_few: bool = False, *, has_a_cause: bool = True
    ) -> float:
        """Those that the next request paid for again. `restored` were put back among the cached ones.

        A miss that inrun caused counts `however_few` it lost. An implicit cache does not say what it took
        in, so unless the miss `has_a_cause`, only what had been read from it counts as lost.
        """
        if not self.last:
            return 0
        before, is_implicit = self.last.usage, not usage.cache_write and self.last.model not in self._writing
        cached = before.prompt if is_implicit and has_a_cause else before.cache_read + before.cache_write
        missed = min(cached + restored, usage.prompt) - usage.cache_read
        return missed if missed >= (0 if however_few else _SMALLEST_REBUILD) else 0

    def carrying_rate(self, rates: Rates) -> float:
        """What a token that stays in the context has cost per request."""
        share = self._hit / self._possible if self._possible else 1
        return share * rates.read + (1 - share) * rates.write
