"""Who delegated to whom, which events touch each file, and the loops from a failure to its fix."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from inrun.analysis.timeline.events import Event, failure_counts
from inrun.analysis.timeline.excerpts import excerpt
from inrun.analysis.timeline.loops import loops_in
from inrun.trace import MAIN, Session


@dataclass
class _Work:
    """An agent's. `state` is for one whose end no parent reports."""

    costs: list[float | None] = field(default_factory=list)
    state: str = "running"


def graph_of(session: Session, events: Sequence[Event]) -> dict[str, Any]:
    """Goes through the events once and keeps only those that failed, since they may be packed."""
    work = defaultdict(_Work, {MAIN: _Work()})
    files: dict[str, dict[str, Any]] = {}
    seqs, edits, failed = {}, set(), []
    for event in events:
        _add_work(work, event)
        _add_files(files, event)
        seqs[event["id"]] = event["seq"]
        if event.get("kind") in ("edit", "write") and event["state"] == "ok":
            edits.add(event["seq"])
        if event.get("failure"):
            failed.append(event)
    return {
        "agents": _agents(session, work),
        "files": list(files.values()),
        "loops": loops_in(failed, seqs, edits),
        "failures": failure_counts(failed, len(events)),
    }


def _add_work(work: defaultdict[str, _Work], event: Event) -> None:
    own = work[event["agent"]]
    own.state = _state_after(event) or own.state
    if event["type"] == "request":
        own.costs.append(event["cost_usd"])
    if event.get("child"):
        work.setdefault(event["child"], _Work())


def _agents(session: Session, work: Mapping[str, _Work]) -> list[dict[str, Any]]:
    # A resumed subagent has several runs. The first made it, and the last tells how it stands.
    first = {run.agent: run for run in reversed(session.delegations)}
    last = {run.agent: run for run in session.delegations}
    rows = []
    for agent, own in work.items():
        run = None if agent == MAIN else first.get(agent)
        rows.append(
            {
                "id": agent,
                "parent": run.parent if run else None if agent == MAIN else MAIN,
                "delegated_by": run and run.id,
                "label": excerpt((run and (run.description or run.type)) or agent),
                "type": excerpt(run.type) if run else MAIN if agent == MAIN else "",
                "state": last[agent].state if run else own.state,
                "cost_usd": total_of(own.costs),
            }
        )
    return rows


def total_of(costs: Sequence[float | None]) -> float | None:
    """Leaves out unpriced requests, and is None if there are no others."""
    priced = [cost for cost in costs if cost is not None]
    return sum(priced) if priced or not costs else None


def _state_after(event: Event) -> str | None:
    if event["type"] == "failure":
        return "stopped" if event["by_user"] else "failed"
    if event["type"] == "call":
        return "stopped" if event["state"] == "stopped" else "running"
    if event["type"] == "request" and not event["side"]:
        return "completed" if event["text"] else "running"
    return "running" if event["type"] == "prompt" and event["typed"] else None


def _add_files(files: dict[str, dict[str, Any]], event: Event) -> None:
    for path in event.get("paths", ()):
        file = files.setdefault(path, {"path": path, "events": [], "reads": 0, "edits": 0})
        file["events"].append(event["seq"])
        file["reads" if event["kind"] == "read" else "edits"] += 1
