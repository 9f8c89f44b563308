"""What test runners and linters say in their own words: whether they passed, and why not."""

import re
from itertools import islice
from typing import Literal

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

# Runners of several tasks put the task's name before each line.
_LINE = r"^(?:\[[\w:-]++\] )?[ \t]*+"
_LINT_FAILED = re.compile(
    rf"{_LINE}(?:[1-9]\d*+ issues?[:.]$|Found [1-9]\d*+ errors?\b|\S++ (?:- )?error TS\d"
    r"|✖ \d++ problems? \([1-9]|[1-9]\d*+ errors?, \d++ warnings?|\d++ mods/funs, found [1-9]"
    r"|Halting VM with exit status [1-9]|\*\* \(Mix\) mix format failed|Diff in /"
    r"|error: could not compile|Would reformat: |\[warn\] Code style issues)",
    re.MULTILINE,
)
_LINT_PASSED = re.compile(
    rf"{_LINE}(?:0 issues\.$|All checks passed!|Success: no issues found|0 errors, 0 warnings"
    r"|Checked \d++ files? in \S++ No fixes applied\.(?!\s++Found)|\d++ mods/funs, found no issues"
    r"|All matched files use Prettier|\d++ files? inspected, no offenses|done \(passed successfully\))",
    re.MULTILINE,
)
# Go, which has no warnings; gcc, clang and javac; rustc; tsc; linkers.
_COMPILE_ERROR = re.compile(
    r"^(?:(?:vet: )?[^\s:]++(?<=\.go):\d++:\d++: (?!warning|note)|[^\s:]++:\d++(?::\d++)?: (?:fatal )?error: "
    r"|error\[E\d++\]|error: (?:could not compile|aborting due)|(?:\S++ (?:- )?)?error TS\d"
    r"|(?:collect2|clang|ld): error: )",
    re.MULTILINE,
)
# Go puts this above what the compiler said of a package's tests. A filter may have left nothing else.
_GO_TEST_BUILD = re.compile(r"^# \S++ \[\S+\.test\]$", re.MULTILINE)
_TASK_FAILED = re.compile(
    rf'{_LINE}(?:error: (?:script )?"[^"\n]++" exited with code [1-9]|ERROR task failed|ELIFECYCLE'
    r"|npm (?:ERR!|error) Lifecycle script|make(?:\[\d++\])?: \*\*\* |\*\* \((?:Mix|CompileError)\) )",
    re.MULTILINE,
)
_NEVER_RAN = re.compile(
    r"command not found|unknown (?:flag|option)|unrecognized (?:argument|option|subcommand)|missing script"
    r"|script not found|no tests ran|no rule to make target|cd: .{0,200}no such file",
    re.IGNORECASE,
)
_SLIP_CHARS = 1000
_SERVING = re.compile(
    r"(?<!not )\blistening\b|\bserv(?:er|ing)\b.{0,40}\b(?:on|at) |\brunning (?:on|at) http|\bready in \d",
    re.IGNORECASE,
)
_CRASH = re.compile(r"(?:error|exception)\b(?!.{0,200}SIGTERM)|panic:|fatal|failed", re.IGNORECASE)
_ANNOUNCED = re.compile(rf"{_LINE}\$ (\S.*+)", re.MULTILINE)
_SAYS_NOTHING = re.compile(r"(?>(?:\s*+[$>] .*+)*)\s*+(?:\([\w ]*no output\)\s*+)?")

