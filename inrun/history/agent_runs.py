"""The runs of subagents across sessions, and the JSON of `inrun agents`."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, get_args

from msgspec import structs

from inrun.analysis.checks.findings import HINTS, SEVERITIES, Levels, Severity, weighed
from inrun.analysis.checks.runs import RunReview, actions_of, is_lost
from inrun.billing.gaps import is_lower_bound
from inrun.errors import InrunError
from inrun.history.entries import Entry, Totals
from inrun.history.filters import Filters
from inrun.history.loading import load
from inrun.history.reviews import reviews_of
from inrun.redact import redact
from inrun.settings import Folders
from inrun.trace import iso
from inrun.trace.digest import Billed
from inrun.trace.session import RunState

# When each process that could be running this session began; None if they cannot be seen from here.
HostsStarted = Callable[[Entry], Sequence[float] | None]

_MOST_NAMED = 3


@dataclass(frozen=True)
class SubagentRun:
    entry: Entry
    review: RunReview

    @property
    def requests(self) -> list[Billed]:
        """Its own: a nested run has a row of its own."""
        return [r for r in self.entry.requests if r.agent == self.review.agent and self.review.holds(r.at)]


def runs_of(
    folders: Folders, entries: Sequence[Entry], filters: Filters, hosts: HostsStarted
) -> list[SubagentRun]:
    """Oldest first. `entries` are unfiltered, so that a run which starts in the period counts whole."""
    entries = [
        entry
        for entry in entries
        if entry.has_delegations
        and filters.holds_project(entry.project, entry.repository)
        and entry.ended >= (filters.since or 0)
        and (filters.until is None or entry.started < filters.until)
    ]
    runs = [
        SubagentRun(entry, review)
        for entry, reviews in reviews_of(folders, entries)
        for review in reviews
        if filters.holds_time(review.at)
    ]
    for run in runs:
        if run.review.state == "running" and is_lost(run.review, time.time(), hosts(run.entry)):
            run.review.state = "lost"
    return sorted(runs, key=lambda run: (run.review.at, run.entry.id))


def name_of(run: SubagentRun) -> str:
    """Unique even where a provider repeats its call ids."""
    return f"{run.entry.id}:{run.review.id}"


def find_run(runs: Sequence[SubagentRun], spec: str) -> SubagentRun:
    """By a call's id or its start or end, after `SESSION:` if need be; or by an agent's id."""
    session, _, call = spec.partition(":")
    candidates = [(run, spec) for run in runs] + [
        (r, call) for r in runs if call and r.entry.id.startswith(session)
    ]
    matches = [run for run, name in candidates if name in (run.review.id, run.review.agent)] or [
        run for run, name in candidates if run.review.id.startswith(name) or run.review.id.endswith(name)
    ]
    if not matches:
        raise InrunError(
            f"No run has the id {spec!r}. `inrun agents list` lists them; give both the same PATH."
        )
    if len(matches) > 1:
        named = ", ".join(map(name_of, matches[-_MOST_NAMED:]))
        raise InrunError(f"{len(matches)} runs match {spec!r}. Name one in full, such as {named}.")
    return matches[0]


def run_json(run: SubagentRun, levels: Levels) -> dict[str, Any]:
    review = run.review
    return {
        "id": review.id,
        "session": run.entry.id,
        "host": run.entry.host,
        "project": run.entry.project,
        "repository": run.entry.repository,
        "parent": review.parent,
        "agent": review.agent,
        "description": review.description,
        "type": review.type,
        "state": review.state,
        "background": review.background,
        "started": iso(review.at),
        "seconds": None if review.seconds is None else round(review.seconds, 1),
        "result_chars": review.result_chars,
        **_spent([run]),
        "checkable": review.checkable,
        "findings": list(map(structs.asdict, weighed(review.findings, levels))),
    }


def detail_json(run: SubagentRun, levels: Levels) -> dict[str, Any]:
    session = load(run.entry)
    delegation = next(each for each in session.delegations if each.id == run.review.id)
    return {
        **run_json(run, levels),
        "prompt": redact(delegation.prompt),
        "result": redact(delegation.result),
        "actions": actions_of(session, run.review),
        "note": HINTS,
    }


def check_json(runs: Sequence[SubagentRun], levels: Levels, least: Severity) -> dict[str, Any]:
    findings = [
        {
            **structs.asdict(finding),
            "session": run.entry.id,
            "description": run.review.description,
            "at": iso(run.review.at),
        }
        for run in runs
        for finding in weighed(run.review.findings, levels, least)
    ]
    findings.sort(key=lambda finding: SEVERITIES.index(finding["severity"]))
    return {**_counts(runs), "not_checkable": _not_checkable(runs), "findings": findings, "note": HINTS}


def stats_json(runs: Sequence[SubagentRun], levels: Levels) -> dict[str, Any]:
    by_type = defaultdict(list)
    for run in runs:
        by_type[run.review.type].append(run)
    types = [{"type": name, "runs": len(group), **_figures(group, levels)} for name, group in by_type.items()]
    checks = Counter(finding.check for run in runs for finding in weighed(run.review.findings, levels))
    return {
        **_counts(runs),
        **_figures(runs, levels),
        "types": sorted(types, key=lambda row: -row["runs"]),
        "checks": dict(checks.most_common()),
        "note": HINTS,
    }


def _counts(runs: Sequence[SubagentRun]) -> dict[str, Any]:
    states = Counter(run.review.state for run in runs)
    return {
        "runs": len(runs),
        "states": {state: states[state] for state in get_args(RunState)},
    }


def _not_checkable(runs: Sequence[SubagentRun]) -> int:
    return sum(not run.review.checkable for run in runs)


def _figures(runs: Sequence[SubagentRun], levels: Levels) -> dict[str, Any]:
    seconds = [run.review.seconds for run in runs if run.review.seconds is not None]
    return {
        "flagged": sum(bool(weighed(run.review.findings, levels, "medium")) for run in runs),
        "not_checkable": _not_checkable(runs),
        "median_seconds": round(median(seconds), 1) if seconds else None,
        **_spent(runs),
    }


def _spent(runs: Sequence[SubagentRun]) -> dict[str, Any]:
    """Unknown without a transcript: the host's own total for a run is only its last request."""
    each = [run.requests for run in runs]
    totals = Totals.of([request for requests in each for request in requests])
    unkept = sum(
        not own or run.review.agent in run.entry.only_noted for run, own in zip(runs, each, strict=True)
    )
    lower_bound = is_lower_bound(totals.unpriced_models, unkept)
    if not totals.requests:
        return {"tokens": None, "cost_usd": None, "lower_bound": lower_bound}
    return {
        "lower_bound": lower_bound,
        "tokens": totals.usage.prompt + totals.usage.output + totals.usage.reasoning,
        "cost_usd": None if totals.cost_usd is None else round(totals.cost_usd, 6),
    }
