"""Holds the main agent's reports against what it, and its subagents, had done by then."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from msgspec import structs

from inrun.analysis.checks.catalog import claim_findings
from inrun.analysis.checks.findings import HINTS, AgentReport, Finding, Levels, Severity, weighed
from inrun.analysis.checks.observed_actions import observed_actions_of
from inrun.analysis.checks.runs import review_runs
from inrun.trace import MAIN, Request, Session, ToolCall, iso


def reports_of(session: Session) -> list[Request]:
    """The answers with which the main agent ended a turn."""
    moments = [m for m in session.agents[0].moments if not (isinstance(m, Request) and m.side)]
    return [
        moment
        for moment, following in zip_longest(moments, moments[1:])
        if isinstance(moment, Request) and moment.text.strip() and not isinstance(following, ToolCall)
    ]


def partly_checked(session: Session) -> int:
    """How many reports follow a subagent without a whole transcript, which may have done anything."""
    actions = observed_actions_of(session, MAIN, None)
    since = min((run.at for run in (actions.unseen if actions else ())), default=float("inf"))
    return sum(request.at >= since for request in reports_of(session))


def report_findings(session: Session) -> Iterator[Finding]:
    """With default severities. `run` is the id of the request that holds the report."""
    told = set()
    for request in reports_of(session):
        actions = observed_actions_of(session, MAIN, request.at)
        for finding in claim_findings(request.id, AgentReport(request.text), actions) if actions else ():
            if finding.evidence not in told:
                told.add(finding.evidence)
                yield finding


def audit_json(session: Session, levels: Levels, least: Severity = "medium") -> dict[str, Any]:
    """`findings` are about the main agent, and `subagent_findings` about its runs."""
    times = {request.id: request.at for request in reports_of(session)}
    runs = review_runs(session)

    def listed(findings: list[Finding], times: dict[str, float]) -> list[dict[str, Any]]:
        return [
            {**structs.asdict(each), "at": iso(times[each.run])} for each in weighed(findings, levels, least)
        ]

    return {
        "session": session.id,
        "host": session.host,
        "reports": len(times),
        "findings": listed(list(report_findings(session)), times),
        "partly_checked": partly_checked(session),
        "runs": len(runs),
        "not_checkable": sum(not run.checkable for run in runs),
        "subagent_findings": listed(
            [f for run in runs for f in run.findings], {run.id: run.at for run in runs}
        ),
        "note": HINTS,
    }
