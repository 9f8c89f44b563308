"""Advice from a score, by rule: what happened, what to do, and what that would win."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from inrun.advice.remedies import remedies_for
from inrun.advice.remedies.scored_run import Remedy
from inrun.analysis.score import MetricName, Offender, Score, offender_json
from inrun.analysis.score.model import is_in_dollars, share_of
from inrun.analysis.score.words import cost_words, share_words
from inrun.analysis.spending_json import cost_json
from inrun.billing import Cost

RULES = "rules"
# A gain must reach one of these: a share of the bill, with a sum in dollars. The smaller the one, the
# larger the other. What happened only once may never come again, so it has to have cost more.
_WORTH_A_HABIT = ((0.02, 0.30), (0.10, 0.10))
_WORTH_A_ONE_OFF = ((0.02, 1.00), (0.05, 0.30), (0.20, 0.10))
# Some reading around an edit is needed to make it, so a little too much is no habit to change.
_LEAST_AMPLIFICATION = 1.5
# For a model without a price: a billed token at the input price of a mid-range one.
_USD_PER_TOKEN = 3e-6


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
    slight = {
        metric.name
        for metric in score.metrics.values()
        if metric.name == "read_amplification" and metric.value < _LEAST_AMPLIFICATION
    }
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
        if each.metric not in slight and _is_worth_attention(each, total)
    ]
    return sorted(advice, key=lambda item: -share_of(item.win_back, total))


def _is_worth_attention(remedy: Remedy, total: Cost) -> bool:
    gain = remedy.gain
    usd = gain.usd if is_in_dollars(total) else gain.billed_tokens * _USD_PER_TOKEN
    bars = _WORTH_A_ONE_OFF if remedy.one_off else _WORTH_A_HABIT
    return any(share_of(gain, total) >= share and usd >= least for share, least in bars)


def advice_json(advice: Sequence[Advice]) -> list[dict[str, Any]]:
    return [
        structs.asdict(item)
        | {"win_back": cost_json(item.win_back), "offenders": list(map(offender_json, item.offenders))}
        for item in advice
    ]
