"""The documented JSON form of a score."""

from typing import Any

from msgspec import structs

from inrun.analysis.score.model import SCALES, Metric, Offender, Score
from inrun.analysis.score.words import good_words, value_words
from inrun.analysis.spending_json import cost_json


def score_json(score: Score) -> dict[str, Any]:
    """Amounts are not rounded, so that they add up."""
    return {
        "session": score.session,
        "host": score.host,
        "project": score.project,
        "score": score.value,
        "total": cost_json(score.total),
        "lower_bound": score.lower_bound,
        "win_back": cost_json(score.win_back),
        "metrics": {name: _metric(metric) for name, metric in score.metrics.items()},
        "left_out": score.left_out,
        "titles": {name: scale.title for name, scale in SCALES.items()},
    }


def offender_json(offender: Offender) -> dict[str, Any]:
    return structs.asdict(offender) | {"win_back": cost_json(offender.win_back)}


def _metric(metric: Metric) -> dict[str, Any]:
    return {
        **structs.asdict(metric.scale),
        "value": metric.value,
        "value_text": value_words(metric.value, metric.scale),
        "good_text": good_words(metric.scale),
        "points": metric.points,
        "warns": metric.warns,
        "win_back": cost_json(metric.win_back),
        "offenders": [offender_json(offender) for offender in metric.offenders],
    }
