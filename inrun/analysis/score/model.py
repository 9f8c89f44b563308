"""A score and its parts."""

from typing import Literal

from msgspec import Struct

from inrun.billing import Cost

# A smaller window often costs more in summaries and re-reading than it saves.
WINDOW = 200_000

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
    """A value earns full points up to `good`, and none from `bad` on."""

    title: str
    unit: Literal["tokens", "share", "ratio"]
    good: float
    bad: float
    weight: int

    def points(self, value: float) -> float:
        return 100 * min(1, max(0, (self.bad - value) / (self.bad - self.good)))


class Metric(Struct, frozen=True):
    """`offenders` has the dearest first, and is filled whether or not the metric `warns`."""

    name: MetricName
    scale: Scale
    value: float
    points: int
    win_back: Cost
    offenders: list[Offender]

    @property
    def warns(self) -> bool:
        return self.points < 100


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

    @property
    def win_back(self) -> Cost:
        return sum((metric.win_back for metric in self.metrics.values()), Cost())


def amount(cost: Cost, total: Cost) -> float:
    """In dollars, unless they would leave some of `total` out."""
    return cost.billed_tokens if total.unpriced_tokens else cost.usd


def share_of(cost: Cost, total: Cost) -> float:
    return amount(cost, total) / amount(total, total)


# docs/score.md says where the thresholds and weights come from.
SCALES: dict[MetricName, Scale] = {
    "context_pressure": Scale("Context pressure", "tokens", good=WINDOW, bad=400_000, weight=20),
    "cache_hit_ratio": Scale("Cache hit ratio", "share", good=0.98, bad=0.88, weight=20),
    "redundant_rereads": Scale("Redundant re-reads", "share", good=0.15, bad=0.45, weight=15),
    "read_amplification": Scale("Read amplification", "ratio", good=1.25, bad=2.5, weight=10),
    "large_injections": Scale("Large injections", "share", good=0.15, bad=0.35, weight=15),
    "retry_waste": Scale("Retry waste", "share", good=0, bad=0.10, weight=5),
    "yield_density": Scale("Yield density", "share", good=0.85, bad=0.20, weight=5),
    "tool_overhead": Scale("Tool overhead", "share", good=0.07, bad=0.22, weight=10),
}
# Of the bill. A ratio swings widely in a short run, so less than this loses no points.
SMALLEST_WASTE = 0.01
# A value can look good while its waste is dear: one rebuild among hundreds of hits. This bounds the points.
SHARE_OF_BILL = Scale("Share of the bill", "share", good=0.05, bad=0.40, weight=0)
