"""Reviews each run of a subagent in a session."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from inrun.analysis.checks.catalog import claim_findings, text_findings
from inrun.analysis.checks.findings import AgentReport, Finding
from inrun.analysis.checks.observed_actions import observed_actions_of
from inrun.analysis.checks.prose import excerpt
from inrun.analysis.outcomes import outcome_of_tests
from inrun.trace import Delegation, Session, ToolCall
from inrun.trace.session import RunState

# Without a process to look at, a run counts as lost after the first; whatever runs, after the second.
_QUIET_SECONDS, _LONGEST_QUIET_SECONDS = 3600, 86_400


class RunReview(Struct, kw_only=True):
    """Holds neither prompt nor result, so it can be stored. `findings` have their default severities.

    What `agent` did from `at` and before `next_run_at` belongs to this run. Claims are `checkable`
    only with its whole transcript.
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


def _review(session: Session, run: Delegation) -> RunReview:
    of_its_agent = [other.at for other in session.delegations if run.agent and other.agent == run.agent]
    seconds = None if run.ended is None else max(0, run.ended - run.at)
    is_follow_up = any(at < run.at for at in of_its_agent)
    said = run.result if run.state in ("completed", "failed") else ""
    report = AgentReport(said, None if is_follow_up else run.prompt, run.state, seconds)
    findings = list(text_findings(run.id, report))
    actions = observed_actions_of(session, run.agent, run.ended)
    if any(finding.check == "error" for finding in findings):
        # The words are the host's, or were cut short: only the prompt is left to judge.
        findings = [each for each in findings if each.check == "error" or each.severity == "low"]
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
        last_active=run.ended
        or max([run.at, *(call.ended or call.at for call in (actions.calls if actions else ()))]),
        seconds=seconds,
        result_chars=len(run.result),
        checkable=actions is not None,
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
