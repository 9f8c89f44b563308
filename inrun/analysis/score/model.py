"""A score and its parts."""

from typing import Literal

from msgspec import Struct

from inrun.billing import Cost

# A smaller window often costs more in summaries and re-reading than it saves.
WINDOW = 200_000
LARGE_RESULT = 5000
USUAL_PREFIX = 30_000
# Goes up whenever a session's score may change, so that kept scores are worked out again.
RULES_EDITION = 4

MetricName = Literal[
    "context_pressure",
    "cache_hit_ratio",
    "redundant_rereads",
    "read_amplification",
    "large_injections",
    "retry_waste",
    "yield_density",
    "tool_overhead",
]
OffenderKind = Literal["file", "command", "tool", "agent", "rebuild", "prefix"]


class Offender(Struct, frozen=True):
    """`name` is whole and redacted: an absolute path, a command, a tool, an agent, or a rebuild's cause.

    `tokens` is the size of the waste, and `win_back` all that was billed for it.
    """

    kind: OffenderKind
    name: str
    count: int
    tokens: int
    win_back: Cost


class Scale(Struct, frozen=True):
    """A value earns full points up to `good` and only then, and none from `bad` on."""

    title: str
    measures: str
    unit: Literal["tokens", "share", "ratio"]
    good: float
    bad: float
    weight: int

    def is_good(self, value: float) -> bool:
        return value <= self.good if self.good < self.bad else value >= self.good

    def points(self, value: float) -> int:
        if self.is_good(value):
            return 100
        return min(99, max(0, round(100 * (self.bad - value) / (self.bad - self.good))))


class Metric(Struct, frozen=True):
    """`offenders` has the dearest first, and is filled whether or not the metric `warns`.

    `avoidable` is the part of them that the user has a way to prevent.
    """

    name: MetricName
    scale: Scale
    value: float
    win_back: Cost
    offenders: list[Offender]
    avoidable: list[Offender]

    @property
    def points(self) -> int:
        return self.scale.points(self.value)

    @property
    def warns(self) -> bool:
        return self.points < 100


class ColdPause(Struct, frozen=True):
    """A pause of the main agent that outlasted its cache, with what each remedy would have saved.

    `if_pinged` is net of the pings, and None if they would have stopped before the pause did.
    """

    seconds: float
    tokens: int
    if_pinged: Cost | None
    if_cached_an_hour: Cost | None
    if_started_afresh: Cost


class Score(Struct, frozen=True):
    """`value` is None when nothing was billed. `left_out` says why a metric does not apply."""

    session: str
    host: str
    project: str
    value: int | None
    total: Cost
    metrics: dict[MetricName, Metric]
    left_out: dict[MetricName, str]
    lower_bound: bool = False
    # What advice needs to know beside the metrics.
    prefix_tokens: int = 0
    pauses: list[ColdPause] = []
    was_folded: bool = False
    was_trimmed: bool = False

    @property
    def win_back(self) -> Cost:
        return sum((metric.win_back for metric in self.metrics.values()), Cost())

    @property
    def unusual_waste(self) -> Cost:
        """The part of `win_back` that lost points."""
        return sum((metric.win_back for metric in self.metrics.values() if metric.warns), Cost())


def is_in_dollars(total: Cost) -> bool:
    """Not if they would leave some of it out, nor on a free model."""
    return total.usd > 0 and not total.unpriced_tokens


def amount(cost: Cost, total: Cost) -> float:
    return cost.usd if is_in_dollars(total) else cost.billed_tokens


def share_of(cost: Cost, total: Cost) -> float:
    return amount(cost, total) / amount(total, total)


# docs/checks.md says where the thresholds and weights come from.
SCALES: dict[MetricName, Scale] = {
    "context_pressure": Scale(
        "Largest context",
        "The most tokens that one request sent. Each request pays for the whole conversation so far.",
        "tokens",
        good=WINDOW,
        bad=400_000,
        weight=20,
    ),
    # A miss costs 12 to 20 times a hit, so one token in 200 is already several percent of the bill.
    "cache_hit_ratio": Scale(
        "Cache hits",
        "The share of earlier text that came from the provider's cache, at a fraction of the price.",
        "share",
        good=0.995,
        bad=0.88,
        weight=20,
    ),
    "redundant_rereads": Scale(
        "Repeated reading",
        "The share of all that was read from files which the agent already had, unchanged.",
        "share",
        good=0.15,
        bad=0.45,
        weight=15,
    ),
    "read_amplification": Scale(
        "Reading far from edits",
        "How much the agent read of the files that it edited, against reading only around its edits.",
        "ratio",
        good=1.25,
        bad=2.5,
        weight=10,
    ),
    "large_injections": Scale(
        "Oversized results",
        f"The share of all tool output that came after the first {LARGE_RESULT:,} tokens of a single result.",
        "share",
        good=0.15,
        bad=0.35,
        weight=15,
    ),
    "retry_waste": Scale(
        "Blind retries",
        "The share of commands that repeated a failed one with nothing changed, and failed again.",
        "share",
        good=0,
        bad=0.10,
        weight=5,
    ),
    "yield_density": Scale(
        "Writing that stayed",
        "The share of the text written to files that was new, and that the agent did not remove later.",
        "share",
        good=0.85,
        bad=0.20,
        weight=5,
    ),
    "tool_overhead": Scale(
        "Overhead",
        f"The share of the bill for tools and instructions over {USUAL_PREFIX:,} tokens, "
        "and for reads and edits that failed.",
        "share",
        good=0.07,
        bad=0.22,
        weight=10,
    ),
}
