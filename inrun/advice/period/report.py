"""A period's report, in the form of its JSON."""

import shlex
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, get_args

from msgspec import structs

from inrun.advice.period.chart import chart_of, cost_by_day
from inrun.advice.period.kept_changes import WorthChanging
from inrun.advice.period.working_out import parts_and_changes
from inrun.analysis.spending import Part
from inrun.analysis.spending_json import cost_json, parts_json
from inrun.billing import Cost
from inrun.history import Billed, Entry, Filters, Totals, repository_names
from inrun.history.listing import narrow
from inrun.history.pricing import price_sources
from inrun.hosts import host_title
from inrun.redact import redact
from inrun.settings import Folders, Options
from inrun.trace import iso

_MOST_SESSIONS, _MOST_CHANGES = 5, 3
_LEAST_WORTH_PCT = 0.5
_HOUR = 3600

Json = dict[str, Any]


def period_report(
    folders: Folders,
    known: Sequence[Entry],
    filters: Filters,
    options: Options,
    tune_arguments: Sequence[str] = (),
) -> Json:
    """Of the `known` sessions, as `catalog` lists them without filters. `options` are the levers in force.

    `tune_arguments` make `inrun tune` look at the same history. All text is redacted. It blocks.
    """
    now, listed = time.time(), _within(known, filters)
    entries = [entry for entry in listed if entry.requests]
    requests = [request for entry in entries for request in entry.requests]
    # A period such as the last 30 days moves with the clock, and its length does not.
    length = filters.since and round(((filters.until or now) - filters.since) / _HOUR)
    scope = length, filters.until is None, filters.project
    sessions, changes = parts_and_changes(folders, entries, known, options, scope)
    parts = {name: sum((each.parts[name] for each in sessions), Cost()) for name in get_args(Part)}
    total = sum(parts.values(), Cost())
    names = repository_names(entry.repository for entry in entries)
    hosts = _groups(entries, lambda entry, _: entry.host)
    return {
        **_spending(known, listed, filters, now),
        "total": cost_json(total),
        "parts": parts_json(parts),
        "in_dollars": total.is_priced,
        "price_sources": {redact(model): source for model, source in price_sources(requests).items()},
        "sessions_without_text": sum(not each.had_text for each in sessions),
        "projects": _groups(entries, lambda entry, _: names[entry.repository]),
        "models": _groups(entries, lambda _, request: request.model),
        "hosts": [row | {"title": host_title(row["name"])} for row in hosts],
        "dearest_sessions": _dearest(entries),
        "changes": _worth_most(changes, total - parts["host_only"], tune_arguments),
    }


def period_spending(known: Sequence[Entry], filters: Filters) -> Json:
    """The part of the report that needs only the index, and so is quick."""
    return _spending(known, _within(known, filters), filters, time.time())


def _spending(known: Sequence[Entry], listed: Sequence[Entry], filters: Filters, now: float) -> Json:
    requests = [request for entry in listed for request in entry.requests]
    totals, days = Totals.of(requests), cost_by_day(requests, filters, now)
    return {
        "since": None if filters.since is None else iso(filters.since),
        "until": None if filters.until is None else iso(filters.until),
        "project": filters.project and redact(filters.project),
        "sessions": len(listed),
        "requests": totals.requests,
        "usage": structs.asdict(totals.usage),
        "recorded_usd": totals.cost_usd,
        "lower_bound": totals.is_lower_bound,
        "unpriced_models": list(map(redact, totals.unpriced_models)),
        "unkept_subagent_runs": totals.unkept_runs,
        "before": _before(known, filters, totals, now),
        "days": [{"day": str(day), "cost_usd": cost} for day, cost in days.items()],
        "chart": chart_of(days),
    }


def _within(known: Sequence[Entry], filters: Filters) -> list[Entry]:
    return [entry for entry in map(copy, known) if narrow(entry, filters)]


def _figures(totals: Totals) -> Json:
    return {"requests": totals.requests, "cost_usd": totals.cost_usd, "lower_bound": totals.is_lower_bound}


def _dearest_first(row: Json) -> tuple[float, int]:
    return -(row["cost_usd"] or 0), -row["requests"]


def _before(known: Sequence[Entry], filters: Filters, totals: Totals, now: float) -> Json | None:
    """As long as the period has been so far. None if that has no start, or nothing was billed before it."""
    if filters.since is None:
        return None
    since = max(0, 2 * filters.since - min(filters.until or now, now))
    entries = _within(known, Filters(since, filters.since, filters.project))
    before = Totals.of([request for entry in entries for request in entry.requests])
    if not before.requests:
        return None
    first = min(entry.requests[0].at for entry in known if entry.requests)
    then, later = before.cost_usd, totals.cost_usd
    return {
        "since": iso(since),
        "until": iso(filters.since),
        **_figures(before),
        "change_pct": 100 * (later / then - 1) if then and later is not None else None,
        "history_starts": iso(first) if first > since else None,
    }


def _groups(entries: Sequence[Entry], name_of: Callable[[Entry, Billed], str]) -> list[Json]:
    requests: defaultdict[str, list[Billed]] = defaultdict(list)
    sessions: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        for request in entry.requests:
            requests[name := name_of(entry, request)].append(request)
            sessions[name].add(entry.id)
    rows = (
        {"name": redact(name), "sessions": len(sessions[name]), **_figures(Totals.of(own))}
        for name, own in requests.items()
    )
    return sorted(rows, key=_dearest_first)


def _dearest(entries: Sequence[Entry]) -> list[Json]:
    ranked = sorted(entries, key=lambda e: (-sum([r.cost_usd or 0 for r in e.requests]), -len(e.requests)))
    return [
        {
            "id": entry.id,
            "host": entry.host,
            "project": redact(entry.project),
            "repository": redact(entry.repository),
            "started": iso(entry.started),
            "first_prompt": entry.first_prompt,
            **_figures(entry.totals),
        }
        for entry in ranked[:_MOST_SESSIONS]
    ]


def _worth_most(changes: Sequence[WorthChanging], bill: Cost, tune_arguments: Sequence[str]) -> list[Json]:
    def pct(change: WorthChanging) -> float:
        if bill.is_priced:
            return 100 * change.saved.usd / bill.usd
        return 100 * change.saved.billed_tokens / (bill.billed_tokens or 1)

    def command(change: WorthChanging) -> str:
        arguments = tune_arguments if change.command.startswith("inrun tune") else ()
        return " ".join([change.command, *(shlex.quote(redact(each)) for each in arguments)])

    return [
        {
            "name": change.name,
            "title": change.title,
            "command": command(change),
            "usd_saved": change.saved.usd if bill.is_priced else None,
            "saved_pct": pct(change),
            "loses_context": change.loses_context,
            "gives_up": change.gives_up,
            "sampled": change.sampled,
        }
        for change in sorted(changes, key=pct, reverse=True)[:_MOST_CHANGES]
        if pct(change) >= _LEAST_WORTH_PCT
    ]
