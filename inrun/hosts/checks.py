"""What `inrun verify` reports: named checks, and the one result that they add up to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from inrun.hosts.protocol import InstalledHost


class State(StrEnum):
    PASS = "pass"
    WARN = "warn"  # worth fixing, but the set-up works
    FAIL = "fail"
    UNKNOWN = "unknown"
    SKIP = "skip"  # not checked, as the user has not set it up


@dataclass(frozen=True)
class Check:
    host: str
    name: str
    state: State
    evidence: str
    fix: str = ""
    # What the evidence says, for programs.
    details: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """One group's checks, and the host that it ran for them, if it ran one."""

    checks: list[Check]
    ran: InstalledHost | None = None


EXIT_CODES = {State.PASS: 0, State.FAIL: 1, State.UNKNOWN: 2}


def result_of(checks: Iterable[Check]) -> State:
    """A known failure outranks a doubt, and warnings and skips count for nothing."""
    states = {check.state for check in checks}
    if State.FAIL in states:
        return State.FAIL
    return State.PASS if State.PASS in states and State.UNKNOWN not in states else State.UNKNOWN
