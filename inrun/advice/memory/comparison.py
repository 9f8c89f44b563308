"""Compares the waste that a block targets, before and after it. Pure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import comb
from statistics import fmean
from typing import Literal

from msgspec import Struct

from inrun.advice.memory.evidence import Evidence, Topic

FEWEST_RUNS = 4
_LARGEST_CHANCE = 0.05
_SMALLEST_RATIO = 1.25

Verdict = Literal["better", "worse", "not_enough_runs"]


class MemoryComparison(Struct, frozen=True):
    """`before` and `after` hold one rate a run. `chance` is None with too few runs to work it out."""

    verdict: Verdict
    before: list[float]
    after: list[float]
    chance: float | None = None


def rates_of(runs: Iterable[Evidence], topics: Sequence[Topic]) -> list[float]:
    """Wasted tokens for each use of a topic. A run that used none says nothing of the block."""
    return [
        sum(run.waste[topic] for topic in topics) / uses
        for run in runs
        if (uses := sum(run.uses[topic] for topic in topics))
    ]


def compare(before: list[float], after: list[float]) -> MemoryComparison:
    if min(len(before), len(after)) < FEWEST_RUNS:
        return MemoryComparison("not_enough_runs", before, after)
    is_worse = fmean(after) > fmean(before)
    low, high = (before, after) if is_worse else (after, before)
    chance = _chance_of_ranking_so_high(high, low)
    if chance > _LARGEST_CHANCE or fmean(high) < _SMALLEST_RATIO * fmean(low):
        return MemoryComparison("not_enough_runs", before, after, chance)
    return MemoryComparison("worse" if is_worse else "better", before, after, chance)


def _chance_of_ranking_so_high(high: list[float], low: list[float]) -> float:
    """The exact one-sided rank-sum test. By ranks, so that one wild run cannot decide."""
    both = high + low
    # Doubled, so that the shared rank of a tie is whole.
    ranks = [sum(2 * (other < rate) + (other == rate) for other in both) for rate in both]
    # For each size of a subset, how many there are with each sum of ranks.
    subsets = [Counter({0: 1}), *(Counter[int]() for _ in high)]
    for rank in ranks:
        for size in range(len(high), 0, -1):
            subsets[size].update({total + rank: count for total, count in subsets[size - 1].items()})
    seen = sum(ranks[: len(high)])
    return sum(count for total, count in subsets[-1].items() if total >= seen) / comb(len(both), len(high))
