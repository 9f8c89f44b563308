"""The rules for what the agent read, ran and wrote."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from msgspec import structs

from inrun.advice.remedies.scored_run import (
    MEMORY_FILE,
    Remedy,
    ScoredRun,
    cost_of,
    joined,
    times_words,
    token_words,
)
from inrun.advice.viewers import NARROWER, QUIETER, viewers_in
from inrun.analysis.check_runs import PROSE_ENDINGS
from inrun.analysis.score import MetricName, Offender
from inrun.analysis.score.amplification import NEAR
from inrun.analysis.score.model import LARGE_RESULT
from inrun.billing import Cost


def _rereads(run: ScoredRun) -> Iterator[Remedy]:
    if files := run.blamed("redundant_rereads", "file"):
        yield run.remedy(
            "redundant_rereads",
            files,
            f"The agent read lines that it already had {times_words(files)}, {token_words(files)} "
            f"tokens in all: {run.listed(files)}.",
            "Run `inrun setup`. inrun then puts a short note in place of such lines."
            if "--optimize" in run.switches
            else f'Add to {MEMORY_FILE}: "After an edit, read again only the lines that changed."',
        )


def _long_files(run: ScoredRun) -> Iterator[Remedy]:
    """Two metrics blame long reads, and the remedy is the same."""
    reasons: dict[MetricName, str] = {
        "read_amplification": f"lay over {NEAR} lines from any edit",
        "large_injections": f"came after the first {LARGE_RESULT:,} of a result",
    }
    searchable = {
        metric: [each for each in run.blamed(metric, "file") if _is_searchable(each.name, run.score.project)]
        for metric in reasons
    }
    blamed = {metric: files for metric, files in searchable.items() if files}
    files = sorted(
        _merged(each for own in blamed.values() for each in own), key=lambda each: -run.share(each.win_back)
    )
    if not files:
        return
    parts = joined([f"{token_words(own)} tokens {reasons[metric]}" for metric, own in blamed.items()])
    names = joined([run.name(each) for each in run.named(files)])
    action = f'Add to {MEMORY_FILE}: "Search {names} for the name that you need, then read only that range."'
    if run.can_learn:
        action += " `inrun memory --apply` writes such a line for the files that keep costing most."
    yield run.remedy(
        max(blamed, key=lambda metric: run.share(cost_of(blamed[metric]))),
        files,
        f"The agent read much of {run.listed(files)}, and each later request paid for it again. "
        f"Of those reads, {parts}.",
        action,
    )


def _is_searchable(path: str, project: str) -> bool:
    """A file outside the project, such as a task's saved output, will not be there for the next run."""
    # A plan or a note is read whole on purpose.
    return not path.endswith(PROSE_ENDINGS) and PurePath(project, path).is_relative_to(project or "/")


def _merged(offenders: Iterable[Offender]) -> Iterable[Offender]:
    """One for each name. Both metrics may have counted the same read, but never the same tokens."""
    by_name: dict[str, Offender] = {}
    for each in offenders:
        other = by_name.get(each.name) or Offender(each.kind, each.name, 0, 0, Cost())
        by_name[each.name] = structs.replace(
            each,
            count=max(each.count, other.count),
            tokens=each.tokens + other.tokens,
            win_back=each.win_back + other.win_back,
        )
    return by_name.values()


def _large_outputs(run: ScoredRun) -> Iterator[Remedy]:
    commands = run.blamed("large_injections", "command")
    if not commands:
        return
    viewers = set(viewers_in(commands[0].name))
    viewer = viewers.pop() if len(viewers) == 1 else None
    name, how = (f"`{viewer}`", NARROWER[viewer]) if viewer else (run.name(commands[0]), QUIETER)
    yield run.remedy(
        "large_injections",
        commands,
        _too_large("A command printed", run, commands),
        f'Add to {MEMORY_FILE}: "{name} prints a lot: {how}."',
    )


def _large_tool_results(run: ScoredRun) -> Iterator[Remedy]:
    tools = run.blamed("large_injections", "tool")
    if tools:
        tool = tools[0].name.partition(" ")[0]
        yield run.remedy(
            "large_injections",
            tools,
            _too_large("A tool returned", run, tools),
            f'Add to {MEMORY_FILE}: "`{tool}` returns a lot: ask it for one thing at a time, with a limit."',
        )


def _too_large(what: str, run: ScoredRun, offenders: Sequence[Offender]) -> str:
    return (
        f"{what} over {LARGE_RESULT:,} tokens {times_words(offenders)}, and each later request paid for the "
        f"{token_words(offenders)} beyond that: {run.listed(offenders)}."
    )


def _blind_retries(run: ScoredRun) -> Iterator[Remedy]:
    if commands := run.blamed("retry_waste", "command"):
        yield run.remedy(
            "retry_waste",
            commands,
            f"A failed command was repeated {times_words(commands)} with nothing changed, and failed again: "
            f"{run.listed(commands)}.",
            f"Mend what makes {run.name(commands[0])} fail, or put the command that works in {MEMORY_FILE}.",
        )


def _rewrites(run: ScoredRun) -> Iterator[Remedy]:
    if files := run.blamed("yield_density", "file"):
        yield run.remedy(
            "yield_density",
            files,
            f"A whole file was written out again {times_words(files)}, with {token_words(files)} "
            f"tokens of lines that it already held: {run.listed(files)}.",
            f'Add to {MEMORY_FILE}: "Change an existing file with edits. Do not write it out again."',
        )


RULES = (_rereads, _long_files, _large_outputs, _large_tool_results, _blind_retries, _rewrites)