# What a host puts around a command's own output.
_FRAME = re.compile(
    r"\A(?:Exit code -?\d++\s*+|(?:Command|Chunk ID|Exit code|Wall time): .*?\nOutput:$)"
    r"|^Exited with code -?\d++\s*+\Z",
    re.DOTALL | re.MULTILINE,
)
_ERROR_TAG = re.compile(r"</?\w{0,30}error>")
_CAUSE_LINES = 3
_GO_REASON = r"[\w.-]++:\d++: .*+"
# The surest first: a test's log is full of errors that it provoked.
_CAUSES = (
    re.compile(
        # Go gives a test's reason on the line after its name, or with -v on the line before.
        rf"^[ \t]*+(?:--- FAIL.*+(?:\n[ \t]++{_GO_REASON})?|{_GO_REASON}(?=\n[ \t]*+--- FAIL)"
        r"|(?:FAIL(?!$|.*\[(?:build|setup) failed\])|\(fail\)|not ok |\d++\) test ).*+)",
        re.MULTILINE,
    ),
    re.compile(
        rf"{_LINE}(?:(?:vet: )?[^\s:(]++(?::\d++(?::\d++)?:|\(\d++,\d++\):) \S"
        r"|[^\s:(]++:\d++(?::\d++)?:[a-z_]++$|┃ \[[A-Z]\] |\*\* \(Mix\) "
        r"|(?:at )?\S++ \S++ (?: FIXABLE  )?━━|\u00d7 ).*+",
        re.MULTILINE,
    ),
    re.compile(r"^(?:error: )?(?:Cannot find module|ModuleNotFoundError|SyntaxError).*+", re.MULTILINE),
    re.compile(rf"(?:{_FAILED.pattern}).*+", re.MULTILINE),
    re.compile(
        r"^.*?(?:(?<!:)\berror\b|[a-z]error: |\bfatal\b|panic:|\b[1-9]\d*+ fail).*+",
        re.MULTILINE | re.IGNORECASE,
    ),
    re.compile(
        r"^.*?\b(?:failed|cannot|could not|unable to|not found|denied)\b.*+", re.MULTILINE | re.IGNORECASE
    ),
    re.compile(r"^[ \t]*+\S.*+", re.MULTILINE),
)


def verdict_in(output: str, *, cut_short: bool = False) -> Outcome:
    """Of tests."""
    text = _judged(output)
    if _FAILED.search(text):
        return "failed"
    return "passed" if _PASSED.search(text) or (not cut_short and _PART_PASSED.search(text)) else "unknown"


def lint_verdict_in(output: str, linters: int = 1) -> Outcome:
    """Of linters and compilers. One's pass does not speak for another."""
    text = _judged(output)
    if _LINT_FAILED.search(text):
        return "failed"
    return "passed" if len(_LINT_PASSED.findall(text)) >= max(linters, 1) else "unknown"


def reports_compile_error(output: str) -> bool:
    text = _judged(output)
    return bool(_COMPILE_ERROR.search(text) or ("warning" not in text and _GO_TEST_BUILD.search(text)))


def reports_failed_task(output: str) -> bool:
    return bool(_TASK_FAILED.search(_judged(output)))


def announced_in(output: str) -> list[str]:
    """The commands that a task runner printed as it ran them."""
    return _ANNOUNCED.findall(_judged(output))


def tasks_passed_in(output: str, *, ended_well: bool) -> list[str]:
    """Of those announced. Where the whole failed, a task must not be the last, and must show its pass."""
    parts = _ANNOUNCED.split(_judged(output))[1:]
    tasks = list(zip(parts[::2], parts[1::2], strict=True))
    if ended_well:
        return [task for task, said in tasks if lint_verdict_in(said) != "failed"]
    return [task for task, said in tasks[:-1] if lint_verdict_in(said) == "passed" or says_nothing(said)]


def never_ran(output: str) -> bool:
    return len(output) < _SLIP_CHARS and bool(_NEVER_RAN.search(output))


def is_serving(output: str) -> bool:
    """Whether a server said that it was up, and no error came with or after that."""
    text = _judged(output)
    found = _SERVING.search(text)
    return found is not None and not _CRASH.search(text, text.rfind("\n", 0, found.start()) + 1)


def refusal_in(output: str) -> str:
    """Why a file tool failed. It says so first, and may go on to quote the file."""
    first, *rest = without_frame(_ERROR_TAG.sub("", output)).strip().split("\n", 2)
    return "\n".join([first, *rest[: first.endswith(":")]])


def says_nothing(output: str) -> bool:
    return bool(_SAYS_NOTHING.fullmatch(output))


def without_frame(output: str) -> str:
    return _FRAME.sub("", output)


def cause_in(output: str) -> str:
    """The few lines that best show why a call failed, unredacted."""
    text = without_frame(_ERROR_TAG.sub("", _plain(output)))
    if verdict_in(text) == "passed" and (passes := list(_PASSED.finditer(text))):
        # The tests passed, so their log is not the cause.
        text = text[passes[-1].end() :].partition("\n")[2].strip() or text
    for pattern in _CAUSES:
        if lines := [found[0].strip(" \t━┃") for found in islice(pattern.finditer(text), _CAUSE_LINES)]:
            return "\n".join("\n".join(dict.fromkeys(lines)).split("\n")[:_CAUSE_LINES])
    return ""


def _plain(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r", "")


def _judged(output: str) -> str:
    return _plain(output[-_JUDGED_CHARS:])
