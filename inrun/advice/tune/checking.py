"""The real figures before and after a change of settings."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs

from inrun.advice.tune.installed import installed
from inrun.advice.tune.record import last_changes
from inrun.advice.tune.trials import is_priced
from inrun.analysis.tuning import HOUR
from inrun.billing import Cost, request_cost
from inrun.errors import InrunError
from inrun.history import Billed, Entry, PriceList
from inrun.hosts.tuning import Tuning
from inrun.settings import Folders
from inrun.trace import iso

CAVEAT = "The tasks differed too, so not all of the difference comes from the settings."


def check(folders: Folders, entries: Sequence[Entry]) -> dict[str, Any]:
    """A session that began before the change counts as before, since a host reads settings at its start."""
    if not (changes := last_changes(folders)):
        raise InrunError("There is no change to check. `inrun tune --apply` makes one.")
    hosts = []
    for host, change in changes.items():
        own = [entry for entry in entries if entry.host == host]
        before, after = ([e for e in own if (e.started >= change.at) is later] for later in (False, True))
        _price_hourly_writes(installed(folders, host).tuning, after)
        hosts.append(
            {
                "host": host,
                "changed": iso(change.at),
                "settings": change.settings,
                "before": _figures(before),
                "after": _figures(after),
            }
        )
    return {"hosts": hosts, "note": CAVEAT}


def _price_hourly_writes(tuning: Tuning, entries: Sequence[Entry]) -> None:
    """A host that records every write as a five-minute one would make an hour's look free."""
    if tuning.records_lifetime:
        return
    prices = PriceList()
    for request in (request for entry in entries for request in entry.requests):
        if (dial := tuning.lifetime(tuning.scope_of(request))) and dial.now == HOUR:
            request.usage = structs.replace(request.usage, cache_write_1h=request.usage.cache_write)
            request.cost_usd = prices.cost(request)


def _figures(entries: Sequence[Entry]) -> dict[str, Any]:
    requests: list[Billed] = [request for entry in entries for request in entry.requests]
    costs = [request.cost_usd for request in requests if request.cost_usd is not None]
    prices = PriceList()
    bill = sum((request_cost(request.usage, prices.of(request)) for request in requests), Cost())
    contexts = [request.usage.prompt for request in requests if not request.side]
    compactions = sum(len(entry.compactions) for entry in entries)
    return {
        "sessions": len(entries),
        "requests": len(requests),
        "usd_per_request": round(sum(costs) / len(costs), 6) if is_priced(bill) else None,
        "billed_tokens_per_request": round(bill.billed_tokens / len(requests)) if requests else None,
        "mean_context": round(sum(contexts) / len(contexts)) if contexts else None,
        "largest_context": max(contexts, default=None),
        "compactions": compactions,
        "compactions_per_100_requests": round(100 * compactions / len(requests), 2) if requests else None,
    }
