"""The pings of one recorded pause, and how long they would have kept the cache."""

from dataclasses import dataclass
from datetime import date
from math import ceil
from typing import NamedTuple

from inrun.billing.pings import Pause, PausedContext, PingPolicy, ping_interval
from inrun.prices import Price
from inrun.trace import Request
from inrun.trace.digest import Billed

# What pings have cost on each day, in all the sessions that share one allowance.
PingSpending = dict[date, float]


@dataclass(frozen=True)
class Warming:
    """A host's own pings: one each `interval` seconds for a `duration`, whatever they cost."""

    interval: float
    duration: float


Pinger = PingPolicy | Warming


class Left(NamedTuple):
    """A main agent's context as a `request` left it. It had `read` that many of its `prompt` tokens."""

    request: Request | Billed
    price: Price | None
    prompt: float
    read: float
    trimmable: float


class KeptWarm(NamedTuple):
    """`tokens` of the context stayed in the cache for `seconds` after its request."""

    pings: int
    tokens: float
    seconds: float


def kept_warm(pinger: Pinger | None, left: Left, until: float, life: int, spent: PingSpending) -> KeptWarm:
    """`until` is the time of the next request, and infinite after a session's last."""
    request, tokens = left.request, left.prompt
    if isinstance(pinger, Warming):
        pings = max(0, ceil(min(until - request.at, pinger.duration) / pinger.interval) - 1)
        return KeptWarm(pings, tokens, life + pings * pinger.interval * (pinger.interval <= life))
    if pinger is None or request.headless or not (request.usage.cache_read or request.usage.cache_write):
        return KeptWarm(0, tokens, life)
    if request.calls_tools:
        # In a turn, a ping's cache mark stands before the newest messages.
        tokens = left.read
    context = PausedContext(
        tokens, left.price, life, left.trimmable, request.calls_tools, left.prompt - tokens
    )
    pings = pinger.pings_in(Pause(request.at, until, request.calls_tools), context, spent)
    return KeptWarm(pings, tokens, life + pings * ping_interval(life))
