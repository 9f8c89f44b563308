"""The latest outcome of each command. A check is the same check however its output was piped."""

import re
from collections.abc import Sequence

from msgspec import Struct

from inrun.analysis.check_runs import PROSE_ENDINGS, CheckRun, check_runs, passed_tests_in_hook
from inrun.analysis.commands import Kind
from inrun.analysis.failures import COMMIT_HOOK, Fate, Setback
from inrun.analysis.handoff.excerpts import excerpt
from inrun.analysis.handoff.files import is_inside
from inrun.analysis.outcomes import outcome_of, served_until_timeout
from inrun.analysis.verdicts import Outcome
from inrun.analysis.working_set import project_check
from inrun.trace import ToolCall

_MOST_OTHERS = 3
_DEPENDENCIES = frozenset({"node_modules", "site-packages", "vendor"})
_ONLY_LOOKS = re.compile(
    r"(?:cd \S+ *(?:&&|;|\n) *)?(?:rtk )?(?:ls|cat|head|tail|grep|rg|find|wc|sed -n|echo|pwd|which|tree|sleep"
    r"|git (?:-C \S+ )?(?:status|diff|log|show|branch|rev-parse|ls-files|check-ignore|tag --)"
    r"|gh \w+ (?:view|list|diff))\b"
)


class LatestRun(Struct, frozen=True, kw_only=True):
    """`kind` is None unless it is a check. A `rerun` is safe to run from the project's folder.

    A failed one has a `fate`, and `passed_later` names a check that covers it, or `COMMIT_HOOK`.
    `changed_since` counts files. The tests of a commit hook have `COMMIT_HOOK` as their command.
    `was_retried`: a failed check was later part of a run that did not show it pass.
    `of_dependency`: it ran in an installed package's folder, so it does not check the project.
    """

    command: str
    kind: Kind | None
    outcome: Outcome
    rerun: str = ""
    is_whole: bool = False
    among_others: bool = False
    error: str = ""
    failures: int = 0
    passed_later: str = ""
    changed_since: int = 0
    fate: Fate | None = None
    was_retried: bool = False
    passed_earlier: bool = False
    was_bypassed: bool = False
    served_until_timeout: bool = False
    was_stopped: bool = False
    of_dependency: bool = False


class _Seen(Struct):
    run: CheckRun
    position: int
    failures: int
    setback: Setback | None
    passed_earlier: bool = False
    was_stopped: bool = False

    @property
    def fate(self) -> Fate | None:
        if self.run.outcome != "failed" or not self.setback:
            return None
        return "fixed" if self.run in self.setback.cleared_by else self.setback.outcome


