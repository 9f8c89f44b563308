"""Where a recorded session's prompt cache stands, by the rules of the status line."""

from typing import Any

from inrun.billing import PromptCache, has_surely_expired
from inrun.billing.cache import cold_usage, is_cached
from inrun.history.entries import Entry
from inrun.history.pricing import price_of_request
from inrun.trace import MAIN


def cache_state(entry: Entry, pinged_at: float, now: float) -> dict[str, Any] | None:
    """Of the main agent. None where no request tells what the next prompt would hold."""
    requests = [each for each in entry.requests if each.agent == MAIN and each.usage.prompt and not each.side]
    if not requests or any(each.agent == MAIN and each.at > requests[-1].at for each in entry.compactions):
        return None
    cache, last = PromptCache(), requests[-1]
    for request in requests:
        cache.add(request)
    life, idle = cache.life if is_cached(last) else None, max(0, now - max(last.at, pinged_at))
    # A cache whose writes are not billed is promised for its usual life, and often lasts longer.
    is_exact = any(request.usage.cache_write for request in requests)
    if life and idle < life:
        state = "warm"
    else:
        state = (
            "cold"
            if (life and is_exact) or has_surely_expired(last.provider, last.model, idle)
            else "unknown"
        )
    tokens, price = last.usage.prompt + last.usage.output + last.usage.reasoning, price_of_request(last)
    return {
        "state": state,
        "warm_seconds": life - idle if life and state == "warm" else None,
        "tokens": tokens,
        "cold_usd": price and price.input_cost(cold_usage(last.provider, last.model, tokens, cache.life)),
    }
