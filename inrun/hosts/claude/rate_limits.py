"""The plan's limits as Claude Code gives them to a mod, in `rateLimits`."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from inrun.hosts.claude import HOST
from inrun.hosts.claude.records import seconds_of
from inrun.trace.limit_reading import LimitReading

# A gateway's `spend_limit` has no fixed length.
_WINDOW_SECONDS = {"five_hour": 5 * 3600, "seven_day": 7 * 24 * 3600}


class RateLimit(Struct, rename="camel"):
    kind: str
    percent_used: Annotated[float, Meta(ge=0)]
    resets_at: datetime | None = None

    def __post_init__(self) -> None:
        if self.resets_at:
            seconds_of(self.resets_at)  # Refuses a year that no report could print.


def readings_of(rate_limits: Iterable[RateLimit], answered_at: float) -> list[LimitReading]:
    """The host repeats what its last answer said, so a reading is as old as that answer."""
    return [
        LimitReading(
            HOST.name,
            each.kind,
            each.percent_used,
            seconds_of(each.resets_at) if each.resets_at else None,
            answered_at,
            _WINDOW_SECONDS.get(each.kind),
        )
        for each in rate_limits
    ]
