"""What inrun took off a session's bill, or added to it, against the same run on the plain host.

Billed tokens are input tokens weighted by the model's prices for cache reads and writes.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import add, attrgetter

from inrun.analysis.tuning import Change
from inrun.billing import PromptCache, Rates, chars_per_token, density_sample, request_cost, tokens_trimmed
from inrun.prices import Price
from inrun.trace import CHARS_PER_TOKEN, Carried, SentRequest

PriceOf = Callable[[SentRequest], Price | None]

# A summary, and the tail that OpenCode keeps.
_TOKENS_AFTER_COMPACTION = 17_000
# Tools and system prompt, which other sessions may keep in the cache.
_MOST_SHARED_TOKENS = 20_000


@dataclass(frozen=True, slots=True)
class Balance:
    """Billed tokens: what folds, trims, deferring and pings saved, and what they are net of."""

    folds: float = 0
    block: float = 0
    refetches: float = 0
    rebuilds: float = 0
    trims: float = 0
    trim_refetches: float = 0
    trim_rebuilds: float = 0
    deferring: float = 0
    searches: float = 0
    kept_warm: float = 0
    pings: float = 0

    @property
    def net(self) -> float:
        return self.of_folds + self.of_trims + self.of_deferring + self.of_pings - self.block - self.rebuilds

    @property
    def of_folds(self) -> float:
        return self.folds - self.refetches

    @property
    def of_trims(self) -> float:
        return self.trims - self.trim_refetches - self.trim_rebuilds

    @property
    def of_deferring(self) -> float:
        return self.deferring - self.searches

    @property
    def of_pings(self) -> float:
        return self.kept_warm - self.pings

    def __add__(self, other: "Balance") -> "Balance":
        return Balance(*map(add, _parts_of(self), _parts_of(other)))


# `astuple` copies each value, which would take most of a report's time.
_parts_of = attrgetter(*Balance.__match_args__)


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
    requests: Sequence[SentRequest],
    price_of: PriceOf,
    observed: bool = False,
    pings: Sequence[SentRequest] = (),
) -> SessionSaving:
    """With `observed`, what `--optimize` would have saved."""
    total = SessionSaving()
    for step in _comparisons(requests, price_of, [ping.at for ping in pings]):
        total += _priced(step.observed() if observed else step.real(), step.request, step.rates)
    for ping in () if observed else pings:
        price = price_of(ping)
        cost = request_cost(ping.usage, price).billed_tokens
        total += _priced(Balance(pings=cost), ping, Rates.of(ping.usage, None, price))
    return total


def balances(requests: Sequence[SentRequest], price_of: PriceOf) -> list[Balance]:
    """One for each request."""
    return [step.real() for step in _comparisons(requests, price_of)]


def changes_to_plain(
    requests: Sequence[SentRequest], price_of: PriceOf, pings: Sequence[SentRequest]
) -> Iterator[Change]:
    """For each request, what turns it into the plain host's, which `session_saving` compares it with."""
    earlier = 0.0
    for step in _comparisons(requests, price_of, [ping.at for ping in pings]):
        yield step.change_to_plain(earlier)
        earlier = step.left_out


class RunningSaving:
    """The dollars of `session_saving` before the pings' cost, for requests that come one at a time.

    Each request can change how many characters make a token, and so what all before it saved. The saving
    is linear in the tokens to a character, so it is kept at two densities and read off between them.
    """

    _DENSITIES = (2, 4)

    def __init__(self) -> None:
        self.chars_per_token: float = CHARS_PER_TOKEN
        self._comparers = [_Comparer(_Sizes(each, True), has_cache=True) for each in self._DENSITIES]
        self._usd = [0.0, 0.0]
        self._samples: list[float] = []
        self._latest: SentRequest | None = None

    @property
    def latest_time(self) -> float:
        return self._latest.at if self._latest else -1

    @property
    def usd(self) -> float:
        (dense, sparse), (if_dense, if_sparse) = self._DENSITIES, self._usd
        share = (1 / self.chars_per_token - 1 / sparse) / (1 / dense - 1 / sparse)
        return if_sparse + share * (if_dense - if_sparse)

    def add(self, request: SentRequest, price: Price | None, pinged_at: float = 0) -> None:
        if self._latest and (sample := _density_between(self._latest, request)):
            insort(self._samples, sample)
            self.chars_per_token = chars_per_token(self._samples)
        self._latest = request
        for index, comparer in enumerate(self._comparers):
            step = comparer.compare(request, price, pinged_at)
            self._usd[index] += step.real().net * (step.rates.usd or 0)


