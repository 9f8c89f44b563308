"""The engine on a sample of sessions: on all of a large history it takes longer than a report may."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product

import xxhash

from inrun.advice.period.storage import kept, stamp_of
from inrun.errors import InrunError
from inrun.history import Entry, PriceList, load
from inrun.history.levers import EngineRun, EngineRuns, Variant, deferred_in, levers_on, run_variants
from inrun.history.pauses import ping_policies
from inrun.hosts.tuning import LIFETIME_NAMES
from inrun.settings import Folders, Options

_VARIANTS = [Variant(*each) for each in product((None, *LIFETIME_NAMES), (False, True))]


def sample_of(entries: Sequence[Entry], costs: Mapping[str, float], most_bytes: float) -> dict[str, float]:
    """By session, how many like it each stands for. All, if they fit; else a dear one is the more likely.

    This is priority sampling. The draw comes from the id, so a growing history keeps most of its sample.
    """

    def priority(entry: Entry) -> float:
        return costs[entry.id] * 2**32 / (1 + xxhash.xxh32_intdigest(ascii(entry.id).encode()))

    readable = [entry for entry in entries if costs[entry.id] and entry.sources[0].path.exists()]
    if not readable:
        return {}
    largest = max(most_bytes, min(entry.size for entry in readable))
    chosen, room, threshold = [], largest, 0.0
    for entry in sorted((each for each in readable if each.size <= largest), key=priority, reverse=True):
        if (room := room - entry.size) < 0:
            threshold = priority(entry)
            break
        chosen.append(entry.id)
    stands_for = {session: max(costs[session], threshold) for session in chosen}
    scale = sum(costs.values()) / sum(stands_for.values())
    return {session: scale * cost / costs[session] for session, cost in stands_for.items()}


def engine_runs(
    folders: Folders,
    entries: Sequence[Entry],
    known: Sequence[Entry],
    options: Options,
    variant: Variant,
    edition: object,
) -> EngineRuns:
    """Of whole sessions of one host. The run in that `variant` stands for every other."""
    levers, prices = levers_on(folders, entries[0].host, options), PriceList()
    variant = variant if levers.trim else Variant()
    deferred = deferred_in(folders, entries, known, None) if options.defer_tools else {}
    policies = ping_policies(entries, known, options.keep_warm_usd) if variant.pings else {}
    names = {
        e.id: stamp_of("engine", e.id, e.sources[0], levers.trim, variant, bool(deferred)) for e in entries
    }
    stamps = {
        names[e.id]: stamp_of(
            edition,
            (levers.style, options.keep_warm_usd),
            (e.size, e.ended, len(e.inherited)),
            sorted(deferred[e.id].left_out.items()) if e.id in deferred else None,
        )
        for e in entries
    }
    runs, new = kept(EngineRun).get(folders.periods, stamps), []
    for entry in entries:
        if (name := names[entry.id]) not in runs:
            with suppress(InrunError, OSError):
                runs[name] = run_variants(levers, [variant], prices.of, deferred, policies, load(entry))[
                    variant
                ]
                new.append((name, stamps[name], runs[name]))
    kept(EngineRun).put(folders.periods, new)
    return {session: dict.fromkeys(_VARIANTS, runs[name]) for session, name in names.items() if name in runs}
