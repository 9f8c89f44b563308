"""What a command's outcome really was. `pytest | tail` exits with 0 however the tests went."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from inrun.analysis.commands import Kind, classify
from inrun.analysis.shell_steps import ShellCommand, steps_of
from inrun.trace import ToolCall

Outcome = Literal["passed", "failed", "unknown"]

_COLOUR = re.compile(r"\x1b\[[\d;]*+m")
# Runners print their verdict last.
_JUDGED_CHARS = 20_000
# A count is a verdict only in a line of counts: a test's name or its log can say "3 failed" too.
_COUNTS = (
    r"^[ \t=]*+(?:(?:Tests?(?: Files| Suites)?|test result: \w++\.):?[ \t]++)?"
    r"(?:\d++ \w++[ ]?[,;|] ){0,5}"
)
_END_OF_COUNT = r"(?=[ \t]*+(?:$|[,;|(=]|in \d))"
_FAILED = re.compile(
    rf"{_COUNTS}[1-9]\d*+ (?:fail(?:ed|ing|ures?)?|errors?(?= in \d)){_END_OF_COUNT}"
    r"|^(?:FAIL(?:ED)?(?:$|[ \t])|--- FAIL|not ok \d|[#\u2139] fail [1-9]|test result: FAILED)"
    r"|^(?:FAILURES!|Failed! |Tests run: \d++, Failures: [1-9])",
    re.MULTILINE,
)
_PASSED = re.compile(
    rf"{_COUNTS}(?:[1-9]\d*+ pass(?:ed|ing)?|0 fail(?:ures)?){_END_OF_COUNT}"
    r"|^(?:OK(?:$| \()|[#\u2139] fail 0|100% tests passed|Passed! |Tests run: \d++, Failures: 0, Errors: 0)",
    re.MULTILINE,
)
# Go prints one for each package, so `head` can cut off the one that failed.
_PART_PASSED = re.compile(r"^(?:ok [ \t]++\S|PASS$)", re.MULTILINE)
_ONLY_SETS_UP = frozenset({"", "cd", "pushd", "export", "set", "source", ".", "echo"})
_ONLY_PASSES_ON = frozenset({"rtk", "sudo", "nice", "command", "exec"})


def is_test_run(command: str) -> bool:
    """Whether any step of it runs tests, in a pipeline or a list too."""
    return any(kind == "test" for _, kind in classified_steps(command))


def outcome_of_tests(call: ToolCall) -> Outcome | None:
    """None unless the call is a test run. "unknown": cut short, in the background, or its verdict unseen."""
    return _outcome(call, ("test",)) if call.kind == "command" and is_test_run(call.target) else None


def outcome_of(call: ToolCall) -> Outcome:
    """Of any command. An exit status of 0 counts only if it speaks for each build, test and lint step."""
    if call.exit_code:
        return "failed"
    return _outcome(call, ("test", "build", "lint"))


def verdict_in(output: str, *, cut_short: bool = False) -> Outcome:
    """What a test runner's own words say."""
    text = _COLOUR.sub("", output[-_JUDGED_CHARS:]).replace("\r", "")
    if _FAILED.search(text):
        return "failed"
    return "passed" if _PASSED.search(text) or (not cut_short and _PART_PASSED.search(text)) else "unknown"


@lru_cache(maxsize=4096)
def classified_steps(command: str) -> tuple[tuple[ShellCommand, Kind | None], ...]:
    return tuple(
        (step, classify(step.words[step.program in _ONLY_PASSES_ON :])) for step in steps_of(command)
    )


def _outcome(call: ToolCall, kinds: Sequence[Kind]) -> Outcome:
    if call.exit_code is None:
        return "unknown"
    classified = classified_steps(call.target)
    steps = [step for step, _ in classified]
    judged = [index for index, (_, kind) in enumerate(classified) if kind in kinds]
    if call.exit_code == 0 and (not judged or _failure_would_show(steps, judged[0])):
        return "passed"
    if call.exit_code and all(i in judged or s.program in _ONLY_SETS_UP for i, s in enumerate(steps)):
        return "failed"
    verdict = verdict_in(call.result, cut_short=any(step.program == "head" for step in steps))
    if verdict == "unknown" and call.exit_code and judged[-1] == len(steps) - 1:
        return "failed"
    # The tests' verdict says nothing of a linter whose status was hidden.
    unheard = [i for i in judged if classified[i][1] != "test"]
    if verdict == "passed" and unheard and not _failure_would_show(steps, unheard[0]):
        return "unknown"
    return verdict


def _failure_would_show(steps: Sequence[ShellCommand], index: int) -> bool:
    options = [word for step in steps[:index] if step.program == "set" for word in step.words]
    passing_on = {"&&"}
    if "pipefail" in options:
        passing_on.add("|")
    if any(option.startswith("-") and "e" in option for option in options):
        passing_on.add(";")
    return steps[-1].then != "&" and all(step.then in passing_on for step in steps[index:-1])
