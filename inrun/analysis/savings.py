"""What inrun took off a session's bill, or added to it, against the same run on the plain host.

Billed tokens are input tokens weighted by the model's prices for cache reads and writes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace

from inrun.billing import PromptCache, Rates
from inrun.prices import Price
from inrun.trace import CHARS_PER_TOKEN, Carried, SentRequest

PriceOf = Callable[[SentRequest], Price | None]

# A summary, and the tail that OpenCode keeps.
_TOKENS_AFTER_COMPACTION = 17_000


@dataclass(frozen=True, slots=True)
class Balance:
    """Billed tokens: what folds and trims saved, and what they are net of."""

    folds: float = 0
    block: float = 0
    refetches: float = 0
    rebuilds: float = 0
    trims: float = 0
    trim_refetches: float = 0
    trim_rebuilds: float = 0

    @property
    def net(self) -> float:
        return self.of_folds + self.of_trims - self.block - self.rebuilds

    @property
    def of_folds(self) -> float:
        return self.folds - self.refetches

    @property
    def of_trims(self) -> float:
        return self.trims - self.trim_refetches - self.trim_rebuilds

    def __add__(self, other: "Balance") -> "Balance":
        return Balance(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, slots=True)
class SessionSaving:
    """`usd` covers the requests with a known price; `unpriced` names the other models."""

    balance: Balance = Balance()
    billed_input: float = 0
    usd: float = 0
    unpriced: frozenset[str] = frozenset()

    def __add__(self, other: "SessionSaving") -> "SessionSaving":
        return SessionSaving(
            self.balance + other.balance,
            self.billed_input + other.billed_input,
            self.usd + other.usd,
            self.unpriced | other.unpriced,
        )


def session_saving(
    requests: Sequence[SentRequest], price_of: PriceOf, observed: bool = False
) -> SessionSaving:
    """With `observed`, what `--optimize` would have saved."""
    total = SessionSaving()
    for step in _comparisons(requests, price_of):
        balance, usd = step.observed() if observed else step.real(), step.rates.usd
        unpriced = frozenset([step.request.model] if usd is None else [])
        total += SessionSaving(balance, step.rates.billed_input, balance.net * (usd or 0), unpriced)
    return total


def balances(requests: Sequence[SentRequest], price_of: PriceOf) -> list[Balance]:
    """One for each request."""
    return [step.real() for step in _comparisons(requests, price_of)]


def _comparisons(requests: Sequence[SentRequest], price_of: PriceOf) -> Iterator["_Comparison"]:
    has_cache = any(request.usage.cache_read or request.usage.cache_write for request in requests)
    compacted, cache = 0.0, PromptCache()
    for before, request in zip([None, *requests], requests, strict=False):
        before = before if before and before.epoch == request.epoch else None
        compacted = _compacted_by_now(request, requests[0].usage.prompt, compacted if before else 0)
        rebuilt = _tokens_rebuilt(request, before, cache) if has_cache and before else 0
        yield _Comparison(request, before, price_of(request), rebuilt, compacted)
        cache.add(request)


def _tokens_rebuilt(request: SentRequest, before: SentRequest, cache: PromptCache) -> float:
    """Tokens that missed a warm cache because inrun changed what it had sent before."""
    now, then = request.carried, before.carried
    if not request.unfolded and request.block_hash == before.block_hash and now.trimmed <= then.trimmed:
        return 0
    if before.model != request.model or cache.has_expired(request.at):
        return 0
    restored = (max(0, then.folded - now.folded) + then.trimmed - now.trimmed) / CHARS_PER_TOKEN
    return cache.tokens_rebuilt(request.usage, restored, however_few=True)


def _compacted_by_now(request: SentRequest, prefix: int, so_far: float) -> float:
    """Tokens that the plain host, with its longer prompt, would have compacted away in this epoch."""
    left_out = (request.carried.folded + request.carried.trimmed) / CHARS_PER_TOKEN
    plain = request.usage.prompt + left_out
    overflows = left_out and 0 < request.compacts_at < plain - so_far
    return max(0, plain - prefix - _TOKENS_AFTER_COMPACTION) if overflows else so_far


class _Comparison:
    """One request beside the one before it in its epoch."""

    def __init__(
        self,
        request: SentRequest,
        before: SentRequest | None,
        price: Price | None,
        rebuilt: float,
        compacted: float,
    ) -> None:
        self.request, self._before, self._rebuilt = request, before, rebuilt
        self._compacted = compacted
        self.rates = Rates.of(request.usage, before.usage if before else None, price)

    def observed(self) -> Balance:
        now, then = self.request.carried, self._earlier()
        return Balance(
            folds=_carry(self.rates, now.observed_folded, then.observed_folded),
            block=_carry(self.rates, now.observed_block, then.observed_block),
        )

    def real(self) -> Balance:
        now, then = self.request.carried, self._earlier()
        if now.for_refetch and self._before:
            # The plain host would have made neither this request nor the call that led to it.
            output = self._before.usage.output + self._before.usage.reasoning
            cost = self.rates.billed_input + output * self.rates.output
            return (
                Balance(trim_refetches=cost)
                if now.refetched_trims > then.refetched_trims
                else Balance(refetches=cost)
            )
        lost = self._rebuilt
        rebuild, has_trimmed = lost * (self.rates.write - self.rates.read), now.trimmed > then.trimmed
        # Where inrun broke the cache, the plain host would have read from it.
        rates = replace(self.rates, hit_share=1) if lost else self.rates
        # What its compaction would have cost the plain host is left out, which errs against inrun.
        spared = self._compacted * rates.read
        return Balance(
            folds=_carry(rates, now.folded, then.folded) - (0 if now.trimmed else spared),
            block=_carry(rates, now.block, then.block),
            refetches=_carry(rates, now.refetched, then.refetched),
            rebuilds=0 if has_trimmed else rebuild,
            # The plain host had all of it in its cache, the latest batch too.
            trims=_carry(rates, now.trimmed, now.trimmed) - (spared if now.trimmed else 0),
            trim_refetches=_carry(rates, now.refetched_trims, then.refetched_trims),
            trim_rebuilds=rebuild if has_trimmed else 0,
        )

    def _earlier(self) -> Carried:
        if self._before:
            return self._before.carried
        # Folds in a first request were inherited by a fork, and may well be cached.
        now = self.request.carried
        return Carried(folded=now.folded, trimmed=now.trimmed, observed_folded=now.observed_folded)


def _carry(rates: Rates, chars: int, chars_before: int) -> float:
    return rates.carry(chars, chars_before) / CHARS_PER_TOKEN
