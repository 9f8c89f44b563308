"""Runs the metrics over each agent, in the order in which they claim, and weighs them."""

from collections.abc import Container, Sequence

from inrun.analysis.score.amplification import claim_amplification
from inrun.analysis.score.bill import AgentBill, Tally
from inrun.analysis.score.context_costs import (
    claim_injections,
    claim_prefix,
    claim_pressure,
    claim_rebuilds,
    rejected_calls,
)
from inrun.analysis.score.model import (
    SCALES,
    Metric,
    MetricName,
    Score,
    share_of,
)
from inrun.analysis.score.pauses import cold_pauses
from inrun.analysis.score.rereads import claim_rereads, repeated_lines
from inrun.analysis.score.retries import blind_retries, times_of_edits
from inrun.analysis.score.rework import claim_rework
from inrun.billing import Cost, PriceOf, request_cost
from inrun.billing.gaps import has_lower_bound
from inrun.redact import redact
from inrun.trace import MAIN, Removal, Request, Session, ToolCall

_WHY_LEFT_OUT: dict[MetricName, str] = {
    "context_pressure": "no request was billed",
    "cache_hit_ratio": "no prompt cache was in use",
    "redundant_rereads": "no file was read",
    "read_amplification": "no file was read and then changed by edits alone",
    "large_injections": "no tool result was sent",
    "retry_waste": "no command ran",
    "yield_density": "nothing was written",
    "tool_overhead": "no request was billed",
}


def score_of(session: Session, price_of: PriceOf, folded: Container[str] = ()) -> Score:
    """`folded` holds the ids of the calls whose results inrun sent folded."""
    tallies = {name: Tally() for name in SCALES}
    edit_times = times_of_edits(session)
    names = {MAIN: "the main agent"} | {
        run.agent: f"subagent {run.description or run.type}" for run in session.delegations if run.agent
    }
    # Progress notes leave out too much to tell what was in a context.
    bills = [AgentBill(agent, price_of, folded) for agent in session.agents if not agent.partial]
    for bill in bills:
        claim_prefix(bill, bills[0], tallies["tool_overhead"])
        _claim(bill, names.get(bill.agent.id, f"subagent {bill.agent.id}"), edit_times, tallies)
    billed = (request for request in session.each(Request) if not request.inherited)
    total = sum((request_cost(request.usage, price_of(request)) for request in billed), Cost())
    metrics = {
        name: Metric(
            name,
            SCALES[name],
            value,
            tally.win_back,
            tally.offenders(total),
            tally.offenders(total, only_avoidable=True),
        )
        for name, tally in tallies.items()
        if total.billed_tokens and (value := _value(name, tally, total)) is not None
    }
    return Score(
        session=session.id,
        host=session.host,
        project=redact(session.project),
        value=_overall(list(metrics.values()), total) if metrics else None,
        total=total,
        metrics=metrics,
        left_out={name: why for name, why in _WHY_LEFT_OUT.items() if name not in metrics},
        lower_bound=has_lower_bound(session, price_of),
        prefix_tokens=round(bills[0].carrying.prefix_tokens) if bills else 0,
        pauses=list(cold_pauses(bills[0], price_of)) if bills else [],
        was_folded=any(bill.was_folded(call) for bill in bills for call in bill.agent.each(ToolCall)),
        was_trimmed=any(removal.cause == "trim" for removal in session.each(Removal)),
    )


def _overall(metrics: Sequence[Metric], total: Cost) -> int:
    """Rounded down, so that 100 means that nothing warns. Good metrics cannot hide a dear one."""
    mean = sum(each.scale.weight * each.points for each in metrics) / sum(
        each.scale.weight for each in metrics
    )
    lost = sum(share_of(each.win_back, total) for each in metrics if each.warns)
    return int(min(mean, 100 * (1 - lost)))


def _claim(bill: AgentBill, name: str, edit_times: Sequence[float], tallies: dict[MetricName, Tally]) -> None:
    agent, retry, overhead = bill.agent, tallies["retry_waste"], tallies["tool_overhead"]
    retries = [(call, bill.claim_result(call, 1)) for call in blind_retries(agent, edit_times)]
    rejected = [(call, bill.claim_result(call, 1)) for call in rejected_calls(agent)]
    repeats = repeated_lines(agent)
    claim_rereads(bill, repeats, tallies["redundant_rereads"])
    claim_amplification(bill, repeats, tallies["read_amplification"])
    claim_injections(bill, tallies["large_injections"])
    claim_rebuilds(bill, tallies["cache_hit_ratio"])
    claim_rework(bill, tallies["yield_density"])
    # Whole requests come last, and take what the others left.
    for call, (tokens, cost) in retries:
        retry.blame_call(call, tokens, cost + bill.claim_request(call))
        retry.part += bill.is_own(call)
    retry.whole += sum(call.kind == "command" and bill.is_own(call) for call in agent.each(ToolCall))
    for call, (tokens, cost) in rejected:
        # The agent's own slip, which its next try mends.
        slip = f"{call.tool} {call.target}".strip()
        overhead.blame("tool", slip, tokens, cost + bill.claim_request(call), avoidable=False)
    claim_pressure(bill, name, tallies["context_pressure"])


def _value(name: MetricName, tally: Tally, total: Cost) -> float | None:
    match name:
        case "context_pressure":
            return tally.part or None
        case "tool_overhead":
            return share_of(tally.win_back, total)
        case "yield_density":
            return None if tally.share is None else 1 - tally.share
    return tally.share
