"""What a command's outcome really was. `pytest | tail` exits with 0 however the tests went."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache

from inrun.analysis.commands import Kind, classify
from inrun.analysis.shell import ShellCommand, steps_of
from inrun.analysis.verdicts import (
    Outcome,
    is_serving,
    lint_verdict_in,
    never_ran,
    reports_compile_error,
    reports_failed_task,
    says_nothing,
    verdict_in,
    without_frame,
)
from inrun.trace import ToolCall

SETS_ENVIRONMENT = frozenset({"export", "source", ".", "nvm", "conda", "unset"})
SELDOM_FAILS = SETS_ENVIRONMENT | {"", "cd", "pushd", "set", "echo", "head", "tail", "tee", "true", "for"}
_ONLY_PASSES_ON = frozenset({"rtk", "sudo", "nice", "command", "exec"})
# `rtk test COMMAND` shortens the command's output, and may exit with 0 whatever it did.
_RTK_FILTERS = frozenset({"test", "lint", "err", "summary", "proxy"})
_LOOKS = SELDOM_FAILS - SETS_ENVIRONMENT - {"tee"} | frozenset(
    {"cat", "cut", "diff", "find", "grep", "jq", "ls", "pwd", "rg", "sed", "sort", "tree", "wc", "which", "["}
)
_GIT_LOOKS = frozenset({"blame", "check-ignore", "diff", "log", "ls-files", "rev-parse", "show", "status"})
_ACTING_FLAG = re.compile(r"-exec(?:dir)?$|-delete$")
_SEARCHES = frozenset({"grep", "egrep", "fgrep", "rg", "pgrep"})
_MOST_CHECKS = 50
_SHORT_TIMEOUT_MS = 60_000
_TIMED_OUT = re.compile(r"timed out|exceeding timeout")
_EXIT_OF_TIMEOUT = 124
_HEAD_LINES = re.compile(r"(?:-n ?|-|--lines[= ])(\d{1,9})")
# Hosts trim blank lines off the ends.
_TRIMMED_LINES = 3


def is_test_run(command: str) -> bool:
    """Whether any step of it runs tests, in a pipeline or a list too."""
    return any(kind == "test" for _, kind in classified_steps(command))


def outcome_of_tests(call: ToolCall) -> Outcome | None:
    """None unless the call is a test run. "unknown": cut short, in the background, or its verdict unseen."""
    if call.kind != "command" or not is_test_run(call.target):
        return None
    steps = classified_steps(call.target)
    return _together([outcome for at, outcome in outcomes_of_checks(call).items() if steps[at][1] == "test"])


def outcome_of(call: ToolCall) -> Outcome:
    """Of any command. An exit status of 0 counts only if it speaks for each build, test and lint step."""
    if served_until_timeout(call):
        return "passed"
    if call.exit_code != 0:
        return "failed" if call.exit_code and not _found_no_match(call) else "unknown"
    return _together(list(outcomes_of_checks(call).values()))


def has_failed(call: ToolCall) -> bool:
    """A call that the user refused or stopped has not."""
    if call.state != "ok" or call.kind != "command":
        return call.state == "failed" and not served_until_timeout(call) and not _found_no_match(call)
    return outcome_of(call) == "failed"


def _found_no_match(call: ToolCall) -> bool:
    """A search says so with exit 1 and no words."""
    if call.exit_code != 1 or not says_nothing(without_frame(call.result)):
        return False
    steps = [step for step, _ in classified_steps(call.target)]
    programs = {posixpath.basename("".join(own_words(steps[at])[:1])) for at in _steps_in_status(steps)}
    return bool(programs & _SEARCHES) and programs <= _SEARCHES | SELDOM_FAILS


def served_until_timeout(call: ToolCall) -> bool:
    """Whether a server came up, and ran until a time limit that the agent had set to end it."""
    if call.kind != "command" or call.state != "failed":
        return False
    steps = classified_steps(call.target)
    if call.exit_code == _EXIT_OF_TIMEOUT and any(
        step.program in ("timeout", "gtimeout") for step, _ in steps
    ):
        was_ended = True
    else:
        limit = call.input.get("timeout") if isinstance(call.input, dict) else None
        is_short = isinstance(limit, int | float) and limit <= _SHORT_TIMEOUT_MS
        was_ended = is_short and call.exit_code != 1 and bool(_TIMED_OUT.search(call.result))
    return was_ended and all(kind in (None, "build") for _, kind in steps) and is_serving(call.result)


def outcomes_of_checks(call: ToolCall) -> dict[int, Outcome]:
    """Of each build, test and lint step, by its place among the `classified_steps`."""
    checks = [at for at, (_, kind) in enumerate(classified_steps(call.target)) if kind]
    if call.exit_code is None or not 0 < len(checks) <= _MOST_CHECKS:
        return dict.fromkeys(checks, "unknown")
    return dict(zip(checks, _outcomes(call.target, call.exit_code, call.result), strict=True))


@lru_cache(maxsize=1 << 15)
def classified_steps(command: str) -> tuple[tuple[ShellCommand, Kind | None], ...]:
    return tuple((step, classify(own_words(step))) for step in steps_of(command))


def own_words(step: ShellCommand) -> tuple[str, ...]:
    """Without a program in front that only runs the rest."""
    return step.words[2 if _is_filtered(step) else step.program in _ONLY_PASSES_ON :]


def only_looks(step: ShellCommand) -> bool:
    program, *arguments = own_words(step) or ("",)
    if set(step.outputs) - {"/dev/null"} or any(map(_ACTING_FLAG.match, arguments)):
        return False
    if program == "git":
        return not _GIT_LOOKS.isdisjoint(arguments[2:3] if arguments[:1] == ["-C"] else arguments[:1])
    edits = program == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments)
    return (program in _LOOKS or not step.program) and not edits


def _is_filtered(step: ShellCommand) -> bool:
    return step.program == "rtk" and len(step.words) > 2 and step.words[1] in _RTK_FILTERS


def _is_quiet_linter(step: ShellCommand) -> bool:
    """These pass without a word."""
    return not {"vet", "fmt", "--check-formatted"}.isdisjoint(step.words)


def _may_have_cut(head: ShellCommand, output: str) -> bool:
    limit = _HEAD_LINES.fullmatch(" ".join(head.words[1:]) or "-10")
    if not limit or head.then == "|" or head.outputs or "truncated" in output:
        return True
    return output.count("\n") + _TRIMMED_LINES >= int(limit[1])


def _together(outcomes: Sequence[Outcome]) -> Outcome:
    return "failed" if "failed" in outcomes else "unknown" if "unknown" in outcomes else "passed"


# A running session is judged again at each change.
@lru_cache(maxsize=1024)
def _outcomes(command: str, exit_code: int, output: str) -> tuple[Outcome, ...]:
    line = _Line(command, exit_code, output)
    return tuple(map(line.outcome, line.kinds))


class _Line:
    """A command line that has run: its exit status and its output are shared by all its steps."""

    def __init__(self, command: str, exit_code: int, output: str) -> None:
        classified = classified_steps(command)
        self.steps = [step for step, _ in classified]
        self.kinds = {at: kind for at, (_, kind) in enumerate(classified) if kind}
        self.exit_code, self.output = exit_code, output
        self.in_status = _steps_in_status(self.steps)
        self.suspects = [at for at in sorted(self.in_status) if self.steps[at].program not in SELDOM_FAILS]
        self._said: dict[Kind, Outcome] = {}

    def outcome(self, at: int) -> Outcome:
        if (not self.exit_code and at in self.in_status) or self._was_followed(at):
            return "passed"
        said = self.said(self.kinds[at])
        if self.exit_code and at in self.suspects:
            return self._as_suspect(at, said)
        if said != "unknown":
            return said
        if self._did_not_compile():
            return "failed"
        if (
            len(self.kinds) == 1
            and not self.exit_code
            and (reports_failed_task(self.output) or self._slipped(at))
        ):
            return "failed"
        return "passed" if self._passed_in_silence(at) else "unknown"

    def said(self, kind: Kind) -> Outcome:
        if kind not in self._said:
            if kind == "test":
                cut_short = any(
                    step.program == "head" and _may_have_cut(step, self.output) for step in self.steps
                )
                self._said[kind] = verdict_in(self.output, cut_short=cut_short)
            else:
                linters = sum(
                    k == "lint" and not _is_quiet_linter(self.steps[at]) for at, k in self.kinds.items()
                )
                said = lint_verdict_in(self.output, linters)
                self._said[kind] = "unknown" if (kind, said) == ("build", "passed") else said
        return self._said[kind]

    def _did_not_compile(self) -> bool:
        """Whether a compiler's error shows, which no check that is known to have failed accounts for."""
        return reports_compile_error(self.output) and not any(
            self.said(kind) == "failed" or (self.exit_code and at in self.suspects)
            for at, kind in self.kinds.items()
        )

    def _slipped(self, at: int) -> bool:
        """Whether it could not start, and no other step can have been the one to say so."""
        return never_ran(self.output) and all(
            place == at or step.program in SELDOM_FAILS - SETS_ENVIRONMENT
            for place, step in enumerate(self.steps)
        )

    def _as_suspect(self, at: int, said: Outcome) -> Outcome:
        kind = self.kinds[at]
        others = [self.kinds.get(other) for other in self.suspects if self.kinds.get(other) != kind]
        if not others or said != "unknown":
            return said if others else "failed"
        if any(other and self.said(other) == "failed" for other in others):
            return "unknown"
        return "failed" if kind != "test" or at == self.suspects[-1] else "unknown"

    def _was_followed(self, at: int) -> bool:
        """Whether the output shows something that would not have come had the step failed."""
        step, rest = self.steps[at], self.steps[at + 1 :]
        if not rest or _is_filtered(step):
            return False
        if rest[0].program == "echo" and step.then in ("&&", ";"):
            words = " ".join(rest[0].words[1:])
            lines = self.output.splitlines()
            if "$?" in words:
                # Another step may print the same words with its own status.
                return (
                    words.replace("$?", "0") in lines
                    and sum(rest[0].words == s.words for s in self.steps) == 1
                )
            if step.then == "&&" and words and words in lines:
                return True
        if step.then != "&&":
            return False
        for later in range(at + 1, len(self.steps)):
            kind = self.kinds.get(later)
            earlier = {each == "test" for place, each in self.kinds.items() if place <= at}
            if kind and (kind == "test") not in earlier and self.said(kind) != "unknown":
                return True
            if self.steps[later].then not in ("&&", "|"):
                break
        return False

    def _passed_in_silence(self, at: int) -> bool:
        """A compiler or linter that fails says so, unlike a script, and nothing here drops its words."""
        return (
            self.kinds[at] != "test"
            and not self.exit_code
            and not any(word.endswith((".sh", ".py")) for word in self.steps[at].words[:2])
            and says_nothing(self.output)
            and all(
                (place in self.kinds or step.program in SELDOM_FAILS)
                and not step.outputs
                and step.then != "&"
                for place, step in enumerate(self.steps)
            )
        )


def _steps_in_status(steps: Sequence[ShellCommand]) -> set[int]:
    """Those whose failure would be the whole line's."""
    options = [word for step in steps if step.program == "set" for word in step.words]
    passing_on = {"&&"}
    if "pipefail" in options:
        passing_on.add("|")
    if any(option.startswith("-") and "e" in option for option in options):
        passing_on.add(";")
    found = set()
    for at in reversed(range(len(steps))):
        then, is_last = steps[at].then, at == len(steps) - 1
        if (is_last and then != "&") or then in passing_on:
            if not _is_filtered(steps[at]):
                found.add(at)
        elif then != "|":  # In `a && b | c` the pipe hides only b.
            break
    return found
