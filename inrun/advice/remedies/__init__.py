"""One rule for each waste that a user can do something about: what happened, and what to do."""

from inrun.advice.remedies import of_calls, of_context
from inrun.advice.remedies.scored_run import Remedy, ScoredRun
from inrun.analysis.score import Score


def remedies_for(score: Score) -> list[Remedy]:
    run = ScoredRun(score)
    return [remedy for rule in (*of_context.RULES, *of_calls.RULES) for remedy in rule(run)]
