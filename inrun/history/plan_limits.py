"""What `inrun limits` reports, in the form of its JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from inrun.analysis.limit_windows import WindowUse, window_uses
from inrun.history.entries import Entry, Totals
from inrun.store.limit_readings import KEPT_SECONDS
from inrun.trace import iso
from inrun.trace.limit_reading import LimitReading

_HOUR, _DAY = 3600, 86_400
_RECENT_HOURS = 5
_MOST_SESSIONS = 5
# So that a first request does not pass for a pace.
_FEWEST_HOURS = 1 / 6


def limits_report(readings: Iterable[LimitReading], entries: Sequence[Entry], now: float) -> dict[str, Any]:
    """`readings` are those that hosts handed to the server. Others are in the sessions' own files."""
    recorded = [each for entry in entries for each in entry.limits if each.read_at >= now - KEPT_SECONDS]
    return {
        "windows": [_window(use, entries, now) for use in window_uses([*readings, *recorded], now)],
        "last_five_hours": _recent(entries, now),
    }


def _window(use: WindowUse, entries: Sequence[Entry], now: float) -> dict[str, Any]:
    reading, start = use.reading, use.started_at
    of_the_host = [entry for entry in entries if entry.host == reading.host]
    return {
        "host": reading.host,
        "window": reading.window,
        "name": _name(reading),
        "window_seconds": reading.window_seconds,
        "percent_used": reading.percent_used,
        "read_at": iso(reading.read_at),
        "age_seconds": max(0, round(now - reading.read_at)),
        "resets_at": iso(reading.resets_at) if reading.resets_at else None,
        "percent_per_hour": use.percent_per_hour,
        "outlook": use.outlook,
        "reaches_limit_at": iso(use.reaches_limit_at) if use.reaches_limit_at else None,
        "spent": None if start is None else _spent(of_the_host, start),
    }


def _name(reading: LimitReading) -> str:
    seconds = reading.window_seconds
    if seconds == 7 * _DAY:
        return "weekly"
    if not seconds:
        return reading.window.removesuffix("_limit").replace("_", " ")
    return f"{seconds / _DAY:.3g}-day" if seconds >= _DAY else f"{seconds / _HOUR:.3g}-hour"


def _recent(entries: Sequence[Entry], now: float) -> dict[str, Any]:
    start = now - 3600 * _RECENT_HOURS
    spent = _spent(entries, start)
    recent = (entry for entry in entries if entry.requests and entry.requests[-1].at >= start)
    first = min((each.at for entry in recent for each in entry.requests if each.at >= start), default=start)
    hours, cost = max(_FEWEST_HOURS, (now - first) / 3600), spent["cost_usd"]
    return spent | {"usd_per_hour": None if cost is None else round(cost / hours, 6)}


def _spent(entries: Sequence[Entry], start: float) -> dict[str, Any]:
    """With the dearest sessions."""
    active = [
        (entry, Totals.of([request for request in entry.requests if request.at >= start]))
        for entry in entries
        if entry.requests and entry.requests[-1].at >= start
    ]
    active.sort(key=lambda each: (each[1].cost_usd or 0, each[1].usage.prompt), reverse=True)
    in_all = Totals.sum([totals for _, totals in active])
    return {
        "since": iso(start),
        **_figures(in_all),
        "session_count": len(active),
        "sessions": [_session(entry, totals, in_all) for entry, totals in active[:_MOST_SESSIONS]],
    }


def _session(entry: Entry, totals: Totals, in_all: Totals) -> dict[str, Any]:
    cost, whole = totals.cost_usd, in_all.cost_usd
    return {
        "id": entry.id,
        "host": entry.host,
        "project": entry.project,
        "repository": entry.repository,
        "first_prompt": entry.first_prompt,
        **_figures(totals),
        "cost_pct": round(100 * cost / whole, 1) if cost is not None and whole else None,
    }


def _figures(totals: Totals) -> dict[str, Any]:
    return {
        "requests": totals.requests,
        "cost_usd": None if totals.cost_usd is None else round(totals.cost_usd, 6),
        "lower_bound": totals.is_lower_bound,
    }
