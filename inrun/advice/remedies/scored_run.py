"""What every rule works with: a score, the means that its host has, and words for its offenders."""

from collections.abc import Sequence

from msgspec import Struct

from inrun.analysis.score import MetricName, Offender, OffenderKind, Score
from inrun.analysis.score.model import share_of
from inrun.analysis.score.words import cost_words, name_words
from inrun.billing import Cost
from inrun.hosts import host_named
from inrun.registry import HOST_FOLDERS

_MOST_NAMED = 3
MEMORY_FILE = "the project's AGENTS.md or CLAUDE.md"


class Remedy(Struct, frozen=True):
    """A `one_off` happened once, and may never come again."""

    metric: MetricName
    finding: str
    action: str
    gain: Cost
    named: list[Offender]
    one_off: bool


class ScoredRun:
    """A score, with the means that its host has."""

    def __init__(self, score: Score) -> None:
        self.score = score
        # A posted session's harness has none.
        host = host_named(score.host) if score.host in HOST_FOLDERS else None
        in_use = {"--optimize": score.was_folded, "--trim-all": score.was_trimmed}
        self.switches = {each for each in host.switches if not in_use.get(each)} if host else set()
        self.can_tune, self.can_learn = bool(host and host.tuning), bool(host and host.history)

    def blamed(self, name: MetricName, kind: OffenderKind, cause: str = "") -> list[Offender]:
        metric = self.score.metrics.get(name)
        offenders = metric.avoidable if metric and metric.warns else []
        return [each for each in offenders if each.kind == kind and cause in ("", each.name)]

    def share(self, cost: Cost) -> float:
        return share_of(cost, self.score.total)

    def named(self, offenders: Sequence[Offender]) -> list[Offender]:
        """The dearest, without those that hardly count beside it."""
        least = self.share(offenders[0].win_back) / 10
        return [each for each in offenders[:_MOST_NAMED] if self.share(each.win_back) >= least]

    def name(self, offender: Offender) -> str:
        return f"`{name_words(offender, self.score.project)}`"

    def listed(self, offenders: Sequence[Offender]) -> str:
        if len(offenders) == 1:
            return self.name(offenders[0])
        named = self.named(offenders)
        names = [f"{self.name(each)} ({cost_words(each.win_back, self.score.total)})" for each in named]
        others = len(offenders) - len(named)
        return joined(names + [f"{others:,} more"] * bool(others))

    def remedy(self, metric: MetricName, offenders: Sequence[Offender], finding: str, action: str) -> Remedy:
        # A prefix is counted once, but comes with every request.
        one_off = count_of(offenders) == 1 and offenders[0].kind != "prefix"
        return Remedy(metric, finding, action, cost_of(offenders), self.named(offenders), one_off)


def cost_of(offenders: Sequence[Offender]) -> Cost:
    return sum((each.win_back for each in offenders), Cost())


def count_of(offenders: Sequence[Offender]) -> int:
    return sum(each.count for each in offenders)


def token_words(offenders: Sequence[Offender]) -> str:
    return f"{sum(each.tokens for each in offenders):,}"


def times_words(offenders: Sequence[Offender]) -> str:
    count = count_of(offenders)
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def joined(words: Sequence[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
