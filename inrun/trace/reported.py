"""Requests as a host's telemetry reports them, which includes those that leave no line in its history."""

from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

from inrun.trace.usage import Usage


class ReportedRequest(Struct, frozen=True):
    """`source` is the part of the host that made the request. `cost_usd` is the host's own estimate."""

    id: str
    at: float
    session: str
    agent: str
    source: str
    model: str
    usage: Usage
    cost_usd: float


class SourceTotal(Struct, frozen=True):
    source: str
    requests: int
    usage: Usage
    cost_usd: float
    last_at: float


@dataclass(frozen=True)
class SummariesSeen:
    """Agent summaries that were reported although they had been turned off."""

    since: float
    reported: int  # requests of every source
    requests: int
    cost_usd: float
    last_at: float | None

    def __str__(self) -> str:
        if self.last_at is None:
            return f"No agent_summary among the {self.reported:,} request(s) reported since the install."
        last = f"{datetime.fromtimestamp(self.last_at):%Y-%m-%d %H:%M}"
        return f"{self.requests:,} agent_summary request(s) reported since the install, the last at {last}."
