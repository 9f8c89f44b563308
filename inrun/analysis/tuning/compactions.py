"""What one more compaction costs: as the user's own did, if there are enough of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from statistics import median, quantiles

from inrun.analysis.tuning.chains import Chain, ChainLink

_ENOUGH = 5
# Re-reading is what the context gains, over its usual growth, in this many requests after a compaction.
_REQUESTS_WATCHED = 20
_DEFAULT_SUMMARY, _DEFAULT_KEPT, _DEFAULT_REREADS = 4_000, 10_000, (25_000, 50_000)
# Growth after a compaction is a noisy measure, so the dearer case never assumes less than this.
_LEAST_DEAR_REREAD = 25_000
# Some transcripts hold only the count from the start of the answer's stream.
_SHORTEST_SUMMARY = 100


@dataclass(frozen=True)
class CompactionCost:
    """In tokens. `kept` is the context beyond the fixed prefix just afterwards, with the summary.

    `learned_from` counts the real compactions behind it; 0 stands for the defaults.
    """

    summary: float
    kept: float
    reread: float
    learned_from: int = 0


def compaction_costs(chains: Sequence[Chain], reread: int | None) -> tuple[CompactionCost, CompactionCost]:
    """A cheap case and a dear one. A given `reread` holds for both."""
    seen = [each for chain in chains for each in _real_compactions(chain)]
    if len(seen) < _ENOUGH:
        usual, rereads = CompactionCost(_DEFAULT_SUMMARY, _DEFAULT_KEPT, 0), list[float](_DEFAULT_REREADS)
    else:
        summary, kept = median(each.summary for each in seen), median(each.kept for each in seen)
        low, _, high = quantiles((each.reread for each in seen), method="inclusive")
        usual, rereads = CompactionCost(summary, kept, 0, len(seen)), [low, max(high, _LEAST_DEAR_REREAD)]
    cheap, dear = (replace(usual, reread=tokens if reread is None else reread) for tokens in rereads)
    return cheap, dear


def reread_after(steps: Sequence[ChainLink], index: int) -> float:
    """The tokens that were read again after the compaction before that step, which is not the first."""
    after = list(
        takewhile(lambda step: not step.compaction, steps[index + 1 : index + _REQUESTS_WATCHED + 1])
    )
    earlier = steps[max(0, index - _REQUESTS_WATCHED - 1) : index]
    usual_growth = max(0, earlier[-1].prompt - earlier[0].prompt) / max(1, len(earlier) - 1)
    return max(0, after[-1].prompt - steps[index].prompt - usual_growth * len(after)) if after else 0


def _real_compactions(chain: Chain) -> Iterator[CompactionCost]:
    steps = chain.steps
    for index, step in enumerate(steps):
        if not step.compaction or not index:
            continue
        after = steps[index : index + _REQUESTS_WATCHED + 1]
        if len(after) <= _REQUESTS_WATCHED or any(later.compaction for later in after[1:]):
            continue
        kept = step.prompt - chain.prefix
        written = sum(
            s.usage.output for s in chain.sides if steps[index - 1].request.at <= s.at <= step.request.at
        )
        # Where the host records no summary's size, it is at most what was kept.
        yield CompactionCost(
            written if written >= _SHORTEST_SUMMARY else kept, kept, reread_after(steps, index)
        )
