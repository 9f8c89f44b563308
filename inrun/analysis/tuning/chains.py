"""One agent's requests, with all that a replay needs worked out once."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import Struct, structs

from inrun.billing import Cost, PromptCache, Rates, request_cost
from inrun.prices import Price
from inrun.trace.digest import Billed, Compaction

FIVE_MINUTES, HOUR = 300, 3600
_NEARLY_ALL = 0.9


class Change(Struct, frozen=True, array_like=True):
    """What inrun's own levers, or a limit on tool output, did to one request, in tokens."""

    # In its prompt, and in the part of that which it read from the cache as that was recorded.
    fewer: float = 0
    fewer_read: float = 0
    # At the end of the prompt before, which a trim has made useless to any cache.
    broken: float = 0
    # What a trim would take if the cache went cold in the pause after it.
    trimmable: float = 0
    # The billed tokens of requests that were added beside it, to fetch a text or a tool.
    added: float = 0

    def __add__(self, other: "Change") -> "Change":
        return Change(*(a + b for a, b in zip(structs.astuple(self), structs.astuple(other), strict=True)))


# By the id of the request.
Changes = Mapping[str, Change]
_NO_CHANGE = Change()


@dataclass(slots=True)
class ChainLink:
    """`life` is that of the cache entry which the request before left; `compaction` came between the two."""

    request: Billed
    prompt: float
    gap: float
    life: int
    same_model: bool
    compaction: Compaction | None
    price: Price | None
    rates: Rates
    # It is in `prompt` already.
    change: Change = _NO_CHANGE


@dataclass(slots=True, eq=False)
class Chain:
    """`sides` are requests outside the context, such as a summary or an advisor's; `side_cost` is theirs."""

    agent: str
    steps: list[ChainLink] = field(default_factory=list)
    sides: list[Billed] = field(default_factory=list)
    side_cost: Cost = field(default_factory=Cost)
    peak: float = 0
    # What no compaction removes: the system prompt, tools and memory, and at most a first prompt more.
    prefix: float = 0
    # How often the cache hit while it was alive. A longer life does no better.
    warm_share: float = 1
    last_life: int = FIVE_MINUTES

    @property
    def has_a_set_life(self) -> bool:
        """A model with a life of its own, such as GPT's half hour behind a gateway, ignores the marks."""
        return self.last_life in (FIVE_MINUTES, HOUR)


def changed(chain: Chain, changes: Changes) -> Chain:
    """As inrun's levers left it. How well its cache worked stays as recorded."""
    if not changes or not chain.steps:
        return chain
    steps = [
        replace(step, prompt=max(0, step.prompt - change.fewer), change=step.change + change)
        if (change := changes.get(step.request.id))
        else step
        for step in chain.steps
    ]
    prompts = [step.prompt for step in steps]
    return replace(chain, steps=steps, peak=max(prompts), prefix=min(prompts))


def chains_of(
    requests: Sequence[Billed],
    compactions: Sequence[Compaction],
    price_of: Callable[[Billed], Price | None],
    records_lifetime: bool = True,
) -> list[Chain]:
    """Of one session. Both lists are in order of time."""
    by_agent = defaultdict(list)
    for request in requests:
        by_agent[request.agent].append(request)
    chains = [
        _chain(agent, own, [each for each in compactions if each.agent == agent], price_of)
        for agent, own in by_agent.items()
    ]
    if not records_lifetime:
        # Only a hit after a pause shows that the cache was an hour's.
        for step in (step for chain in chains for step in chain.steps):
            if step.gap > step.life and step.rates.hit_share > _NEARLY_ALL:
                step.life = HOUR
    return chains


def _chain(
    agent: str,
    requests: list[Billed],
    compactions: list[Compaction],
    price_of: Callable[[Billed], Price | None],
) -> Chain:
    chain = Chain(agent)
    cache = PromptCache()
    for request in requests:
        usage, price = request.usage, price_of(request)
        if request.side or not (prompt := usage.prompt):
            chain.sides.append(request)
            chain.side_cost += request_cost(usage, price)
            continue
        compaction = None
        while compactions and compactions[0].at <= request.at:
            compaction = compactions.pop(0)
        before = cache.last
        rates = Rates.of(usage, before.usage if before else None, price)
        gap, same_model = (request.at - before.at, request.model == before.model) if before else (0, False)
        chain.steps.append(
            ChainLink(request, prompt, gap, chain.last_life, same_model, compaction, price, rates)
        )
        cache.add(request)
        if life := cache.life:
            chain.last_life = life
        elif usage.cache_write:
            # A model of any name shows which life its marks asked for.
            chain.last_life = HOUR if usage.cache_write_1h * 2 > usage.cache_write else FIVE_MINUTES
    if chain.steps:
        prompts = [step.prompt for step in chain.steps]
        chain.peak, chain.prefix = max(prompts), min(prompts)
    if warm := [s.rates.hit_share for s in chain.steps if s.same_model and s.gap <= s.life]:
        chain.warm_share = sum(warm) / len(warm)
    return chain
