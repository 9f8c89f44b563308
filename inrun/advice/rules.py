"""Advice from a score, by rule: what happened, what to do, and what that would win."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from inrun.advice.remedies import remedies_for
from inrun.analysis.score import MetricName, Offender, Score, offender_json
from inrun.analysis.score.model import share_of
from inrun.analysis.score.words import cost_words, share_words
from inrun.analysis.spending_json import cost_json
from inrun.billing import Cost

RULES = "rules"
# Of the bill.
SMALLEST_GAIN = 0.02


class Advice(Struct, frozen=True):
    """`win_back` is the most that `action` would have saved, and `source` wrote it. `offenders` are named."""

    metric: MetricName
    finding: str
    action: str
    effect: str
    win_back: Cost
    offenders: list[Offender]
    source: str = RULES


def advice_for(score: Score) -> list[Advice]:
    """The dearest first. Only a metric that warns gets any, and only what is worth the user's while."""
    total = score.total
    advice = [
        Advice(
            each.metric,
            each.finding,
            each.action,
            f"Up to {cost_words(each.gain, total)}, {share_words(each.gain, total)} of this run.",
            each.gain,
            each.named,
        )
        for each in remedies_for(score)
        if share_of(each.gain, total) >= SMALLEST_GAIN
    ]
    return sorted(advice, key=lambda item: -share_of(item.win_back, total))


def advice_json(advice: Sequence[Advice]) -> list[dict[str, Any]]:
    return [
        structs.asdict(item)
        | {"win_back": cost_json(item.win_back), "offenders": list(map(offender_json, item.offenders))}
        for item in advice
    ]
