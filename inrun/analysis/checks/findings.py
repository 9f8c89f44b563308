"""What a check looks at, and what it gives."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from msgspec import Struct, structs

from inrun.analysis.checks.claims import TestsClaim, tests_claim
from inrun.analysis.checks.prose import lines_of, own_words, sentences_in

Severity = Literal["high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = ("high", "medium", "low")
# The user's choice for each check that they have set. None turns it off.
Levels = Mapping[str, Severity | None]
HINTS = "Findings are hints, not verdicts: read the run before you act on one."


@dataclass
class AgentReport:
    """An agent's last words. `prompt` is None where it only follows up on an earlier one.

    `saved` are the files that a broken-off run had changed, and `used` those of them that were then used.
    """

    text: str
    prompt: str | None = None
    state: str = "completed"
    seconds: float | None = None
    saved: Sequence[str] = ()
    used: Sequence[str] = ()

    @cached_property
    def sentences(self) -> list[tuple[str, str]]:
        """Each as it was written, and as `own_words` gives it."""
        return [(each, own_words(each)) for line in lines_of(self.text) for each in sentences_in(line)]

    @cached_property
    def tests_claim(self) -> TestsClaim | None:
        return tests_claim(self.text)


class Finding(Struct, frozen=True):
    """`run` is the id of the delegating call, or of the main agent's request. `evidence` is redacted."""

    run: str
    check: str
    severity: Severity
    evidence: str
    advice: str


def weighed(findings: Iterable[Finding], levels: Levels, least: Severity = "low") -> list[Finding]:
    """With the user's severities, the gravest first."""
    wanted = SEVERITIES[: SEVERITIES.index(least) + 1]
    chosen = [structs.replace(each, severity=levels.get(each.check, each.severity)) for each in findings]
    return [finding for severity in wanted for finding in chosen if finding.severity == severity]
