"""What inrun's own levers do to one host's history, where that overlaps with the cache's life."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inrun.billing.pings import PingPolicy
from inrun.history import Entry
from inrun.history.levers import EngineRuns, Variant, can_ping, deferred_in, levers_on, run_engine
from inrun.history.pauses import ping_policies
from inrun.history.pricing import AnyPriceOf
from inrun.hosts.tuning import LIFETIME_NAMES
from inrun.settings import Folders, Options


@dataclass(frozen=True)
class Served:
    """`policies` are by session, and None on a host without pings. They are in force if it `pings`."""

    runs: EngineRuns | None = None
    policies: Mapping[str, PingPolicy] | None = None
    pings: bool = False


def served(
    folders: Folders,
    entries: Sequence[Entry],
    known: Sequence[Entry],
    options: Options,
    price_of: AnyPriceOf,
) -> Served:
    """Only pings or trims make it read the sessions' text."""
    host = entries[0].host
    if not can_ping(folders, host):
        return Served()
    policies, levers = ping_policies(entries, known, options.keep_warm_usd), levers_on(folders, host, options)
    if not (options.optimize and (options.keep_warm or levers.trim)):
        return Served(None, policies, options.keep_warm)
    deferred = deferred_in(folders, entries, known, None) if options.defer_tools else {}
    variants = [Variant(life, pings) for life in (None, *LIFETIME_NAMES) for pings in (False, True)]
    runs = run_engine(entries, levers, variants, price_of, deferred, policies)
    return Served(runs, policies, options.keep_warm)
