"""Bills one agent's requests again. The work stays as recorded; only the context and its cache change."""

from dataclasses import dataclass
from math import ceil, inf

from msgspec import Struct

from inrun.analysis.tuning.chains import HOUR, Chain, ChainLink
from inrun.analysis.tuning.compactions import CompactionCost
from inrun.analysis.tuning.pauses import KeptWarm, Left, Pinger, PingSpending, Warming, kept_warm
from inrun.billing import UNIT_PRICE, Cost
from inrun.billing.pings import PING_INPUT_TOKENS, PING_OUTPUT_TOKENS

TOKENS_REREAD_PER_REQUEST = 10_000


@dataclass(frozen=True)
class Window:
    """The host compacts at `threshold` tokens, which it sees coming if it `counts_new_results`.

    For the summary it sends the conversation uncached, with `results_cut_to` that many tokens. With None,
    it sends the context as it is, and reads the cache.
    """

    threshold: int
    cost: CompactionCost
    counts_new_results: bool = True
    results_cut_to: int | None = None
    keeps_new_results: bool = True


@dataclass(frozen=True)
class Scenario:
    """None is as recorded. `dropped` tokens leave the fixed prefix."""

    window: Window | None = None
    lifetime: int | None = None
    dropped: float = 0
    pinger: Pinger | None = None


class Bill(Struct, frozen=True):
    """`of_pings` is a part of `cost`."""

    cost: Cost = Cost()
    compactions: int = 0
    pings: int = 0
    of_pings: Cost = Cost()

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(
            self.cost + other.cost,
            self.compactions + other.compactions,
            self.pings + other.pings,
            self.of_pings + other.of_pings,
        )


def replay(chain: Chain, scenario: Scenario, spent: PingSpending | None = None) -> Bill:
    """Its pings are added to what was `spent` in other sessions."""
    run = _Run(chain, scenario, {} if spent is None else spent)
    for step in chain.steps:
        run.send(step)
    run.pause(inf, chain.last_life)
    cost = Cost(run.billed, run.usd, run.unpriced) + run.of_pings + chain.side_cost
    return Bill(cost, run.compactions, run.pings, run.of_pings)


