"""A period's cost by local day, and in bars few enough to draw."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from itertools import groupby
from typing import Any

from inrun.history import Billed, Filters

_MOST_BARS = 64
# Empty days before the first request show only this far back.
_LONGEST_EMPTY = timedelta(366)
_UNITS: dict[str, Callable[[date], object]] = {
    "day": lambda day: day,
    "week": lambda day: day.isocalendar()[:2],
    "month": lambda day: (day.year, day.month),
    "year": lambda day: day.year,
}


def cost_by_day(requests: Sequence[Billed], filters: Filters, now: float) -> dict[date, float]:
    """In order, with the empty days of the period up to today."""
    costs: defaultdict[date, float] = defaultdict(float)
    for request in requests:
        costs[date.fromtimestamp(request.at)] += request.cost_usd or 0
    if not costs:
        return {}
    first, last = min(costs), max(costs)
    if filters.since is not None or filters.until is not None:
        last = max(last, date.fromtimestamp(min(now, (filters.until or now + 1) - 1)))
    if filters.since is not None:
        first = min(first, max(date.fromtimestamp(max(0, filters.since)), last - _LONGEST_EMPTY))
    return {(day := first + timedelta(n)): costs.get(day, 0) for n in range((last - first).days + 1)}


def chart_of(costs: dict[date, float]) -> dict[str, Any]:
    """In the finest unit that fits. The first bar and the last may cover fewer days than the others."""
    for unit, bar_of in _UNITS.items():  # noqa: B007
        if len(bars := [list(days) for _, days in groupby(costs, bar_of)]) <= _MOST_BARS:
            break
    return {
        "unit": unit,
        "bars": [
            {"first_day": str(days[0]), "last_day": str(days[-1]), "cost_usd": sum(costs[d] for d in days)}
            for days in bars
        ],
    }