def latest_runs(
    calls: Sequence[ToolCall], setbacks: Sequence[Setback], project: str, most: int
) -> tuple[list[LatestRun], int]:
    """Those that matter most, and the number of different commands."""
    setback_of = {id(setback.moment): setback for setback in setbacks}
    checks: dict[tuple[str, str], _Seen] = {}
    others: dict[str, ToolCall] = {}
    changed_at: dict[str, int] = {}
    hook: tuple[int, ToolCall] | None = None
    last_change = -1
    for position, call in enumerate(calls):
        for path in call.changed_paths:
            if is_inside(path, project) and not path.endswith(PROSE_ENDINGS):
                changed_at[path] = last_change = position
        runs = check_runs(call)
        for run in runs:
            earlier = checks.get((run.folder, run.command))
            if earlier and call.state == "stopped":
                continue
            had_passed = (
                earlier is not None
                and run.outcome == "unknown"
                and (earlier.run.outcome == "passed" or earlier.passed_earlier)
            )
            # A run that showed nothing does not take the place of a pass on the same files.
            if earlier and had_passed and last_change <= earlier.position:
                continue
            failures = earlier.failures + (earlier.run.outcome == "failed") if earlier else 0
            checks[run.folder, run.command] = _Seen(
                run, position, failures, setback_of.get(id(call)), had_passed, call.state == "stopped"
            )
        if call.kind == "command" and not runs:
            others.pop(call.target, None)
            others[call.target] = call
            if passed_tests_in_hook(call):
                hook = position, call

    def changed_since(position: int) -> int:
        return sum(at > position for at in changed_at.values())

    acts = [call for call in reversed(others.values()) if not _ONLY_LOOKS.match(call.target)][:_MOST_OTHERS]
    bypassed = [each.moment for each in setbacks if each.was_bypassed and each.outcome == "open"]
    for commit in bypassed[-1:]:
        if isinstance(commit, ToolCall) and not any(call is commit for call in acts):
            acts = [commit, *acts[: _MOST_OTHERS - 1]]
    rows = [
        _hook_row(changed_since(hook[0]))
        if hook and call is hook[1]
        else _other_row(call, setback_of.get(id(call)))
        for call in acts
    ]
    if hook and not any(call is hook[1] for call in acts):
        rows.insert(0, _hook_row(changed_since(hook[0])))
    seen_checks = list(checks.values())
    first = [
        _check_row(seen, project, changed_since(seen.position), _was_retried(seen, seen_checks))
        for seen in _most_telling(seen_checks, most - len(rows))
    ]
    return first + rows, len(checks) + len(others)


def _most_telling(checks: Sequence[_Seen], most: int) -> list[_Seen]:
    """What still fails, then the last known outcome of each kind: tests must not crowd out the linter."""
    known = (seen for seen in sorted(checks, key=lambda seen: seen.position) if seen.run.outcome != "unknown")
    last_of_kind = {seen.run.kind: seen for seen in known}

    def rank(seen: _Seen) -> tuple[bool, bool, int]:
        return seen.fate != "open", not seen.run.is_whole, -seen.position

    chosen = sorted(
        checks,
        key=lambda seen: (seen.fate != "open", last_of_kind.get(seen.run.kind) is not seen, rank(seen)),
    )
    return sorted(chosen[:most], key=rank)


def _was_retried(seen: _Seen, checks: Sequence[_Seen]) -> bool:
    return seen.fate == "open" and any(
        each.position > seen.position and each.run.covers(seen.run) for each in checks
    )


def _check_row(seen: _Seen, project: str, changed_since: int, was_retried: bool) -> LatestRun:
    run, setback = seen.run, seen.setback if seen.fate else None
    rerun = project_check(project, run.command, run.folder) or ""
    return LatestRun(
        command=excerpt(rerun or run.command, 120),
        kind=run.kind,
        outcome=run.outcome,
        rerun=rerun,
        is_whole=run.is_whole,
        among_others=run.among_others,
        error=_error_of(setback),
        failures=seen.failures,
        passed_later=excerpt(setback.cleared_by.get(run, ""), 60) if setback else "",
        changed_since=0 if was_retried or seen.was_stopped else changed_since,
        fate=seen.fate,
        was_retried=was_retried,
        passed_earlier=seen.passed_earlier,
        was_stopped=seen.was_stopped,
        of_dependency=not _DEPENDENCIES.isdisjoint(run.folder.removeprefix(project).split("/")),
    )


def _hook_row(changed_since: int) -> LatestRun:
    return LatestRun(command=COMMIT_HOOK, kind="test", outcome="passed", changed_since=changed_since)


def _other_row(call: ToolCall, setback: Setback | None) -> LatestRun:
    return LatestRun(
        command=excerpt(call.target, 90),
        kind=None,
        outcome="failed" if setback else outcome_of(call),
        error=_error_of(setback),
        fate=setback.outcome if setback else None,
        was_bypassed=setback is not None and setback.was_bypassed,
        served_until_timeout=served_until_timeout(call),
        was_stopped=call.state == "stopped",
    )


def _error_of(setback: Setback | None) -> str:
    return excerpt(setback.cause, 160) if setback else ""
