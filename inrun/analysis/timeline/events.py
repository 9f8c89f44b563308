"""The documented JSON form of a session's events."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct, structs

from inrun.analysis.failures import Setback, counts_of, failures_of
from inrun.analysis.outcomes import outcome_of, outcome_of_tests
from inrun.analysis.rebuilds import Rebuild, cause_words, rebuilds_of
from inrun.analysis.spending_json import trim_json
from inrun.analysis.timeline.excerpts import both_ends, excerpt
from inrun.analysis.timeline.order import Placed
from inrun.analysis.trims import trims_of
from inrun.billing import PriceOf
from inrun.trace import Delegation, Failure, Prompt, Removal, Request, Session, ToolCall

Event = dict[str, Any]

PROMPT_CHARS = 2000
TARGET_CHARS = 1000
_MOST_NOTES = 40


class FoldMark(Struct, frozen=True):
    """`notes` are what the model saw in place of the lines."""

    chars_saved: int
    notes: list[str]


def events_of_placed(
    session: Session, placed: Sequence[Placed], price_of: PriceOf, folds: Mapping[str, FoldMark]
) -> list[Event]:
    rebuilds, trims = {}, {}
    for agent in session.agents:
        own = rebuilds_of(agent, price_of)
        rebuilds.update({rebuild.request: rebuild for rebuild in own})
        trims.update({id(trim.removal): trim_json(trim) for trim in trims_of(agent, price_of, own)})
    runs = {(run.parent, run.id): run for run in session.delegations}
    events = []
    for seq, each in enumerate(placed, 1):
        match moment := each.moment:
            case ToolCall():
                run = runs.get((each.agent, moment.id))
                fields = _call(run.as_call(moment) if run else moment, run, folds.get(moment.id))
            case Request():
                fields = _request(moment, price_of, rebuilds.get(moment.id))
            case Prompt():
                fields = {"type": "prompt", "text": excerpt(moment.text, PROMPT_CHARS), "typed": moment.typed}
            case Removal():
                fields = {"type": "removal", "cause": moment.cause, "trim": trims.get(id(moment))}
            case Failure():
                fields = {"type": "failure", "text": excerpt(moment.text), "by_user": moment.by_user}
                fields |= {"failure": None, "retry_of": None}
        events.append({"seq": seq, "id": each.id, "at": each.at, "agent": each.agent, **fields})
    _add_failures(
        failures_of(session), {id(each.moment): event for each, event in zip(placed, events, strict=True)}
    )
    return events


def _add_failures(setbacks: Sequence[Setback], events: Mapping[int, Event]) -> None:
    """`events` are by the identity of their moments."""
    for setback in setbacks:
        if (event := events.get(id(setback.moment))) is None:
            continue
        passed = events.get(id(setback.passed), {})
        event["failure"] = {
            "outcome": setback.outcome,
            "check": excerpt(" && ".join(run.command for run in setback.checks), TARGET_CHARS) or None,
            "cause": excerpt(setback.cause).splitlines(),
            "fixed_by": [events[id(fix)]["id"] for fix in setback.fixes if id(fix) in events],
            "passed_by": passed.get("id"),
            "passed_seq": passed.get("seq"),
            "retries": len(setback.retries),
            "outage_seconds": setback.outage_seconds,
        }
        for retry in setback.retries:
            events.get(id(retry), {})["retry_of"] = event["id"]


def failure_counts(events: Sequence[Event], until: int) -> dict[str, int]:
    """As they stood at the event numbered `until`."""
    failures = (event["failure"] for event in events if event.get("failure"))
    outcomes = (each["outcome"] if (each["passed_seq"] or 0) <= until else "open" for each in failures)
    return structs.asdict(counts_of(outcomes))


def _request(request: Request, price_of: PriceOf, rebuild: Rebuild | None) -> Event:
    price = price_of(request)
    return {
        "type": "request",
        "model": excerpt(request.model),
        "usage": structs.asdict(request.usage),
        "context": request.usage.prompt,
        "cost_usd": 0 if request.inherited else price.cost(request.usage) if price else None,
        "text": excerpt(request.text),
        "side": request.side,
        "inherited": request.inherited,
        "rebuild": rebuild
        and {
            "tokens": rebuild.tokens,
            "cause": rebuild.cause,
            "why": cause_words(rebuild),
            "idle_seconds": rebuild.idle_seconds,
            "cost_usd": None if rebuild.cost.is_unpriced else rebuild.cost.usd,
        },
    }


def _call(call: ToolCall, run: Delegation | None, fold: FoldMark | None) -> Event:
    of_tests = outcome_of_tests(call)
    outcome = outcome_of(call) if call.kind == "command" else None
    if of_tests and outcome != "failed":
        outcome = of_tests
    paths = [call.target] if call.kind in ("read", "write", "edit") and call.target else []
    return {
        "type": "call",
        "tool": excerpt(call.tool),
        "kind": call.kind,
        "target": excerpt(call.target, TARGET_CHARS),
        "state": call.state,
        "exit_code": call.exit_code,
        "ended": call.ended,
        "chars": len(call.result),
        "paths": [excerpt(path, TARGET_CHARS) for path in dict.fromkeys(call.changed_paths or paths)],
        "result": (both_ends if outcome == "failed" else excerpt)(call.result.rstrip()),
        "child": run and run.agent,
        "run_state": run and run.state,
        "is_test": of_tests is not None,
        "outcome": outcome,
        "failure": None,
        "fold": fold
        and {
            "chars_saved": fold.chars_saved,
            "notes": [excerpt(note, PROMPT_CHARS) for note in fold.notes[:_MOST_NOTES]],
        },
    }
