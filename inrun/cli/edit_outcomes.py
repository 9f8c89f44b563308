"""What became of each file when a change was taken back."""

from collections.abc import Sequence

import typer

from inrun.cli.output import say, tell
from inrun.edits import Outcome


def print_outcomes(outcomes: Sequence[Outcome]) -> None:
    for outcome in outcomes:
        detail = f": {outcome.detail}" if outcome.detail else ""
        (tell if outcome.action == "failed" else say)(f"{outcome.action.capitalize()} {outcome.path}{detail}")


def outcomes_json(outcomes: Sequence[Outcome]) -> list[dict[str, str]]:
    return [{"path": str(each.path), "action": each.action, "detail": each.detail} for each in outcomes]


def exit_if_any_failed(outcomes: Sequence[Outcome]) -> None:
    if any(outcome.action == "failed" for outcome in outcomes):
        raise typer.Exit(1)
