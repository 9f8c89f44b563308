"""Reviews each run of a subagent in a session."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from inrun.analysis.checks.catalog import claim_findings, text_findings
from inrun.analysis.checks.findings import AgentReport, Finding
from inrun.analysis.checks.observed_actions import observed_actions_of
from inrun.analysis.checks.of_text import failure_of
from inrun.analysis.checks.prose import excerpt
from inrun.analysis.checks.saved_work import saved_files, used_files
from inrun.analysis.outcomes import outcome_of_tests
from inrun.trace import Delegation, Session, ToolCall
from inrun.trace.session import RunState

# Without a process to look at, a run counts as lost after the first; whatever runs, after the second.
_QUIET_SECONDS, _LONGEST_QUIET_SECONDS = 3600, 86_400
_OF_FAILURE = ("error", "failed_after_work")


class RunReview(Struct, kw_only=True):
    """Holds neither prompt nor result, so it can be stored. `findings` have their default severities.

    What `agent` did from `at` and before `next_run_at` belongs to this run. Claims are `checkable`
    only with its whole transcript, and those of the agents that it started.
    """

    id: str
    parent: str
    agent: str | None
    description: str
    type: str
    state: RunState
    background: bool
    at: float
    next_run_at: float
    last_active: float
    seconds: float | None
    result_chars: int
    checkable: bool
    findings: list[Finding]

    def holds(self, at: float) -> bool:
        return self.at <= at < self.next_run_at


def review_runs(session: Session) -> list[RunReview]:
    """A fork's copies are left to the session that it was forked from."""
    copied = {call.id for call in session.calls(copied=True)}
    return [_review(session, run) for run in session.delegations if run.id not in copied]


def is_lost(run: RunReview, now: float, hosts_started: Sequence[float] | None) -> bool:
    """`hosts_started`: when each process that could hold it began. None: it may run on another machine."""
    if run.state != "running":
        return run.state == "lost"
    if hosts_started is None:
        return now - run.last_active > _QUIET_SECONDS
    return (
        all(started > run.at for started in hosts_started) or now - run.last_active > _LONGEST_QUIET_SECONDS
    )


def with_lost_runs(session: Session, now: float) -> Session:
    """With the runs that have been quiet for too long as lost, where no process can be asked."""
    runs = [
        structs.replace(run, state="lost")
        if run.state == "running" and now - _last_active(session, run) > _QUIET_SECONDS
        else run
        for run in session.delegations
    ]
    return structs.replace(session, delegations=runs)


def _last_active(session: Session, run: Delegation) -> float:
    if run.ended:
        return run.ended
    agent, actions = session.agent(run.agent), observed_actions_of(session, run.agent, None)
    calls = actions.calls if actions else agent.each(ToolCall) if agent else []
    return max([run.at, *(call.ended or call.at for call in calls)])


def _review(session: Session, run: Delegation) -> RunReview:
    of_its_agent = [other.at for other in session.delegations if run.agent and other.agent == run.agent]
    seconds = None if run.ended is None else max(0, run.ended - run.at)
    is_follow_up = any(at < run.at for at in of_its_agent)
    said = run.result if run.state in ("completed", "failed") else ""
    report = AgentReport(said, None if is_follow_up else run.prompt, run.state, seconds)
    if broke_off := failure_of(report):
        report.saved, report.used = saved_files(session, run), list(used_files(session, run))
    findings = list(text_findings(run.id, report))
    actions = observed_actions_of(session, run.agent, run.ended)
    if broke_off:
        # The words are the host's, or were cut short: only the prompt is left to judge.
        findings = [each for each in findings if each.check in _OF_FAILURE or each.severity == "low"]
    elif actions:
        findings += claim_findings(run.id, report, actions)
    return RunReview(
        id=run.id,
        parent=run.parent,
        agent=run.agent,
        description=excerpt(run.description),
        type=excerpt(run.type),
        state=run.state,
        background=run.background,
        at=run.at,
        next_run_at=min((at for at in of_its_agent if at > run.at), default=float("inf")),
        last_active=_last_active(session, run),
        seconds=seconds,
        result_chars=len(run.result),
        checkable=actions is not None and not actions.unseen,
        findings=findings,
    )


def actions_of(session: Session, run: RunReview) -> list[dict[str, Any]]:
    """What an agent really did in one run, ready for JSON."""
    agent = session.agent(run.agent)
    return [
        {
            "id": call.id,
            "tool": call.tool,
            "kind": call.kind,
            "target": excerpt(call.target),
            "state": call.state,
            "exit_code": call.exit_code,
            "tests": outcome_of_tests(call),
            "changed": list(map(excerpt, call.changed_paths)),
        }
        for call in (agent.each(ToolCall) if agent else ())
        if run.holds(call.at)
    ]
