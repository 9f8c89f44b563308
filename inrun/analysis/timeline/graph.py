"""Who delegated to whom, which events touch each file, and the loops from a failure to its fix."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from inrun.analysis.timeline.events import Event, failure_counts
from inrun.analysis.timeline.excerpts import excerpt
from inrun.analysis.timeline.loops import loops_in
from inrun.trace import MAIN, Session


def graph_of(session: Session, events: Sequence[Event]) -> dict[str, Any]:
    return {
        "agents": _agents(session, events),
        "files": _files(events),
        "loops": loops_in(events),
        "failures": failure_counts(events, len(events)),
    }


def _agents(session: Session, events: Sequence[Event]) -> list[dict[str, Any]]:
    own: dict[str, list[Event]] = {MAIN: []}
    for event in events:
        own.setdefault(event["agent"], []).append(event)
        if event.get("child"):
            own.setdefault(event["child"], [])
    # A resumed subagent has several runs. The first made it, and the last tells how it stands.
    first = {run.agent: run for run in reversed(session.delegations)}
    last = {run.agent: run for run in session.delegations}
    rows = []
    for agent, its_events in own.items():
        run = None if agent == MAIN else first.get(agent)
        rows.append(
            {
                "id": agent,
                "parent": run.parent if run else None if agent == MAIN else MAIN,
                "delegated_by": run and run.id,
                "label": excerpt((run and (run.description or run.type)) or agent),
                "type": excerpt(run.type) if run else MAIN if agent == MAIN else "",
                "state": last[agent].state if run else _state_after(its_events),
                "cost_usd": cost_of(its_events),
            }
        )
    return rows


def cost_of(events: Sequence[Event]) -> float | None:
    return total_of([event["cost_usd"] for event in events if event["type"] == "request"])


def total_of(costs: Sequence[float | None]) -> float | None:
    """Leaves out unpriced requests, and is None if there are no others."""
    priced = [cost for cost in costs if cost is not None]
    return sum(priced) if priced or not costs else None


def _state_after(events: Sequence[Event]) -> str:
    """For an agent whose end no parent reports."""
    for event in reversed(events):
        if event["type"] == "failure":
            return "stopped" if event["by_user"] else "failed"
        if event["type"] == "call":
            return "stopped" if event["state"] == "stopped" else "running"
        if event["type"] == "request" and not event["side"]:
            return "completed" if event["text"] else "running"
        if event["type"] == "prompt" and event["typed"]:
            break
    return "running"


def _files(events: Sequence[Event]) -> list[dict[str, Any]]:
    touching: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        for path in event.get("paths", ()):
            touching[path].append(event)
    return [
        {
            "path": path,
            "events": [call["seq"] for call in calls],
            "reads": sum(call["kind"] == "read" for call in calls),
            "edits": sum(call["kind"] != "read" for call in calls),
        }
        for path, calls in touching.items()
    ]
