"""What `inrun memory` prints."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from msgspec import to_builtins

from inrun.advice.memory import Comparison, Proposal
from inrun.advice.memory.comparison import FEWEST_RUNS
from inrun.analysis.score.model import share_of
from inrun.analysis.score.words import cost_words
from inrun.analysis.spending_json import cost_json
from inrun.cli.edit_outcomes import outcomes_json, print_outcomes
from inrun.cli.output import print_json, say
from inrun.edits import Outcome
from inrun.redact import redact
from inrun.trace import CHARS_PER_TOKEN

_STYLES = {"+": "green", "-": "red"}


def print_proposal(project: Path, proposal: Proposal, changed: Sequence[Path], as_json: bool) -> None:
    diff = redact("".join(preview.diff() for preview in proposal.previews)).replace("\r\n", "\n")
    runs = _runs(len(proposal.runs))
    if as_json:
        print_json(
            {
                "project": str(project),
                "runs": len(proposal.runs),
                "lessons": to_builtins(proposal.lessons),
                "savings": [
                    {**each.topic._asdict(), "runs": each.runs, "win_back": cost_json(each.cost)}
                    for each in proposal.savings
                ],
                "total": cost_json(proposal.bill),
                "block": proposal.block,
                "files": list(map(str, proposal.files)),
                "diff": diff,
                "changed": list(map(str, changed)),
            }
        )
    elif not proposal.runs and not proposal.block:
        say(f"No run was recorded in {project}. Run an agent there first, or give --project.")
    elif not proposal.block:
        say(f"No lesson in {runs} in {project}: no long file, large output or passing check stands out.")
    elif not diff and not changed:
        say(f"The block is up to date in {', '.join(map(str, proposal.files))}.")
        _print_savings(proposal)
    else:
        for line in diff.split("\n"):
            say(line, _STYLES.get(line[:1], ""))
        for link in filter(Path.is_symlink, proposal.files):
            say(f"{link} is a link to {link.resolve()}.")
        _print_savings(proposal)
        say(f"From {runs}. It adds about {len(proposal.block) // CHARS_PER_TOKEN} tokens to each request.")
        say(_after_apply(proposal) if changed else "Nothing was written. --apply writes it.")


def print_check(project: Path, comparison: Comparison, outcomes: Sequence[Outcome], as_json: bool) -> None:
    if as_json:
        print_json({"project": str(project), **to_builtins(comparison), "outcomes": outcomes_json(outcomes)})
        return
    for side, rates in (("Before", comparison.before), ("Since", comparison.after)):
        waste = f", and wasted {fmean(rates):,.0f} tokens a use" if rates else ""
        say(f"{side}: {_runs(len(rates))} used the block's long files or large outputs{waste}.")
    say(_verdict(comparison))
    print_outcomes(outcomes)


def print_revert(project: Path, outcomes: Sequence[Outcome], as_json: bool) -> None:
    if as_json:
        print_json({"project": str(project), "outcomes": outcomes_json(outcomes)})
    elif outcomes:
        print_outcomes(outcomes)
    else:
        say(f"inrun has no block to take back in {project}.")


def _print_savings(proposal: Proposal) -> None:
    bill = proposal.bill
    say(f"What each lesson would have saved, of {cost_words(bill, bill)} in {_runs(len(proposal.runs))}:")
    for saving in proposal.savings:
        if saving.cost.billed_tokens:
            most = f"{cost_words(saving.cost, bill)} ({share_of(saving.cost, bill):.1%})"
            say(f"  {saving.topic.name}: up to {most}, in {_runs(saving.runs)}")
        else:
            say(f"  {saving.topic.name}: nothing now. It stays, since the lesson may be why.")
    if commands := proposal.lessons.commands:
        say(f"  {', '.join(commands)}: not measured. Naming a check spares the search for it.")


def _after_apply(proposal: Proposal) -> str:
    written = "Written; new sessions load it. --revert takes it back"
    if len(proposal.rates) < FEWEST_RUNS:
        return f"{written}. Too few runs show the waste that it targets for --check to judge it."
    return f"{written}, and --check judges it after {FEWEST_RUNS} more runs."


def _verdict(comparison: Comparison) -> str:
    if comparison.verdict == "worse":
        return f"Clearly worse (p = {comparison.chance:.2g}): rolling the block back."
    if comparison.verdict == "better":
        return f"Clearly better (p = {comparison.chance:.2g}). The block stays."
    if comparison.chance is not None:
        return "Cannot tell: not enough runs for so small or uneven a difference. The block stays."
    lasting = ", and the baseline cannot grow" if len(comparison.before) < FEWEST_RUNS else ""
    return f"Cannot tell: not enough runs. It takes {FEWEST_RUNS} on each side{lasting}. The block stays."


def _runs(count: int) -> str:
    return f"{count} run{'' if count == 1 else 's'}"
