"""The findings about a session's agents, tied to its events."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import structs

from inrun.analysis.checks.audit import partly_checked, report_findings, reports_of
from inrun.analysis.checks.findings import HINTS, Finding, Levels, weighed
from inrun.analysis.checks.runs import is_lost, review_runs
from inrun.analysis.timeline.events import Event, failure_counts
from inrun.analysis.timeline.graph import total_of
from inrun.analysis.timeline.order import Placed
from inrun.trace import MAIN, Request, Session, ToolCall


def audit_of(
    session: Session, placed: Sequence[Placed], events: Sequence[Event], levels: Levels, now: float
) -> dict[str, Any]:
    # By agent too, since a forked subagent repeats its parent's calls.
    numbers: defaultdict[str, dict[str | None, int]] = defaultdict(dict)
    for seq, each in enumerate(placed, 1):
        if isinstance(each.moment, Request | ToolCall):
            numbers[each.agent][each.moment.id] = seq
    reviewed = list(review_runs(session))
    requests, failures = defaultdict(list), defaultdict(list)
    subagents = {run.agent for run in reviewed}
    for event in (events[at] for at, each in enumerate(placed) if each.agent in subagents):
        if event["type"] == "request":
            requests[event["agent"]].append((event["at"], event["cost_usd"]))
        elif event.get("failure"):
            failures[event["agent"]].append(event)

    def listed(findings: Iterable[Finding], agent: str) -> list[dict[str, Any]]:
        return [
            structs.asdict(each) | {"seq": numbers[agent].get(each.run)} for each in weighed(findings, levels)
        ]

    partial = {agent.id for agent in session.agents if agent.partial}
    runs = []
    for run in reviewed:
        own = [cost for at, cost in requests[run.agent] if run.holds(at)]
        runs.append(
            {
                "id": run.id,
                "seq": numbers[run.parent].get(run.id),
                "parent": run.parent,
                "agent": run.agent,
                "description": run.description,
                "type": run.type,
                "state": "lost" if is_lost(run, now, None) else run.state,
                "background": run.background,
                "at": run.at,
                "seconds": run.seconds,
                "result_chars": run.result_chars,
                "cost_usd": total_of(own) if own else None,
                "lower_bound": not own or run.agent in partial or None in own,
                "failures": failure_counts(
                    [each for each in failures[run.agent] if run.holds(each["at"])], len(events)
                ),
                "checkable": run.checkable,
                "findings": listed(run.findings, run.parent),
            }
        )
    main = {
        "reports": len(reports_of(session)),
        "partly_checked": partly_checked(session),
        "findings": listed(report_findings(session), MAIN),
    }
    return {"runs": runs, "main": main, "note": HINTS}
