"""`inrun replay` over listed sessions: all levers in one bill, since they overlap."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from inrun.analysis.replay import Replay
from inrun.analysis.tuning import Bill, Chain, Changes, PingSpending, Scenario, chains_of, changed, replay
from inrun.billing import Cost
from inrun.billing.gaps import is_lower_bound
from inrun.billing.pings import PingPolicy
from inrun.history.entries import Entry
from inrun.history.levers import Deferred, EngineRuns, Variant, can_ping, deferred_in, levers_on, run_engine
from inrun.history.pauses import ping_policies
from inrun.history.pricing import AnyPriceOf, PriceList
from inrun.hosts import host_named
from inrun.hosts.tuning import LIFETIME_NAMES
from inrun.redact import redact
from inrun.settings import Folders, Options
from inrun.trace import MAIN

WITH_PINGS = [Variant(lifetime, pings=True) for lifetime in (None, *LIFETIME_NAMES)]


@dataclass(frozen=True)
class Replayed:
    """One session. What is `saved` is net of everything; `cautious` is that with a fifth fetched again."""

    entry: Entry
    counts: Replay
    bill: Bill
    saved: Cost
    cautious: Cost
    saved_by_deferring: Cost


def replay_report(
    folders: Folders,
    entries: Sequence[Entry],
    options: Options,
    unfiltered: Sequence[Entry] = (),
    tell: Callable[[str], None] | None = None,
) -> dict[str, Any]:
    """`unfiltered` is the listing without filters, if there were any. Without `tell`, no host is started."""
    known, listed = unfiltered or entries, {entry.id for entry in entries}
    # A session that crosses an edge of the period is replayed whole.
    entries = [entry for entry in known if entry.id in listed]
    deferred = deferred_in(folders, entries, known, tell) if options.defer_tools else {}
    by_host: dict[str, list[Replayed]] = {}
    keep_warm, trimming = [], set()
    for host in sorted({entry.host for entry in entries}):
        own = [entry for entry in entries if entry.host == host]
        pings = options.keep_warm and can_ping(folders, host)
        policies = ping_policies(own, known, options.keep_warm_usd) if pings else {}
        results = replay_host(folders, own, options, deferred, policies, PriceList().of)
        best = max(WITH_PINGS, key=lambda each: _worth(results[each])) if pings else Variant()
        by_host[host] = results[best]
        if pings:
            keep_warm.append(_keep_warm(host, results, best, options))
        if levers_on(folders, host, options).trim:
            trimming.add(host)
    everything = sorted(
        (result for own in by_host.values() for result in own), key=lambda r: (r.entry.started, r.entry.id)
    )
    sessions = [
        {
            "id": each.entry.id,
            "host": each.entry.host,
            "project": redact(each.entry.project),
            "repository": redact(each.entry.repository),
            **_summary([each]),
        }
        for each in everything
    ]
    not_folded = {host: words for host in by_host if (words := host_named(host).not_folded)}
    compared = [s for s in sessions if s["host"] in (trimming or by_host.keys() - not_folded.keys())]
    ranked = sorted(compared, key=lambda session: session["billed_input_saved_pct"])
    deferring = [deferred[each.entry.id] for each in everything if each.entry.id in deferred]
    return {
        "sessions": sessions,
        "best": ranked[-1] if ranked else None,
        "worst": ranked[0] if ranked else None,
        "hosts": {host: _summary(own) for host, own in by_host.items() if own},
        "totals": _summary(everything),
        "not_folded": not_folded,
        "sessions_gone": len(entries) - len(everything),
        "deferring": _deferring_counts(deferring) if options.defer_tools else None,
        "keep_warm": keep_warm if options.keep_warm else None,
    }


def replay_host(
    folders: Folders,
    entries: Sequence[Entry],
    options: Options,
    deferred: Mapping[str, Deferred],
    policies: Mapping[str, PingPolicy],
    price_of: AnyPriceOf,
) -> dict[Variant, list[Replayed]]:
    """One host's sessions without pings and, if there are `policies`, in each way `WITH_PINGS`."""
    variants = [Variant(), *(WITH_PINGS if policies else ())]
    both = [each._replace(cautious=cautious) for each in variants for cautious in (False, True)]
    levers = levers_on(folders, entries[0].host, options)
    runs = run_engine(entries, levers, both, price_of, deferred, policies)
    entries = [entry for entry in entries if entry.id in runs]
    chains = {entry.id: chains_of(entry.requests, entry.compactions, price_of) for entry in entries}
    recorded = {session: _bill(own, {}, Scenario(), {}).cost for session, own in chains.items()}
    deferring = {
        session: recorded[session] - _bill(own, runs[session][Variant()].deferring, Scenario(), {}).cost
        for session, own in chains.items()
        if session in deferred
    }
    bills = {variant: _bills(chains, runs, variant, policies) for variant in both}
    return {
        variant: [
            Replayed(
                entry,
                runs[entry.id][variant].counts,
                bills[variant][entry.id],
                recorded[entry.id] - bills[variant][entry.id].cost,
                recorded[entry.id] - bills[variant._replace(cautious=True)][entry.id].cost,
                deferring.get(entry.id, Cost()),
            )
            for entry in entries
        ]
        for variant in variants
    }


