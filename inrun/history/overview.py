"""What `inrun sessions` reports, in the form of its JSON."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from msgspec import structs

from inrun.history.entries import Entry, Totals
from inrun.trace import iso
from inrun.trace.digest import Billed

Row = dict[str, Any]


def _monday(at: float) -> date:
    day = date.fromtimestamp(at)
    return day - timedelta(day.weekday())


_PERIOD_OF: Mapping[str, Callable[[Entry, Billed], str]] = {
    "day": lambda _, request: date.fromtimestamp(request.at).isoformat(),
    "week": lambda _, request: _monday(request.at).isoformat(),
    "month": lambda _, request: date.fromtimestamp(request.at).isoformat()[:-3],
}
_GROUP_OF: Mapping[str, Callable[[Entry, Billed], str]] = {
    **_PERIOD_OF,
    "session": lambda entry, _: entry.id,
    "project": lambda entry, _: entry.project,
    "repository": lambda entry, _: entry.repository,
    "model": lambda _, request: request.model,
    "host": lambda entry, _: entry.host,
}
_FIGURE_OF: Mapping[str, Callable[[Row], float]] = {
    "cost": lambda row: -1 if row["cost_usd"] is None else row["cost_usd"],
    "tokens": lambda row: sum(
        row[kind] for kind in ("input", "output", "reasoning", "cache_read", "cache_write")
    ),
    "input": lambda row: row["input"],
    "output": lambda row: row["output"] + row["reasoning"],
    "requests": lambda row: row["requests"],
    "sessions": lambda row: row.get("sessions", 1),
}


def overview(entries: Sequence[Entry], by: Sequence[str] = (), sort: str | None = None) -> dict[str, Any]:
    """`by` adds `groups`. `sort` is a figure, which puts the largest first, or `date` or `name`."""
    totals = [entry.totals for entry in entries]
    report = {
        "sessions": _sorted(list(map(_session, entries, totals)), sort, ["repository"]),
        "totals": _figures(Totals.sum(totals)),
        "bad_lines": sum(entry.bad_lines for entry in entries),
        "unknown_records": sorted({kind for entry in entries for kind in entry.unknown}),
    }
    return {**report, "groups": _sorted(_groups(entries, by), sort, by)} if by else report


def _session(entry: Entry, totals: Totals) -> dict[str, Any]:
    return {
        "id": entry.id,
        "host": entry.host,
        "project": entry.project,
        "repository": entry.repository,
        "started": iso(entry.started),
        "ended": iso(entry.ended),
        "first_prompt": entry.first_prompt,
        "agents": entry.agents,
        **_figures(totals),
    }


def _groups(entries: Sequence[Entry], by: Sequence[str]) -> list[Row]:
    """Periods in their order, and all else with the dearest first, at each level of `by`."""
    namers = [_GROUP_OF[each] for each in by]
    requests: dict[tuple[str, ...], list[Billed]] = defaultdict(list)
    sessions: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for entry in entries:
        for request in entry.requests:
            names = tuple([name_of(entry, request) for name_of in namers])
            requests[names].append(request)
            sessions[names].add(entry.id)
    totals = {names: Totals.of(each) for names, each in requests.items()}
    cost: dict[tuple[str, ...], float] = defaultdict(float)
    for names, total in totals.items():
        for level, each in enumerate(by, 1):
            cost[names[:level]] += 0 if each in _PERIOD_OF else total.cost_usd or 0
    repositories = {entry.project: entry.repository for entry in entries}

    def row(names: tuple[str, ...]) -> Row:
        named = dict(zip(by, names, strict=True))
        if "project" in named:
            named["repository"] = repositories[named["project"]]
        return {**named, "sessions": len(sessions[names]), **_figures(totals[names])}

    def place(names: tuple[str, ...]) -> list[tuple[float, str]]:
        return [(-cost[names[:level]], name) for level, name in enumerate(names, 1)]

    return [row(names) for names in sorted(totals, key=place)]


def _sorted(rows: list[Row], sort: str | None, by: Sequence[str]) -> list[Row]:
    """Rows that `sort` does not tell apart keep their order."""
    if sort and sort in _FIGURE_OF:
        return sorted(rows, key=_FIGURE_OF[sort], reverse=True)
    keys = [each for each in by if sort == ("date" if each in _PERIOD_OF else "name")]

    def name(row: Row, key: str) -> str:
        is_folder = key in ("project", "repository")
        return str(row["repository"].rpartition("/")[2] if is_folder else row[key]).casefold()

    return sorted(rows, key=lambda row: [name(row, key) for key in keys])


def _figures(totals: Totals) -> dict[str, Any]:
    return {
        "requests": totals.requests,
        **structs.asdict(totals.usage),
        "cost_usd": None if totals.cost_usd is None else round(totals.cost_usd, 6),
        "unpriced_models": totals.unpriced_models,
        "unkept_subagent_runs": totals.unkept_runs,
        "lower_bound": totals.is_lower_bound,
    }
