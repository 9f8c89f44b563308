"""How often this user came back after a pause, from the sessions that history lists."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import inf

from inrun.billing.pings import SHORTEST_PAUSE, USUAL_RATES, Pause, PingPolicy, ReturnRates
from inrun.history.entries import Entry
from inrun.trace import MAIN

_DAY = 86_400


def return_rates(entries: Iterable[Entry], host: str, now: float) -> ReturnRates:
    """With no history, the usual ones."""
    return USUAL_RATES.blended_with(pauses_in(entry for entry in entries if entry.host == host), now)


def ping_policies(
    entries: Sequence[Entry], known: Iterable[Entry], usd_a_day: float
) -> dict[str, PingPolicy]:
    """For sessions of one host, by id: each with the rates that were `known` when its day began."""
    pauses = list(pauses_in(entry for entry in known if entry.host == entries[0].host))
    on_day = cache(lambda day: PingPolicy(usd_a_day, USUAL_RATES.blended_with(pauses, day * _DAY)))
    return {entry.id: on_day(entry.started // _DAY) for entry in entries}


def pauses_in(entries: Iterable[Entry]) -> Iterator[Pause]:
    """Those of main agents that someone may have sat in front of, with the one after each session's end."""
    for entry in entries:
        own = [each for each in entry.requests if each.agent == MAIN and each.usage.prompt and not each.side]
        for request, ended in zip(own, [*(each.at for each in own[1:]), inf], strict=False):
            if ended - request.at > SHORTEST_PAUSE and not request.headless:
                yield Pause(request.at, ended, request.calls_tools)