def _bills(
    chains: Mapping[str, list[Chain]], runs: EngineRuns, variant: Variant, policies: Mapping[str, PingPolicy]
) -> dict[str, Bill]:
    spent: PingSpending = {}
    bills = {}
    for session, own in chains.items():
        scenario = Scenario(lifetime=variant.lifetime, pinger=policies[session] if variant.pings else None)
        bills[session] = _bill(own, runs[session][variant].changes, scenario, spent)
    return bills


def _bill(chains: Sequence[Chain], changes: Changes, of_main: Scenario, spent: PingSpending) -> Bill:
    scenarios = (of_main if chain.agent == MAIN and chain.has_a_set_life else Scenario() for chain in chains)
    return sum(
        (replay(changed(chain, changes), each, spent) for chain, each in zip(chains, scenarios, strict=True)),
        Bill(),
    )


def _worth(results: Sequence[Replayed]) -> tuple[float, float]:
    saved = sum((each.saved for each in results), Cost())
    return round(saved.usd, 6), round(saved.billed_tokens)


def _keep_warm(
    host: str, results: Mapping[Variant, list[Replayed]], best: Variant, options: Options
) -> dict[str, Any]:
    def lifetime(variant: Variant) -> str | None:
        return LIFETIME_NAMES.get(variant.lifetime or 0)

    return {
        "host": host,
        "lifetime": lifetime(best),
        "usd_a_day": options.keep_warm_usd,
        "without_pings": _summary(results[Variant()]),
        "with_pings": [{"lifetime": lifetime(each), **_summary(results[each])} for each in WITH_PINGS],
    }


def _deferring_counts(sessions: Sequence[Deferred]) -> dict[str, int]:
    deferring = [each for each in sessions if each.left_out]
    return {
        "sessions": len(deferring),
        "sessions_standing_down": len(sessions) - len(deferring),
        "sessions_with_assumed_tools": sum(each.is_assumed for each in deferring),
    }


def _summary(results: Sequence[Replayed]) -> dict[str, Any]:
    plain = _saved([(each.counts, each.saved) for each in results])
    cautious = _saved([(each.counts, each.cautious) for each in results])
    return {**_figures(results), **plain, "if_refetched": cautious}


def _saved(sessions: Sequence[tuple[Replay, Cost]]) -> dict[str, Any]:
    saved = sum((own for _, own in sessions), Cost())
    shares = [_percent(own.billed_tokens, c.billed_input) for c, own in sessions if c.billed_input]
    return {
        "billed_input_saved_tokens": round(saved.billed_tokens),
        "billed_input_saved_pct": _percent(saved.billed_tokens, sum(c.billed_input for c, _ in sessions)),
        "usd_saved": round(saved.usd, 4) if any(counts.priced_input for counts, _ in sessions) else None,
        "median_session_pct": round(median(shares), 2) if shares else 0,
        "worst_session_pct": min(shares, default=0),
    }


def _figures(results: Sequence[Replayed]) -> dict[str, Any]:
    counts, bill = sum((each.counts for each in results), Replay()), sum((r.bill for r in results), Bill())
    deferring = sum(each.saved_by_deferring.billed_tokens for each in results)
    return {
        "folds": counts.folds,
        "trims": counts.trims,
        "rereads": counts.rereads,
        "deferring_saved_pct": _percent(deferring, counts.billed_input),
        "tool_searches": counts.tool_searches,
        "pings": bill.pings,
        "pings_usd": round(bill.of_pings.usd, 4),
        "read_chars": counts.read_chars,
        "read_chars_saved": counts.read_chars_saved,
        "read_chars_saved_pct": _percent(counts.read_chars_saved, counts.read_chars),
        "other_chars_saved": counts.other_chars_saved,
        "billed_input_tokens": round(counts.billed_input),
        "working_set_cost_pct": _percent(counts.working_set, counts.billed_input),
        "unkept_subagent_runs": counts.unkept_runs,
        "lower_bound": is_lower_bound(counts.unpriced_requests, counts.unkept_runs),
        "unpriced_pct": _percent(counts.billed_input - counts.priced_input, counts.billed_input),
    }


def _percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 2) if whole else 0
