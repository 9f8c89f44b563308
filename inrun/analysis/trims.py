"""What each trim of a recorded agent cost, and what it gained."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from inrun.analysis.rebuilds import Rebuild, carries_context
from inrun.analysis.text_sizes import trim_sizes
from inrun.billing import Cost, PriceOf, Rates
from inrun.trace import Agent, Removal, Request


@dataclass(slots=True)
class TrimOutcome:
    """`cost` is its rebuild, which is nothing where the cache was lost anyway.

    `gain` is what carrying its `tokens` would have cost from then on, until a compaction.
    """

    agent: str
    removal: Removal
    tokens: int = 0
    cost: Cost = field(default_factory=Cost)
    gain: Cost = field(default_factory=Cost)


def trims_of(agent: Agent, price_of: PriceOf, rebuilds: Sequence[Rebuild]) -> list[TrimOutcome]:
    if not any(removal.cause == "trim" for removal in agent.each(Removal)):
        return []
    sizes, rebuilt = (
        trim_sizes(agent),
        {rebuild.request: rebuild for rebuild in rebuilds if rebuild.agent == agent.id},
    )
    trims: list[TrimOutcome] = []
    # One meter runs for all of them: what a token has cost so far. Each in force has its first reading.
    meter = Cost()
    in_force: list[tuple[TrimOutcome, Cost]] = []
    before: Request | None = None
    unsent: TrimOutcome | None = None
    for moment in agent.moments:
        if isinstance(moment, Removal) and moment.cause == "trim":
            trims.append(unsent := TrimOutcome(agent.id, moment))
        elif isinstance(moment, Removal):
            ending = [each for each in in_force if _ends(moment, each[0].removal)]
            _settle(ending, meter)
            in_force = [each for each in in_force if each not in ending]
        elif isinstance(moment, Request) and carries_context(moment):
            rebuild = rebuilt.get(moment.id)
            if unsent:
                unsent.tokens = round(sizes.get(moment.id, 0))
                unsent.cost = rebuild.cost if rebuild and rebuild.cause == "trim" else Cost()
                in_force.append((unsent, meter))
            if in_force and not moment.inherited:
                meter += _cost_of_a_token(moment, before, rebuild, price_of)
            before, unsent = moment, None
    _settle(in_force, meter)
    return trims


def _ends(removal: Removal, trim: Removal) -> bool:
    """Whether the trimmed text would have left with this removal."""
    trimmed = {*trim.calls, *trim.inputs}
    return removal.cause == "compaction" or (bool(trimmed) and trimmed <= set(removal.calls))


def _settle(trims: Sequence[tuple[TrimOutcome, Cost]], meter: Cost) -> None:
    for trim, start in trims:
        trim.gain = (meter - start) * trim.tokens


def _cost_of_a_token(
    request: Request, before: Request | None, rebuild: Rebuild | None, price_of: PriceOf
) -> Cost:
    rates = Rates.of(request.usage, before.usage if before else None, price_of(request))
    if rebuild and rebuild.cause in ("trim", "idle", "model_switch"):
        # Without the trim its request would have hit the cache. A cold one holds at most a system prompt.
        rates = replace(rates, hit_share=rebuild.cause == "trim")
    return Cost.of(rates.carry(1, 1), rates)
