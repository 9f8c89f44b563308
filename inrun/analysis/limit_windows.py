"""Where each window of a plan stands, and where its pace leads. A function of readings alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from inrun.trace.limit_reading import LimitReading

# The pace is that of the latest fifth of a window: an hour of five, or a day and a half of a week.
_RECENT_PART = 1 / 5
# Over less than this part, ten minutes of five hours, one request would pass for a trend.
_SHORTEST_PART = 1 / 30
_USUAL_WINDOW_SECONDS = 5 * 3600
# A host that gives the time left, and not the time of the reset, moves it a little with each reading.
_RESET_JITTER_SECONDS = 120

Outlook = Literal["reset", "reached", "runs_out", "lasts", "unknown"]


@dataclass(frozen=True)
class WindowUse:
    """`reading` is the window's newest. `reaches_limit_at` is given only if that is before the reset."""

    reading: LimitReading
    outlook: Outlook
    percent_per_hour: float | None = None
    reaches_limit_at: float | None = None

    @property
    def started_at(self) -> float | None:
        return None if self.outlook == "reset" else _start_of(self.reading)


def window_uses(readings: Iterable[LimitReading], now: float) -> list[WindowUse]:
    """By host, the shortest window first."""
    by_window = defaultdict(list)
    for reading in sorted(readings, key=lambda each: each.read_at):
        by_window[reading.host, reading.window].append(reading)
    uses = (_use_of(each, now) for each in by_window.values())
    return sorted(uses, key=lambda use: (use.reading.host, use.reading.window_seconds or inf))


def _use_of(readings: Sequence[LimitReading], now: float) -> WindowUse:
    newest = readings[-1]
    resets_by = newest.resets_at or newest.read_at + (newest.window_seconds or inf)
    if resets_by <= now:
        return WindowUse(newest, "reset")
    pace = _percent_per_hour(readings)
    if newest.percent_used >= 100:
        return WindowUse(newest, "reached", pace)
    if pace is None:
        return WindowUse(newest, "unknown")
    # From now, not from the reading: every request brings a reading, so an old one means a pause.
    full_at = now + 3600 * (100 - newest.percent_used) / pace if pace else inf
    return (
        WindowUse(newest, "runs_out", pace, full_at)
        if full_at < resets_by
        else WindowUse(newest, "lasts", pace)
    )


def _percent_per_hour(readings: Sequence[LimitReading]) -> float | None:
    newest = readings[-1]
    length, start = newest.window_seconds or _USUAL_WINDOW_SECONDS, _start_of(newest)
    points = [] if start is None else [(start, 0.0)]
    points += [(each.read_at, each.percent_used) for each in readings if _leads_to(each, newest)]
    old_enough = [point for point in points if point[0] <= newest.read_at - _RECENT_PART * length]
    since, percent_then = old_enough[-1] if old_enough else points[0]
    seconds = newest.read_at - since
    pace = (
        3600 * (newest.percent_used - percent_then) / seconds if seconds >= _SHORTEST_PART * length else None
    )
    return pace if pace is None else round(pace, 3)


def _leads_to(earlier: LimitReading, newest: LimitReading) -> bool:
    """Not if it is of an earlier period or another account, or if the provider has cleared the use since."""
    moved = abs((earlier.resets_at or 0) - (newest.resets_at or 0))
    return moved <= _RESET_JITTER_SECONDS and earlier.percent_used <= newest.percent_used


def _start_of(reading: LimitReading) -> float | None:
    return (
        reading.resets_at - reading.window_seconds if reading.resets_at and reading.window_seconds else None
    )
