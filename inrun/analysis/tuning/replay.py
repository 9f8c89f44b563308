"""Bills one agent's requests again. The work stays as recorded; only the context and its cache change."""

from dataclasses import dataclass
from math import ceil, inf

from msgspec import Struct

from inrun.analysis.tuning.chains import HOUR, Chain, ChainLink
from inrun.analysis.tuning.compactions import CompactionCost
from inrun.billing import UNIT_PRICE, Cost

_TOKENS_REREAD_PER_REQUEST = 10_000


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


class Bill(Struct, frozen=True):
    cost: Cost = Cost()
    compactions: int = 0

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(self.cost + other.cost, self.compactions + other.compactions)


def replay(chain: Chain, scenario: Scenario) -> Bill:
    run = _Run(chain, scenario)
    for step in chain.steps:
        run.send(step)
    return Bill(Cost(run.billed, run.usd, run.unpriced) + chain.side_cost, run.compactions)


class _Run:
    def __init__(self, chain: Chain, scenario: Scenario) -> None:
        self.billed = self.usd = self.unpriced = 0.0
        self.compactions = 0
        self._chain, self._window, self._lifetime = chain, scenario.window, scenario.lifetime
        self._dropped = min(scenario.dropped, chain.prefix)
        self._prefix = chain.prefix - self._dropped
        self._threshold: float = inf
        if window := scenario.window:
            # A window with no room after its own compaction would compact at every request.
            restart = self._prefix + window.cost.kept + window.cost.reread
            self._threshold = max(window.threshold, restart + _TOKENS_REREAD_PER_REQUEST)
        # What the recorded context holds and this one does not, through compactions at other times.
        self._absent = 0.0
        self._before = self._recorded = self._output = 0.0
        # The conversation since the last compaction, with its results cut.
        self._abridged = 0.0

    def send(self, step: ChainLink) -> None:
        usage, rates = step.request.usage, step.rates
        recorded = step.prompt - self._dropped
        read = usage.cache_read - self._dropped
        if step.compaction and self._absent and step.compaction.automatic:
            # This context was compacted at another time, and is not full now.
            self._absent, read = recorded - self._before, self._warm_read(step, self._before)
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

        write = rates.write
        if lifetime := self._lifetime:
            write = write_rate(step, lifetime)
            if lifetime < step.gap <= step.life:
                read = 0
            elif step.life < step.gap <= lifetime and not step.compaction:
                read = max(read, self._warm_read(step, prompt))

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
        self._charge(step, prompt, billed, usage.output + usage.reasoning)
        self._before, self._recorded, self._output = prompt, recorded, usage.output

    def _warm_read(self, step: ChainLink, prompt: float) -> float:
        is_alive = step.same_model and step.gap <= (self._lifetime or step.life)
        return min(self._before, prompt) * self._chain.warm_share if is_alive else 0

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
        trips = ceil(cost.reread / _TOKENS_REREAD_PER_REQUEST)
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
