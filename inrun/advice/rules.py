"""Advice from a score, by rule: what happened, what to do, and what that would win."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, structs

from inrun.advice.wording import Remedy, remedy_for
from inrun.analysis.score import Metric, MetricName, Offender, Score, offender_json
from inrun.analysis.score.model import SMALLEST_WASTE, amount
from inrun.analysis.score.words import cost_words, name_words, share_words
from inrun.analysis.spending_json import cost_json
from inrun.billing import Cost

RULES = "rules"
_MOST_NAMED = 3


class Advice(Struct, frozen=True):
    """`win_back` covers all offenders of its sort; `offenders` are those named. `source` wrote `action`."""

    metric: MetricName
    finding: str
    action: str
    effect: str
    win_back: Cost
    offenders: list[Offender]
    source: str = RULES


def advice_for(score: Score) -> list[Advice]:
    """The dearest first. Only a metric that warns gets any."""
    advice = (item for metric in score.metrics.values() if metric.warns for item in _advice(metric, score))
    return sorted(advice, key=lambda item: -amount(item.win_back, score.total))


def advice_json(advice: Sequence[Advice]) -> list[dict[str, Any]]:
    return [
        structs.asdict(item)
        | {"win_back": cost_json(item.win_back), "offenders": list(map(offender_json, item.offenders))}
        for item in advice
    ]


def _advice(metric: Metric, score: Score) -> Iterator[Advice]:
    groups: dict[Remedy, list[Offender]] = {}
    for offender in metric.offenders:
        groups.setdefault(remedy_for(metric.name, offender, score.host), []).append(offender)
    items = [_item(metric, remedy, offenders, score) for remedy, offenders in groups.items()]
    items.sort(key=lambda item: -amount(item.win_back, score.total))
    smallest = SMALLEST_WASTE * amount(score.total, score.total)
    yield from items[:1]
    yield from (item for item in items[1:] if amount(item.win_back, score.total) >= smallest)


def _item(metric: Metric, remedy: Remedy, offenders: list[Offender], score: Score) -> Advice:
    win_back, named = sum((each.win_back for each in offenders), Cost()), offenders[:_MOST_NAMED]
    names = [name_words(each, score.project) for each in named]
    listed = [
        f"`{name}` ({cost_words(each.win_back, score.total)})"
        for name, each in zip(names, named, strict=True)
    ]
    others = len(offenders) - len(named)
    count, tokens = sum(each.count for each in offenders), sum(each.tokens for each in offenders)
    facts = {
        "names": f"`{names[0]}`"
        if len(offenders) == 1
        else ", ".join(listed) + f" and {others:,} more" * bool(others),
        "first": names[0],
        "times": {1: "once", 2: "twice"}.get(count, f"{count:,} times"),
        "count": f"{count:,}",
        "tokens": f"{tokens:,}",
        "each": f"{tokens // max(1, count):,}",
        "most": f"{offenders[0].tokens:,}",
    }
    effect = f"Up to {cost_words(win_back, score.total)}, {share_words(win_back, score.total)} of this run."
    finding, action = remedy.finding.format_map(facts), remedy.action.format_map(facts)
    return Advice(metric.name, finding, action, effect, win_back, named)
