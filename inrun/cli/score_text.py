"""A score and its advice, as text."""

from collections.abc import Sequence

from inrun.advice.rules import RULES, SMALLEST_GAIN, Advice
from inrun.analysis.score import Metric, Score
from inrun.analysis.score.model import SCALES, is_in_dollars
from inrun.analysis.score.words import cost_words, good_words, name_words, share_words, value_words
from inrun.billing.gaps import marked
from inrun.cli.output import print_columns, say


def print_score(score: Score, advice: Sequence[Advice]) -> None:
    say(f"Session {score.session} ({score.host}){f', {score.project}' if score.project else ''}")
    if score.value is None:
        say("No request was billed in this session, so it has no score.")
        return
    won, total = score.win_back, score.total
    say(
        f"Score {score.value} of 100. Of {marked(cost_words(total, total), score.lower_bound)}, "
        f"up to {cost_words(won, total)} ({share_words(won, total)}) could be won back.\n",
        "bold",
    )
    headings = ["Metric", "Value", "Good", "Points", "Billed tokens", "Money", "Worst"]
    print_columns(headings, [_row(metric, score) for metric in score.metrics.values()], range(1, 6))
    say()
    for metric in score.metrics.values():
        say(f"{metric.scale.title}: {metric.scale.measures[0].lower()}{metric.scale.measures[1:]}")
    for name, why in score.left_out.items():
        say(f"{SCALES[name].title} is left out: {why}.")
    for number, item in enumerate(advice, 1):
        say(f"\n{number}. {score.metrics[item.metric].scale.title}. {item.effect}", "bold")
        say(f"   {item.finding}")
        say(f"   {item.action}{'' if item.source == RULES else f' (Suggested by {item.source}.)'}")
    if score.value == 100:
        say("\nNo advice: every value is good.")
    elif not advice:
        say(
            f"\nNo advice: where points were lost, inrun knows no step worth {SMALLEST_GAIN:.0%} of this run."
        )
    say(
        "\nTokens and money are what could be won back, estimated at API prices. A good value gets 100 "
        "points. The score is their weighted mean, and at most 100 less the percentage of the bill that was "
        "wasted where a value is not good."
    )


def _row(metric: Metric, score: Score) -> list[str]:
    scale, won = metric.scale, metric.win_back
    money = cost_words(won, score.total) if is_in_dollars(score.total) else ""
    row = [scale.title, value_words(metric.value, scale), good_words(scale), str(metric.points)]
    if not metric.offenders:
        return [*row, "", "", ""]
    return [*row, f"{won.billed_tokens:,.0f}", money, name_words(metric.offenders[0], score.project)]
