"""`inrun replay` over listed sessions, each under its host's limits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Any

from inrun.analysis.deferring import tokens_left_out
from inrun.analysis.replay import Levers, Replay, replay, replay_deferring
from inrun.billing.gaps import is_lower_bound
from inrun.fold import TrimPolicy
from inrun.history.deferrals import deferrable_on, tool_history
from inrun.history.entries import Entry
from inrun.history.loading import map_sessions
from inrun.history.pricing import PriceList
from inrun.hosts import host_named
from inrun.redact import redact
from inrun.settings import Folders, Options
from inrun.trace import Session
from inrun.trace.extras import Deferrable, kind_of

# After real compactions, agents read about this much of their old reads again.
CAUTIOUS_SHARE = 0.2


@dataclass(frozen=True)
class _Replayed:
    """`cautious` is with a share of the trimmed results fetched again."""

    plain: Replay
    cautious: Replay


@dataclass(frozen=True)
class _Deferred:
    """`is_assumed`: the session does not record its tools, and is taken to have had today's."""

    left_out: Mapping[str, int]
    host: Deferrable
    is_assumed: bool


def levers_on(folders: Folders, host: str, options: Options) -> Levers:
    """Those of `options` that the installed host has."""
    if (folding_of := host_named(host).folding) is None:
        return Levers(None)
    folding = folding_of(folders)
    everything = options.trim_all and folding.trims_everything
    trims = everything or ((options.trim or options.trim_all) and folding.trims_results)
    policy = TrimPolicy(options.trim_when, everything) if trims else None
    return Levers(
        folding.style, folding.can_shorten, policy, folding.records_cache_life, folding.trims_thinking_of
    )


def replay_report(
    folders: Folders,
    entries: Sequence[Entry],
    options: Options,
    unfiltered: Sequence[Entry] = (),
    tell: Callable[[str], None] | None = None,
) -> dict[str, Any]:
    """Deferring is decided from `unfiltered`, if given. Without `tell`, no host is started to size tools."""
    deferred = _deferred(folders, entries, unfiltered or entries, tell) if options.defer_tools else {}
    levers = {host: levers_on(folders, host, options) for host in sorted({entry.host for entry in entries})}
    results = list(map_sessions(partial(_replay_twice, levers, deferred), entries))
    sessions = [
        {"id": entry.id, "host": entry.host, "project": redact(entry.project), **_summary([result])}
        for entry, result in results
    ]
    trimming = {host for host, each in levers.items() if each.trim}
    compared = [session for session in sessions if session["host"] in (trimming or levers)]
    ranked = sorted(compared, key=lambda session: session["billed_input_saved_pct"])
    by_host = {host: [result for entry, result in results if entry.host == host] for host in levers}
    return {
        "sessions": sessions,
        "best": ranked[-1] if ranked else None,
        "worst": ranked[0] if ranked else None,
        "hosts": {host: _summary(own) for host, own in by_host.items() if own},
        "totals": _summary([result for _, result in results]),
        "sessions_gone": len(entries) - len(results),
        "deferring": _deferring_counts([deferred[e.id] for e, _ in results if e.id in deferred])
        if options.defer_tools
        else None,
    }


def _deferred(
    folders: Folders, entries: Sequence[Entry], known: Sequence[Entry], tell: Callable[[str], None] | None
) -> dict[str, _Deferred]:
    """By session, each from what was known at its start."""
    deferred = {}
    for host in map(host_named, {entry.host for entry in entries}):
        own = [entry for entry in entries if entry.host == host.name]
        if not (deferrable := deferrable_on(folders, host, None if all(map(_records_tools, own)) else tell)):
            continue
        history = tool_history(known, host, deferrable)
        for entry in own:
            left_out = tokens_left_out(history.deferral_at(entry.started), entry.offered, deferrable)
            deferred[entry.id] = _Deferred(left_out, deferrable, not _records_tools(entry))
    return deferred


def _records_tools(entry: Entry) -> bool:
    return any(kind_of(name) == "tool" for name in entry.offered)


def _deferring_counts(sessions: Sequence[_Deferred]) -> dict[str, int]:
    deferring = [each for each in sessions if each.left_out]
    return {
        "sessions": len(deferring),
        "sessions_standing_down": len(sessions) - len(deferring),
        "sessions_with_assumed_tools": sum(each.is_assumed for each in deferring),
    }


def _replay_twice(
    levers_by_host: Mapping[str, Levers], deferred: Mapping[str, _Deferred], session: Session
) -> _Replayed:
    levers, price_of = levers_by_host[session.host], PriceList().of
    own = deferred.get(session.id)
    deferring = replay_deferring(session, own.left_out, own.host, price_of) if own else Replay()
    plain = replay(session, levers, price_of) + deferring
    if not plain.trims:
        return _Replayed(plain, plain)
    return _Replayed(
        plain, replay(session, replace(levers, refetched_share=CAUTIOUS_SHARE), price_of) + deferring
    )


def _summary(results: Sequence[_Replayed]) -> dict[str, Any]:
    cautious = _saved([result.cautious for result in results])
    plain = [result.plain for result in results]
    return {**_figures(sum(plain, Replay())), **_saved(plain), "if_refetched": cautious}


def _saved(results: Sequence[Replay]) -> dict[str, Any]:
    total = sum(results, Replay())
    shares = [_percent(each.billed_input_saved, each.billed_input) for each in results if each.billed_input]
    return {
        "billed_input_saved_tokens": round(total.billed_input_saved),
        "billed_input_saved_pct": _percent(total.billed_input_saved, total.billed_input),
        "usd_saved": round(total.usd_saved, 4) if total.priced_input else None,
        "median_session_pct": round(median(shares), 2) if shares else 0,
        "worst_session_pct": min(shares, default=0),
    }


def _figures(result: Replay) -> dict[str, Any]:
    return {
        "folds": result.folds,
        "trims": result.trims,
        "rereads": result.rereads,
        "deferring_saved_pct": _percent(result.deferring_saved, result.billed_input),
        "tool_searches": result.tool_searches,
        "read_chars": result.read_chars,
        "read_chars_saved": result.read_chars_saved,
        "read_chars_saved_pct": _percent(result.read_chars_saved, result.read_chars),
        "other_chars_saved": result.other_chars_saved,
        "billed_input_tokens": round(result.billed_input),
        "working_set_cost_pct": _percent(result.working_set, result.billed_input),
        "unkept_subagent_runs": result.unkept_runs,
        "lower_bound": is_lower_bound(result.unpriced_requests, result.unkept_runs),
        "unpriced_pct": _percent(result.billed_input - result.priced_input, result.billed_input),
    }


def _percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 2) if whole else 0