def _priced(balance: Balance, request: SentRequest, rates: Rates) -> SessionSaving:
    unpriced = frozenset([request.model] if rates.usd is None else [])
    return SessionSaving(balance, rates.billed_input, balance.net * (rates.usd or 0), unpriced)


def _comparisons(
    requests: Sequence[SentRequest], price_of: PriceOf, ping_times: Sequence[float] = ()
) -> Iterator["_Comparison"]:
    density = chars_per_token(_density_between(*pair) for pair in pairwise(requests))
    comparer = _Comparer(
        _Sizes(density, is_measured=any(request.carried.arrived for request in requests)),
        has_cache=any(request.usage.cache_read or request.usage.cache_write for request in requests),
    )
    for request in requests:
        earlier = bisect_left(ping_times, request.at)
        yield comparer.compare(request, price_of(request), ping_times[earlier - 1] if earlier else 0)


def _density_between(before: SentRequest, request: SentRequest) -> float | None:
    if before.epoch != request.epoch or _changes_the_past(request, before):
        return None
    return density_sample(before.usage, request.usage, request.carried.arrived)


class _Comparer:
    """Takes one agent's requests in their order."""

    def __init__(self, sizes: "_Sizes", has_cache: bool) -> None:
        self._sizes, self._has_cache = sizes, has_cache
        self._cache, self._compacted = PromptCache(), 0.0
        self._first: SentRequest | None = None
        self._latest: SentRequest | None = None

    def compare(self, request: SentRequest, price: Price | None, pinged_at: float) -> "_Comparison":
        """`pinged_at` is the time of the last ping before it, or 0."""
        sizes, cache = self._sizes, self._cache
        first = self._first = self._first or request
        before = self._latest if self._latest and self._latest.epoch == request.epoch else None
        sizes.follow(request, before)
        compacted = _compacted_by_now(request, sizes, first.usage.prompt, self._compacted if before else 0)
        has_expired = cache.has_expired(request.at)
        is_cold = bool(before and before.model != request.model) or has_expired
        rebuilt = kept_warm = 0.0
        if self._has_cache and before and not is_cold:
            rebuilt = _tokens_rebuilt(request, before, sizes, cache)
        if has_expired and pinged_at and request.at - pinged_at <= (cache.life or 0):
            kept_warm = max(0, request.usage.cache_read - min(first.usage.cache_read, _MOST_SHARED_TOKENS))
        cache.add(request)
        self._latest, self._compacted = request, compacted
        return _Comparison(request, before, price, sizes, rebuilt, compacted, is_cold, kept_warm)


class _Sizes:
    """Turns one agent's characters into tokens, by its model's own usage."""

    def __init__(self, chars_per_token: float, is_measured: bool) -> None:
        self.chars_per_token, self._is_measured = chars_per_token, is_measured
        # Tokens that the request lacks through trims, and how many more than the one before it lacks in all.
        self.trimmed = self.newly_left_out = 0.0

    def follow(self, request: SentRequest, before: SentRequest | None) -> None:
        now = request.carried
        if before is None:
            self.trimmed = now.trimmed / CHARS_PER_TOKEN
            return
        then, so_far = before.carried, self.trimmed
        # A trim takes the place of a result's fold.
        no_longer_folded = max(0, then.folded + now.newly_folded - now.folded) / self.chars_per_token
        if now.trimmed <= then.trimmed:
            self.trimmed *= now.trimmed / max(1, then.trimmed)
        elif self._is_measured:
            # Characters cannot size it: thinking goes too, whose text may be only a summary.
            arrived, chars = now.arrived / self.chars_per_token, now.trimmed - then.trimmed
            self.trimmed += tokens_trimmed(before.usage, request.usage, arrived, chars) + no_longer_folded
        else:
            self.trimmed = now.trimmed / CHARS_PER_TOKEN
        self.newly_left_out = self.trimmed - so_far - no_longer_folded


def _changes_the_past(request: SentRequest, before: SentRequest) -> bool:
    has_trimmed = request.carried.trimmed > before.carried.trimmed
    return request.unfolded or request.block_hash != before.block_hash or has_trimmed


def _tokens_rebuilt(request: SentRequest, before: SentRequest, sizes: _Sizes, cache: PromptCache) -> float:
    """Tokens that missed a warm cache because inrun changed what it had sent before."""
    if not _changes_the_past(request, before):
        return 0
    return cache.tokens_rebuilt(request.usage, -sizes.newly_left_out, however_few=True)


