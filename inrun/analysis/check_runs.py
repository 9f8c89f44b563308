"""Finds the build, test and lint commands inside a command line, and what became of each."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from msgspec import Struct, structs

from inrun.analysis.commands import Kind, classify, runs_tasks, unwrapped
from inrun.analysis.outcomes import (
    SELDOM_FAILS,
    SETS_ENVIRONMENT,
    classified_steps,
    outcomes_of_checks,
    own_words,
)
from inrun.analysis.verdicts import Outcome, verdict_in
from inrun.trace import ToolCall

# Files that hold no code.
PROSE_ENDINGS = (".md", ".mdx", ".txt", ".rst", ".adoc", ".gitignore", "LICENSE")

_LONGEST_RUNNER = 12
_FILTER = re.compile(r"-(?:k|t|run|-filter|-grep|-only)(?:=|$)|.*(?:::|\.\w+:\d)")
_STRICTER = re.compile(r"-\S*(?:strict|warn|[Ee]rror|race|(?<!disable-)all|cov|tags)")
_WIDE_TASK = re.compile(r"[:_-](?:ci|all|integration)$")
_SKIPS_HOOKS = re.compile(r"--no-verify|-[aqs]*n[aqsm]*|(?:HUSKY|LEFTHOOK)=0|core\.hooksPath=/dev/null")
_GO_CANNOT_LOAD = re.compile(r"^vet: |no required module", re.MULTILINE)
_PATH = re.compile(r"(?!-)(?:.*/|.*\.[a-z]+$)")


class CheckRun(Struct, frozen=True):
    """`command` has no pipes or redirections, so it is the same however its output was cut.

    `paths` and a filter narrow it. One that is `among_others` failed, or another step of its line did.
    `operands` are its program and what that works on, without wrappers and options.
    """

    command: str
    folder: str
    kind: Kind
    outcome: Outcome
    paths: tuple[str, ...]
    is_filtered: bool
    among_others: bool
    operands: tuple[str, ...]
    stricter_options: frozenset[str]

    @property
    def is_whole(self) -> bool:
        return not self.paths and not self.is_filtered

    def covers(self, other: "CheckRun") -> bool:
        """Whether this runs all that the other does: a part of it, or the same in other words."""
        if (self.kind, self.folder) != (other.kind, other.folder):
            return False
        is_task = runs_tasks(self.operands[0])
        if not other.stricter_options <= self.stricter_options:
            return (
                is_task
                and self.is_whole
                and not other.is_whole
                and bool(_WIDE_TASK.search(self.operands[-1]))
            )
        if self.operands == other.operands and self.is_filtered <= other.is_filtered:
            return True
        if self.is_filtered or other.is_whole or not (is_task or self.operands[0] == other.operands[0]):
            return False
        folders = tuple(f"{path}/" for path in self.paths)
        return not folders or all(f"{path}/".startswith(folders) for path in other.paths or ["."])

    def compiles(self, other: "CheckRun", cause: str) -> bool:
        """Whether this is a `go test` of all that a `go build` or `go vet` could not compile."""
        tool = other.operands[:2]
        did_not_compile = tool == ("go", "build") or (tool == ("go", "vet") and _GO_CANNOT_LOAD.search(cause))
        as_test = structs.replace(other, kind="test", operands=("go", "test", *other.operands[2:]))
        return bool(did_not_compile) and self.operands[:2] == ("go", "test") and self.covers(as_test)


def check_runs(call: ToolCall) -> list[CheckRun]:
    outcomes = outcomes_of_checks(call) if call.kind == "command" else {}
    if not outcomes:
        return []
    steps = classified_steps(call.target)
    in_doubt = sum(
        outcomes[at] == "failed" if kind else step.program not in SELDOM_FAILS and bool(call.exit_code)
        for at, (step, kind) in enumerate(steps)
    )
    folder, runs = call.workdir or "", []
    # A check may pass only in the environment that these make, so they stay a part of it.
    setup: list[str] = []
    for at, (step, kind) in enumerate(steps):
        if step.program in SETS_ENVIRONMENT or (setup and step.program == "cd"):
            setup.append(_as_typed(step.words, call.target))
        elif step.program in ("cd", "pushd") and len(step.words) == 2:
            folder = posixpath.normpath(posixpath.join(folder, step.words[1]))
        elif kind:
            program, *rest = unwrapped(own_words(step))
            arguments = _arguments(own_words(step), kind)
            paths = (posixpath.normpath(word.removesuffix("...")) for word in arguments if _PATH.match(word))
            operands = (
                word for word in rest if _FILTER.match(word) or not (word.startswith("-") or word == "run")
            )
            run = CheckRun(
                command=" && ".join([*setup, _as_typed(step.words, call.target)]),
                folder=folder,
                kind=kind,
                outcome=outcomes[at],
                paths=tuple(path for path in paths if path != "."),
                is_filtered=any(map(_FILTER.match, arguments)),
                among_others=outcomes[at] == "failed" and kind != "test" and in_doubt > 1,
                operands=(posixpath.basename(program), *operands),
                stricter_options=frozenset(filter(_STRICTER.match, rest)),
            )
            runs.append(run)
    return runs


def passed_tests_in_hook(call: ToolCall) -> bool:
    """Whether it is a commit whose hook printed that the tests pass."""
    return is_commit(call) and call.exit_code == 0 and verdict_in(call.result) == "passed"


def is_commit(call: ToolCall) -> bool:
    return bool(_commits(call))


def skips_hooks(call: ToolCall) -> bool:
    return any(_SKIPS_HOOKS.fullmatch(word) for words in _commits(call) for word in words)


def _commits(call: ToolCall) -> list[tuple[str, ...]]:
    steps = classified_steps(call.target) if call.kind == "command" and "commit" in call.target else ()
    return [
        step.words
        for step, _ in steps
        if (words := unwrapped(own_words(step))) and words[0] == "git" and "commit" in words[1:4]
    ]


def _as_typed(words: Sequence[str], line: str) -> str:
    """Words have lost their quotes, and quoting those that had none would stop a glob."""
    unquoted = " ".join(words)
    return unquoted if unquoted in line else shlex.join(words)


def _arguments(words: Sequence[str], kind: Kind) -> Sequence[str]:
    """What follows the words that make it a check, which may be paths too: `sh scripts/test.sh`."""
    ends = range(1, min(len(words), _LONGEST_RUNNER) + 1)
    return words[next((end for end in ends if classify(words[:end]) == kind), 1) :]
