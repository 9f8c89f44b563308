"""A score and its advice, as text."""

from collections.abc import Sequence

from inrun.advice.rules import RULES, Advice
from inrun.analysis.score import Metric, Score
from inrun.analysis.score.model import SCALES, is_in_dollars
from inrun.analysis.score.words import cost_words, good_words, name_words, share_words, value_words
from inrun.billing.gaps import marked
from inrun.cli.output import print_table, say


def print_score(score: Score, advice: Sequence[Advice]) -> None:
    say(f"Session {score.session} ({score.host}){f', {score.project}' if score.project else ''}")
    if score.value is None:
        say("No request was billed in this session, so it has no score.")
        return
    won, total = score.unusual_waste, score.total
    waste = (
        f"up to {cost_words(won, total)} ({share_words(won, total)}) could be won back"
        if won.billed_tokens
        else "no more was wasted than is usual"
    )
    bill = marked(cost_words(total, total), score.lower_bound)
    say(f"Score {score.value} of 100. Of {bill}, {waste}.\n", "bold")
    headings = ["Metric", "Value", "Good", "Points", "Billed tokens", "Money", "Worst"]
    rows = [_row(metric, score) for metric in score.metrics.values()]
    left_out = print_table(headings, rows, numbers=range(1, 6), minor=["Worst", "Billed tokens"])
    say()
    for metric, (*_, worst) in zip(score.metrics.values(), rows, strict=True):
        say(f"{metric.scale.title}: {metric.scale.measures[0].lower()}{metric.scale.measures[1:]}")
        if worst and "Worst" in left_out:
            say(f"  Worst: {worst}")
    for name, why in score.left_out.items():
        say(f"{SCALES[name].title} is left out: {why}.")
    for number, item in enumerate(advice, 1):
        say(f"\n{number}. {score.metrics[item.metric].scale.title}. {item.effect}", "bold")
        say(f"   {item.finding}")
        say(f"   {item.action}{'' if item.source == RULES else f' (Suggested by {item.source}.)'}")
    if score.value == 100:
        say("\nNo advice: every value is good.")
    elif not advice:
        say("\nNo advice: where points were lost, inrun knows no step that would save enough to matter.")
    say(
        "\nTokens and money are waste, estimated at API prices. Some is usual: a good value gets 100 points, "
        "and its waste is not counted as there to win back. The score is the points' weighted mean, and at "
        "most 100 less the percentage of the bill that could be won back."
    )


def _row(metric: Metric, score: Score) -> list[str]:
    scale, won = metric.scale, metric.win_back
    money = cost_words(won, score.total) if is_in_dollars(score.total) else ""
    row = [scale.title, value_words(metric.value, scale), good_words(scale), str(metric.points)]
    if not metric.offenders:
        return [*row, "", "", ""]
    return [*row, f"{won.billed_tokens:,.0f}", money, name_words(metric.offenders[0], score.project)]