def _compacted_by_now(request: SentRequest, sizes: _Sizes, prefix: int, so_far: float) -> float:
    """Tokens that the plain host, with its longer prompt, would have compacted away in this epoch."""
    left_out = request.carried.folded / sizes.chars_per_token + sizes.trimmed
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
        sizes: _Sizes,
        rebuilt: float,
        compacted: float,
        is_cold: bool,
        kept_warm: float,
    ) -> None:
        """`is_cold` holds for the plain host. Pings spared inrun the rebuild of `kept_warm` tokens."""
        self.request, self._before, self._rebuilt = request, before, rebuilt
        self._chars_per_token, self._trimmed = sizes.chars_per_token, sizes.trimmed
        self._compacted, self._is_cold, self._kept_warm = compacted, is_cold, kept_warm
        self.rates = Rates.of(request.usage, before.usage if before else None, price)

    def observed(self) -> Balance:
        now, then = self.request.carried, self._earlier()
        return Balance(
            folds=self._carry(self.rates, now.observed_folded, then.observed_folded),
            block=self._carry(self.rates, now.observed_block, then.observed_block),
        )

    def real(self) -> Balance:
        balance, rates = self._of_its_text(), self.rates
        if not self._kept_warm:
            return balance
        return replace(balance, kept_warm=self._kept_warm * (rates.write - rates.read))

    @property
    def left_out(self) -> float:
        """The tokens that the plain host's prompt has beyond this one."""
        now = self.request.carried
        text = (now.folded - now.block - now.refetched - now.refetched_trims) / self._chars_per_token
        return text + self._trimmed + (now.deferred - now.searched) / CHARS_PER_TOKEN - self._compacted

    def change_to_plain(self, left_out_before: float) -> Change:
        more = self.left_out
        if self._kept_warm:
            return Change(-more, self._kept_warm)
        if self._rebuilt:
            return Change(-more, -more - self._rebuilt)
        return Change(-more, -min(more, left_out_before) * self.rates.hit_share)

    def _of_its_text(self) -> Balance:
        now, then = self.request.carried, self._earlier()
        if (now.for_refetch or now.for_search) and self._before:
            # The plain host would have made neither this request nor the call that led to it.
            output = self._before.usage.output + self._before.usage.reasoning
            cost = self.rates.billed_input + output * self.rates.output
            if now.for_search:
                return Balance(searches=cost)
            return (
                Balance(trim_refetches=cost)
                if now.refetched_trims > then.refetched_trims
                else Balance(refetches=cost)
            )
        lost = self._rebuilt
        rebuild, has_trimmed = lost * (self.rates.write - self.rates.read), now.trimmed > then.trimmed
        # Where inrun broke the cache, the plain host would have read from it.
        rates = replace(self.rates, hit_share=1) if lost else self.rates
        if self._kept_warm or (has_trimmed and self._is_cold and self.request.usage.cache_write):
            # What it read is owed to pings, or is a system prompt that other sessions kept warm.
            rates = replace(rates, hit_share=0)
        # What its compaction would have cost the plain host is left out, which errs against inrun.
        spared = self._compacted * rates.read
        return Balance(
            folds=self._carry(rates, now.folded, min(then.folded, now.folded - now.newly_folded))
            - (0 if now.trimmed else spared),
            block=self._carry(rates, now.block, then.block),
            refetches=self._carry(rates, now.refetched, then.refetched),
            rebuilds=0 if has_trimmed else rebuild,
            # The plain host had all of it in its cache, the latest batch too.
            trims=rates.carry(self._trimmed, self._trimmed) - (spared if now.trimmed else 0),
            trim_refetches=self._carry(rates, now.refetched_trims, then.refetched_trims),
            trim_rebuilds=rebuild if has_trimmed else 0,
            deferring=self.rates.carry_first(now.deferred / CHARS_PER_TOKEN),
            searches=rates.carry(now.searched, then.searched) / CHARS_PER_TOKEN,
        )

    def _earlier(self) -> Carried:
        if self._before:
            return self._before.carried
        # Folds in a first request were inherited by a fork, and may well be cached.
        now = self.request.carried
        return Carried(folded=now.folded, trimmed=now.trimmed, observed_folded=now.observed_folded)

    def _carry(self, rates: Rates, chars: int, chars_before: int) -> float:
        return rates.carry(chars, chars_before) / self._chars_per_token
