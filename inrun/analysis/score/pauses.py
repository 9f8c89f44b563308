"""The pauses that outlasted the cache, and which remedy would have helped with each."""

from collections.abc import Iterator
from math import inf

from inrun.analysis.rebuilds import Rebuild
from inrun.analysis.score.bill import AgentBill
from inrun.analysis.score.model import ColdPause
from inrun.billing import Cost, PriceOf
from inrun.billing.pings import Pause, PausedContext, PingPolicy, ping_interval

_HOUR = 3600


def cold_pauses(bill: AgentBill, price_of: PriceOf) -> Iterator[ColdPause]:
    rebuilds = {each.request: each for each in bill.carrying.rebuilds if each.cause == "idle"}
    for index, request in enumerate(bill.requests):
        if not (rebuild := rebuilds.get(request.id)):
            continue
        life, usage = rebuild.cache_life or 0, request.usage
        context = PausedContext(
            rebuild.tokens + usage.cache_read, price_of(request), life, mid_turn=bill.made_a_call(index - 1)
        )
        # Only a cache that charges for writes sells a longer life.
        fits_an_hour = usage.cache_write and life < _HOUR and rebuild.idle_seconds < _HOUR
        # A new session pays for the prefix too.
        prefix = min(rebuild.tokens, max(0, bill.carrying.prefix_tokens - usage.cache_read))
        yield ColdPause(
            rebuild.idle_seconds,
            rebuild.tokens,
            if_pinged=_if_pinged(rebuild, context),
            if_cached_an_hour=rebuild.cost if fits_an_hour else None,
            if_started_afresh=rebuild.cost * (1 - prefix / rebuild.tokens),
        )


def _if_pinged(rebuild: Rebuild, context: PausedContext) -> Cost | None:
    if not context.life or not rebuild.cost.usd:
        return None
    pause = Pause(rebuild.at - rebuild.idle_seconds, rebuild.at, context.mid_turn)
    pings = PingPolicy(usd_a_day=inf).pings_in(pause, context, {})
    left = 1 - pings * context.ping_usd / rebuild.cost.usd
    lasts = pings * ping_interval(context.life) + context.life
    return rebuild.cost * left if pings and lasts >= rebuild.idle_seconds and left > 0 else None
