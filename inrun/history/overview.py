"""What `inrun sessions` reports, in the form of its JSON."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

from msgspec import structs

from inrun.history.entries import Entry, Totals
from inrun.trace import iso
from inrun.trace.digest import Billed

_GROUP_OF: Mapping[str, Callable[[Entry, Billed], str]] = {
    "day": lambda _, request: date.fromtimestamp(request.at).isoformat(),
    "project": lambda entry, _: entry.project,
    "model": lambda _, request: request.model,
}


def overview(entries: Sequence[Entry], by: str) -> dict[str, Any]:
    totals = [entry.totals for entry in entries]
    report = {
        "sessions": list(map(_session, entries, totals)),
        "totals": _figures(Totals.sum(totals)),
        "bad_lines": sum(entry.bad_lines for entry in entries),
        "unknown_records": sorted({kind for entry in entries for kind in entry.unknown}),
    }
    return report if by == "session" else {**report, "groups": _groups(entries, by)}


def _session(entry: Entry, totals: Totals) -> dict[str, Any]:
    return {
        "id": entry.id,
        "host": entry.host,
        "project": entry.project,
        "started": iso(entry.started),
        "ended": iso(entry.ended),
        "first_prompt": entry.first_prompt,
        "agents": entry.agents,
        **_figures(totals),
    }


def _groups(entries: Sequence[Entry], by: str) -> list[dict[str, Any]]:
    """Days in their order; projects and models with the dearest first."""
    requests: dict[str, list[Billed]] = defaultdict(list)
    sessions: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        for request in entry.requests:
            name = _GROUP_OF[by](entry, request)
            requests[name].append(request)
            sessions[name].add(entry.id)
    groups = [
        {by: name, "sessions": len(sessions[name]), **_figures(Totals.of(requests[name]))}
        for name in sorted(requests)
    ]
    return groups if by == "day" else sorted(groups, key=lambda group: -(group["cost_usd"] or 0))


def _figures(totals: Totals) -> dict[str, Any]:
    return {
        "requests": totals.requests,
        **structs.asdict(totals.usage),
        "cost_usd": None if totals.cost_usd is None else round(totals.cost_usd, 6),
        "unpriced_models": totals.unpriced_models,
        "unkept_subagent_runs": totals.unkept_runs,
        "lower_bound": totals.is_lower_bound,
    }