class _Run:
    def __init__(self, chain: Chain, scenario: Scenario, spent: PingSpending) -> None:
        self.billed = self.usd = self.unpriced = 0.0
        self.compactions = self.pings = 0
        self.of_pings = Cost()
        self._pinger, self._spent = scenario.pinger, spent
        # The request before, with the tokens that it read.
        self._last: tuple[ChainLink, float] | None = None
        self._chain, self._window, self._lifetime = chain, scenario.window, scenario.lifetime
        self._dropped = min(scenario.dropped, chain.prefix)
        self._prefix = chain.prefix - self._dropped
        self._threshold: float = inf
        if window := scenario.window:
            # A window with no room after its own compaction would compact at every request.
            restart = self._prefix + window.cost.kept + window.cost.reread
            self._threshold = max(window.threshold, restart + TOKENS_REREAD_PER_REQUEST)
        # What the recorded context holds and this one does not, through compactions at other times.
        self._absent = 0.0
        self._before = self._recorded = self._output = 0.0
        # The conversation since the last compaction, with its results cut.
        self._abridged = 0.0

    def send(self, step: ChainLink) -> None:
        usage, rates = step.request.usage, step.rates
        recorded = step.prompt - self._dropped
        read = usage.cache_read - step.change.fewer_read - self._dropped
        kept = self.pause(step.request.at, step.life)
        if step.compaction and self._absent and step.compaction.automatic:
            # This context was compacted at another time, and is not full now.
            self._absent, read = recorded - self._before, self._warm_read(step, self._before, kept)
        elif step.compaction:
            self._absent = self._abridged = 0
            self.compactions += 1
        elif self._absent > 0:
            # What a trim or a clearing took is the oldest text, which this context has lost already.
            self._absent -= min(self._absent, max(0, self._recorded - recorded))
            read = max(read - self._absent, min(read, self._prefix))
        elif self._absent:
            read -= self._absent * rates.hit_share
        prompt = max(recorded - self._absent, self._prefix)

        write = write_rate(step, self._lifetime) if self._lifetime else rates.write
        if kept.seconds < step.gap <= step.life:
            read = 0
        elif step.life < step.gap <= kept.seconds and not step.compaction:
            read = max(read, self._warm_read(step, prompt, kept))
        elif (self._lifetime or step.life) < step.gap <= step.life:
            # Only pings have kept what the recorded cache held anyway.
            read = min(read, kept.tokens)

        if (window := self._window) and self._before and not step.compaction:
            if window.results_cut_to:
                self._abridged += min(max(0, prompt - self._before), self._output + window.results_cut_to)
            seen = prompt if window.counts_new_results else self._before
            if seen >= self._threshold:
                prompt, read = self._compact(step, window, prompt, max(0, read), write)
                self._absent = recorded - prompt

        read = max(0, min(read, prompt))
        plain = min(usage.input, prompt - read)
        billed = plain + read * rates.read + (prompt - read - plain) * write
        # A request that was added beside it carries this context, not the recorded one.
        added = (
            step.change.added * prompt / step.prompt if self._absent and step.prompt else step.change.added
        )
        self._charge(step, prompt, billed + added, usage.output + usage.reasoning)
        self._before, self._recorded, self._output = prompt, recorded, usage.output
        self._last = step, read

    def pause(self, until: float, recorded_life: int) -> KeptWarm:
        """Charges the pings since the last request."""
        life = self._lifetime or recorded_life
        if not (self._last and self._pinger):
            return KeptWarm(0, self._before, life)
        step, read = self._last
        left = Left(step.request, step.price, self._before, read, step.change.trimmable)
        kept = kept_warm(self._pinger, left, until, life, self._spent)
        if kept.pings:
            rates = step.rates
            billed = (
                kept.tokens * self._ping_rate(step, life) + self._before - kept.tokens + PING_INPUT_TOKENS
            )
            self.pings += kept.pings
            self.of_pings += Cost.of(billed + PING_OUTPUT_TOKENS * rates.output, rates) * kept.pings
        return kept if until - step.request.at > life else kept._replace(tokens=self._before)

    def _ping_rate(self, step: ChainLink, life: int) -> float:
        """A host's own pings also go to a cache that has expired, or that promises no hit."""
        if not isinstance(self._pinger, Warming):
            return step.rates.read
        share = 1 if step.request.usage.cache_write else self._chain.warm_share
        share *= self._pinger.interval <= life
        return share * step.rates.read + (1 - share) * write_rate(step, life)

    def _warm_read(self, step: ChainLink, prompt: float, kept: KeptWarm) -> float:
        if not step.same_model or step.gap > kept.seconds:
            return 0
        unbroken = max(self._prefix, self._before - step.change.broken)
        return min(kept.tokens, unbroken, prompt) * self._chain.warm_share

    def _compact(
        self, step: ChainLink, window: Window, prompt: float, read: float, write: float
    ) -> tuple[float, float]:
        """Charges the summary and the re-reading. Returns the next prompt, and its cached part."""
        cost, rates = window.cost, step.rates
        if window.results_cut_to is None:
            sent = read * rates.read + max(0, prompt - read) * write
        else:
            sent, self._abridged = self._abridged, cost.kept
        self._charge(step, prompt, sent, cost.summary)
        # Results that set a compaction off have not been seen yet, so most hosts let them outlive it.
        unseen = (
            max(0, prompt - self._before) if window.counts_new_results and window.keeps_new_results else 0
        )
        fresh = self._prefix + cost.kept + unseen
        trips = ceil(cost.reread / TOKENS_REREAD_PER_REQUEST)
        self._charge(step, fresh, trips * (fresh + cost.reread / 2) * rates.read, 0)
        self.compactions += 1
        return fresh + cost.reread, min(read, self._prefix)

    def _charge(self, step: ChainLink, prompt: float, billed_input: float, output: float) -> None:
        rates, price = step.rates, step.price
        billed = billed_input + output * rates.output
        self.billed += billed
        if rates.usd is None or price is None:
            self.unpriced += billed
        elif price.tiers:
            tier = price.for_prompt(round(prompt))
            self.usd += billed_input * tier.input + output * tier.output
        else:
            self.usd += billed * rates.usd


def write_rate(step: ChainLink, lifetime: int) -> float:
    """Billed tokens for each token that this request writes to a cache of that life."""
    if not step.request.usage.cache_write:
        return step.rates.write
    price = step.price if step.price and step.rates.usd else UNIT_PRICE
    return (price.cache_write_1h if lifetime == HOUR else price.cache_write) / price.input
