"""The one account of what failed in a session, and of what became of it."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import Literal

from msgspec import Struct

from inrun.analysis.check_runs import CheckRun, check_runs, is_commit, passed_tests_in_hook, skips_hooks
from inrun.analysis.checks.saved_work import used_files
from inrun.analysis.next_tries import (
    NEXT_TRY_WITHIN,
    files_written,
    installs_what_failed,
    is_another_way,
    is_same_change,
    is_same_elsewhere,
    may_mend,
    same_call,
    sort_of,
)
from inrun.analysis.outcomes import has_failed, served_until_timeout
from inrun.analysis.verdicts import announced_in, cause_in, never_ran, refusal_in, tasks_passed_in
from inrun.trace import Delegation, Failure, Moment, Prompt, Request, Session, ToolCall

Fate = Literal["fixed", "redone", "open"]

COMMIT_HOOK = "git commit"
_MOST_FIXES = 50
_MOST_CHECKS_TRIED = 100
_MOST_CALLS_TRIED = 10
_GITS_OWN = re.compile(
    r"^(?:fatal: |error: (?:pathspec|gpg)|nothing (?:added )?to commit|no changes added)", re.MULTILINE
)
_GITS_OWN_CHARS = 1000


@dataclass(eq=False)
class Setback:
    """A failed call, or an error of the provider with its `retries`.

    It is *fixed* once the same or a wider check passes, and *redone* once a next try gets past a slip or an
    outage. `passed` is that moment, and `fixes` are the last calls before it that changed something.
    `checks` are those that failed in the call, and `cleared_by` names the pass that covered each.
    """

    agent: str
    moment: ToolCall | Failure
    outcome: Fate = "open"
    passed: Moment | None = None
    fixes: list[ToolCall] = field(default_factory=list)
    retries: list[Failure] = field(default_factory=list)
    checks: list[CheckRun] = field(default_factory=list)
    cleared_by: dict[CheckRun, str] = field(default_factory=dict)
    # The subagent's run that the call started. The call's own result may be only a receipt.
    run: Delegation | None = None
    # Of a commit that a hook refused: a later one went through with the hooks turned off.
    was_bypassed: bool = False

    @property
    def cause(self) -> str:
        """A few lines, unredacted."""
        if isinstance(self.moment, ToolCall):
            find = refusal_in if self.moment.kind in ("read", "write", "edit") else cause_in
            return find((self.run or self.moment).result)
        return (self.retries or [self.moment])[-1].text

    @property
    def outage_seconds(self) -> float:
        """From the first error to the last. The wait for the user to try again is no part of it."""
        return max(0, self.retries[-1].at - self.moment.at) if self.retries else 0


class FailureCounts(Struct, frozen=True):
    fixed: int = 0
    redone: int = 0
    open: int = 0


def failures_of(session: Session) -> list[Setback]:
    """In order of time. Agents share the files, so any of them can fix a check."""
    account = _Account()
    runs = {(run.parent, run.id): run for run in session.delegations}
    by_agent = (zip(repeat(agent.id), agent.moments) for agent in session.agents)
    for agent, moment in heapq.merge(*by_agent, key=lambda each: each[1].at):
        account.add(agent, moment, runs.get((agent, moment.id)) if isinstance(moment, ToolCall) else None)
    for setback in account.setbacks:
        if setback.run and setback.outcome == "open" and (uses := used_files(session, setback.run)):
            setback.outcome, setback.passed = "redone", min(uses.values(), key=lambda call: call.at)
    return account.setbacks


def counts_of(outcomes: Iterable[str]) -> FailureCounts:
    listed = list(outcomes)
    return FailureCounts(listed.count("fixed"), listed.count("redone"), listed.count("open"))


class _Account:
    def __init__(self) -> None:
        self.setbacks: list[Setback] = []
        self._changes: list[ToolCall] = []
        self._changes_before: dict[Setback, int] = {}
        self._failing: dict[CheckRun, list[Setback]] = {}
        self._by_call: defaultdict[tuple[str, ...], list[Setback]] = defaultdict(list)
        self._by_sort: defaultdict[tuple[str, ...], list[Setback]] = defaultdict(list)
        self._unanswered: defaultdict[str, list[Setback]] = defaultdict(list)
        self._outage: dict[str, Setback] = {}
        # Each agent's setbacks since its last prompt. After a new one, a like call is about something else.
        self._of_this_turn: defaultdict[str, set[Setback]] = defaultdict(set)
        self._written_by: dict[str, tuple[str, ...]] = {}

    def add(self, agent: str, moment: Moment, run: Delegation | None) -> None:
        match moment:
            case ToolCall() if run:
                if run.state in ("completed", "failed"):
                    self._call(agent, moment, run)
            case ToolCall(state="ok" | "failed"):
                self._call(agent, moment)
            case Failure(by_user=False) if agent in self._outage:
                self._outage[agent].retries.append(moment)
            case Failure(by_user=False):
                self._outage[agent] = self._note(agent, moment)
                self._unanswered[agent].append(self._outage[agent])
            case Prompt():
                if moment.typed:
                    self._of_this_turn.pop(agent, None)
                self._outage.pop(agent, None)
            case Request() if moment.usage.output or moment.text:
                self._outage.pop(agent, None)
                for setback in self._unanswered.pop(agent, ()):
                    self._close(setback, "redone", moment)

    def _call(self, agent: str, call: ToolCall, delegation: Delegation | None = None) -> None:
        runs, failed = check_runs(call), has_failed(delegation.as_call(call) if delegation else call)
        for run in runs:
            if run.outcome == "passed":
                self._clear(filter(run.covers, self._latest_failing()), run.command, call)
                self._clear(self._compiled_by(run), run.command, call)
        if self._failing and is_commit(call):
            self._clear(self._passed_in_hook(call), COMMIT_HOOK, call)
        same, sort = same_call(agent, call), (agent, *sort_of(call))
        for run in runs:
            if run.outcome != "unknown" and not never_ran(call.result):
                self._next_try((agent, "check", run.kind), call)
        if failed:
            setback = self._note(agent, call)
            setback.run = delegation
            setback.checks = list(dict.fromkeys(run for run in runs if run.outcome == "failed"))
            for run in setback.checks:
                self._failing[run] = self._failing.pop(run, [])  # The latest come last.
                self._failing[run].append(setback)
            if not setback.checks:
                self._by_call[same].append(setback)
                self._by_sort[sort].append(setback)
            elif never_ran(call.result):
                self._by_sort[agent, "check", setback.checks[0].kind].append(setback)
        elif skips_hooks(call):
            self._bypass(same, call)
        else:
            self._same_again(same, call)
            for path in call.changed_paths:
                self._same_again(("change", path), call)
            self._next_try(sort, call)
            self._another_way(agent, call)
        self._written_by |= files_written(call)
        if may_mend(call):
            self._changes.append(call)

    def _same_again(self, same: tuple[str, ...], call: ToolCall) -> None:
        for setback in self._by_call.pop(same, ()):
            failed = setback.moment
            if (
                call.kind in ("write", "edit")
                and isinstance(failed, ToolCall)
                and not is_same_change(failed, call)
            ):
                continue
            is_judge = is_commit(call) or served_until_timeout(call)
            self._close(setback, "fixed" if is_judge and self._fixes(setback, call) else "redone", call)

    def _bypass(self, same: tuple[str, ...], commit: ToolCall) -> None:
        """What a hook refused stays open until a commit passes the hook."""
        for setback in self._by_call[same][-_MOST_CHECKS_TRIED:]:
            if _was_refused_by_hook(setback.moment):
                setback.was_bypassed = True
            else:
                self._close(setback, "redone", commit)

    def _another_way(self, agent: str, call: ToolCall) -> None:
        for setback in self.setbacks[-_MOST_CALLS_TRIED:]:
            failed = setback.moment
            if setback.outcome != "open" or setback.checks or not isinstance(failed, ToolCall):
                continue
            may_take_over = setback.agent == agent or failed.kind in ("write", "edit")
            is_next_try = self._is_of_this_turn(setback) and (
                is_same_elsewhere(failed, call)
                or (call.kind == "command" and is_another_way(failed, call, self._written_by))
            )
            if (
                may_take_over
                and not is_commit(failed)
                and (is_next_try or installs_what_failed(failed, call))
            ):
                self._close(setback, "redone", call)

    def _is_of_this_turn(self, setback: Setback) -> bool:
        return setback in self._of_this_turn[setback.agent]

    def _note(self, agent: str, moment: ToolCall | Failure) -> Setback:
        self.setbacks.append(setback := Setback(agent, moment))
        self._changes_before[setback] = len(self._changes)
        self._of_this_turn[agent].add(setback)
        return setback

    def _latest_failing(self) -> list[CheckRun]:
        return list(islice(reversed(self._failing), _MOST_CHECKS_TRIED))

    def _compiled_by(self, passed: CheckRun) -> list[CheckRun]:
        failing = ((run, self._failing[run][-1].moment) for run in self._latest_failing())
        return [
            run for run, call in failing if isinstance(call, ToolCall) and passed.compiles(run, call.result)
        ]

    def _passed_in_hook(self, commit: ToolCall) -> list[CheckRun]:
        """A linter is known by the command that its task announced, then and now."""
        tests_passed = passed_tests_in_hook(commit)
        announced = tasks_passed_in(commit.result, ended_well=commit.exit_code == 0)

        def has_passed(run: CheckRun) -> bool:
            call = self._failing[run][-1].moment
            if run.kind == "test" or not announced or not isinstance(call, ToolCall):
                return run.kind == "test" and tests_passed
            return any(command in announced for command in announced_in(call.result)[-1:])

        return list(filter(has_passed, self._latest_failing()))

    def _clear(self, runs: Iterable[CheckRun], by: str, call: ToolCall) -> None:
        for run in runs:
            for setback in self._failing.pop(run):
                setback.cleared_by[run] = by
                if len(setback.cleared_by) == len(setback.checks):
                    self._close(setback, "fixed", call)

    def _next_try(self, sort: tuple[str, ...], call: ToolCall) -> None:
        waiting = self._by_sort.get(sort, [])
        # Calls of one request were made before either result was seen.
        if not waiting or _step_of(waiting[0]) == call.step:
            return
        self._by_sort[sort] = [each for each in waiting if _step_of(each) == call.step]
        for setback in waiting:
            if 0 < call.step - _step_of(setback) <= NEXT_TRY_WITHIN and self._is_of_this_turn(setback):
                self._close(setback, "redone", call)

    def _close(self, setback: Setback, outcome: Fate, passed: Moment) -> None:
        if setback.outcome == "open":
            setback.outcome, setback.passed = outcome, passed
            if outcome == "fixed":
                setback.fixes = self._fixes(setback, passed)

    def _fixes(self, setback: Setback, passed: Moment) -> list[ToolCall]:
        """Earlier tries of the command that passed are none."""
        start = max(self._changes_before[setback], len(self._changes) - _MOST_FIXES)
        command = passed.target if isinstance(passed, ToolCall) else None
        return [change for change in self._changes[start:] if change.target != command]


def _step_of(setback: Setback) -> int:
    return setback.moment.step if isinstance(setback.moment, ToolCall) else 0


def _was_refused_by_hook(call: Moment) -> bool:
    """A hook can print anything, so it is known by not being one of git's own complaints."""
    return (
        isinstance(call, ToolCall) and is_commit(call) and not _GITS_OWN.search(call.result[:_GITS_OWN_CHARS])
    )
