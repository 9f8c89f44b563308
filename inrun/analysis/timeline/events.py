"""The documented JSON form of a session's events."""

from collections import defaultdict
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
# By the delegating agent and call.
Runs = Mapping[tuple[str, str], Delegation]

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
    runs, facts = runs_by_call(session), facts_of(session, placed, price_of, folds)
    return [
        event_of(seq, each, run_of(each, runs), price_of) | facts.get(seq, {})
        for seq, each in enumerate(placed, 1)
    ]


def runs_by_call(session: Session) -> Runs:
    return {(run.parent, run.id): run for run in session.delegations}


def run_of(each: Placed, runs: Runs) -> Delegation | None:
    return runs.get((each.agent, each.moment.id)) if runs and isinstance(each.moment, ToolCall) else None


def event_of(seq: int, each: Placed, run: Delegation | None, price_of: PriceOf) -> Event:
    """What the moment tells alone. The fields that `facts_of` gives are null."""
    match moment := each.moment:
        case ToolCall():
            fields = _call(run.as_call(moment) if run else moment, run)
        case Request():
            fields = _request(moment, price_of)
        case Prompt():
            fields = {"type": "prompt", "text": excerpt(moment.text, PROMPT_CHARS), "typed": moment.typed}
        case Removal():
            fields = {"type": "removal", "cause": moment.cause, "trim": None}
        case Failure():
            fields = {"type": "failure", "text": excerpt(moment.text), "by_user": moment.by_user}
            fields |= {"failure": None, "retry_of": None}
    return {"seq": seq, "id": each.id, "at": each.at, "agent": each.agent, **fields}


def facts_of(
    session: Session, placed: Sequence[Placed], price_of: PriceOf, folds: Mapping[str, FoldMark]
) -> dict[int, Event]:
    """By number, the fields that take the whole session, or inrun's store, to tell."""
    rebuilds, trims = {}, {}
    for agent in session.agents:
        own = rebuilds_of(agent, price_of)
        rebuilds.update({rebuild.request: rebuild for rebuild in own})
        trims.update({id(trim.removal): trim_json(trim) for trim in trims_of(agent, price_of, own)})
    facts: defaultdict[int, Event] = defaultdict(dict)
    for seq, each in enumerate(placed, 1):
        moment = each.moment
        if isinstance(moment, ToolCall) and moment.id in folds:
            facts[seq]["fold"] = _fold(folds[moment.id])
        elif isinstance(moment, Request) and moment.id in rebuilds:
            facts[seq]["rebuild"] = _rebuild(rebuilds[moment.id])
        elif id(moment) in trims:
            facts[seq]["trim"] = trims[id(moment)]
    _add_failures(failures_of(session), placed, facts)
    return dict(facts)


def _add_failures(setbacks: Sequence[Setback], placed: Sequence[Placed], facts: dict[int, Event]) -> None:
    numbers = {id(each.moment): seq for seq, each in enumerate(placed, 1)} if setbacks else {}
    for setback in setbacks:
        if (seq := numbers.get(id(setback.moment))) is None:
            continue
        passed = numbers.get(id(setback.passed))
        facts[seq]["failure"] = {
            "outcome": setback.outcome,
            "check": excerpt(" && ".join(run.command for run in setback.checks), TARGET_CHARS) or None,
            "cause": excerpt(setback.cause).splitlines(),
            "fixed_by": [placed[numbers[id(fix)] - 1].id for fix in setback.fixes if id(fix) in numbers],
            "passed_by": passed and placed[passed - 1].id,
            "passed_seq": passed,
            "retries": len(setback.retries),
            "outage_seconds": setback.outage_seconds,
        }
        for retry in setback.retries:
            if id(retry) in numbers:
                facts[numbers[id(retry)]]["retry_of"] = placed[seq - 1].id


def failure_counts(events: Sequence[Event], until: int) -> dict[str, int]:
    """As they stood at the event numbered `until`."""
    failures = (event["failure"] for event in events if event.get("failure"))
    outcomes = (each["outcome"] if (each["passed_seq"] or 0) <= until else "open" for each in failures)
    return structs.asdict(counts_of(outcomes))


def request_cost(request: Request, price_of: PriceOf) -> float | None:
    price = price_of(request)
    return 0 if request.inherited else price.cost(request.usage) if price else None


def _request(request: Request, price_of: PriceOf) -> Event:
    return {
        "type": "request",
        "model": excerpt(request.model),
        "usage": structs.asdict(request.usage),
        "context": request.usage.prompt,
        "cost_usd": request_cost(request, price_of),
        "text": excerpt(request.text),
        "side": request.side,
        "inherited": request.inherited,
        "rebuild": None,
    }


def _rebuild(rebuild: Rebuild) -> Event:
    return {
        "tokens": rebuild.tokens,
        "cause": rebuild.cause,
        "why": cause_words(rebuild),
        "idle_seconds": rebuild.idle_seconds,
        "cost_usd": None if rebuild.cost.is_unpriced else rebuild.cost.usd,
    }


def _call(call: ToolCall, run: Delegation | None) -> Event:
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
        "chars": call.result_chars,
        "paths": [excerpt(path, TARGET_CHARS) for path in dict.fromkeys(call.changed_paths or paths)],
        "result": (both_ends if outcome == "failed" else excerpt)(call.result.rstrip()),
        "child": run and run.agent,
        "run_state": run and run.state,
        "is_test": of_tests is not None,
        "outcome": outcome,
        "failure": None,
        "fold": None,
    }


def _fold(fold: FoldMark) -> Event:
    return {
        "chars_saved": fold.chars_saved,
        "notes": [excerpt(note, PROMPT_CHARS) for note in fold.notes[:_MOST_NOTES]],
    }
