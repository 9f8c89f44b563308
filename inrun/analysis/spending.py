"""Where a session's money went, in parts that sum to the whole."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct

from inrun.analysis.carrying import CarriedResult, Carrying, carrying_of
from inrun.analysis.rebuilds import Rebuild, rebuilds_of
from inrun.analysis.trims import TrimOutcome, trims_of
from inrun.billing import Cost, PriceOf, fee_cost, output_cost, request_cost
from inrun.billing.gaps import has_lower_bound
from inrun.prices import Price
from inrun.redact import redact
from inrun.trace import CHARS_PER_TOKEN, MAIN, Agent, Request, Session, ToolCall, Usage

Part = Literal[
    "prefix",
    "results",
    "conversation",
    "unrecorded",
    "rebuilds",
    "output",
    "web_searches",
    "subagents",
    "side_requests",
    "host_only",
]
ESTIMATED_PARTS: frozenset[Part] = frozenset({"prefix", "results", "conversation", "unrecorded", "host_only"})


class ResultGroup(Struct, frozen=True):
    name: str
    calls: int
    tokens: int
    cost: Cost


class SubagentCost(Struct, frozen=True):
    id: str
    type: str
    description: str
    requests: int
    partial: bool
    cost: Cost


class Spending(Struct, frozen=True):
    """A subagent's whole bill is in `subagents`, so the other parts and the results are the main agent's.

    `rebuilds` and `trims` list every agent's. Names are redacted, and other lists have the dearest first.
    With `output_undercounted` or `unrecorded_subagents`, the real bill was higher than `total`.
    """

    total: Cost
    parts: dict[Part, Cost]
    requests: int
    inherited_requests: int
    usage: Usage
    prefix_tokens: int
    tools: list[ResultGroup]
    files: list[ResultGroup]
    commands: list[ResultGroup]
    subagents: list[SubagentCost]
    rebuilds: list[Rebuild]
    unpriced_models: list[str]
    price_sources: dict[str, str]
    output_undercounted: bool
    unrecorded_subagents: int
    lower_bound: bool
    trims: list[TrimOutcome]


def spending_of(session: Session, price_of: PriceOf) -> Spending:
    main = session.agent(MAIN) or Agent(id=MAIN)
    others = [agent for agent in session.agents if agent is not main]
    carrying = carrying_of(main, price_of)
    subagents = _subagents(session, others, price_of)
    requests = [request for agent in session.agents for request in _billed(agent)]
    recorded = _cost_of(requests, price_of)
    of_main = [(request.usage, price_of(request), request.side) for request in _billed(main)]
    parts = parts_of(carrying, of_main, _sum(subagent.cost for subagent in subagents))
    parts["host_only"] = host_only_cost(session, recorded)
    rebuilds = [*carrying.rebuilds, *(r for agent in others for r in rebuilds_of(agent, price_of))]
    trims = [trim for agent in session.agents for trim in trims_of(agent, price_of, rebuilds)]
    known = {agent.id for agent in others if agent.each(Request)}
    results = [result for result in carrying.results if result.requests]
    return Spending(
        total=recorded + parts["host_only"],
        parts=parts,
        requests=len(requests),
        inherited_requests=sum(request.inherited for request in session.each(Request)),
        usage=sum((request.usage for request in requests), Usage()),
        prefix_tokens=round(carrying.prefix_tokens),
        tools=_grouped(results, lambda call: call.tool),
        files=_grouped(results, lambda call: call.target if call.kind in ("read", "write", "edit") else ""),
        commands=_grouped(results, lambda call: call.target if call.kind == "command" else ""),
        subagents=subagents,
        rebuilds=sorted(rebuilds, key=lambda rebuild: rebuild.at),
        unpriced_models=sorted({request.model for request in requests if not price_of(request)}),
        price_sources={r.model: price.source for r in requests if (price := price_of(r))},
        output_undercounted=_output_undercounted(requests),
        unrecorded_subagents=sum(run.agent not in known for run in session.delegations),
        lower_bound=has_lower_bound(session, price_of),
        trims=sorted(trims, key=lambda trim: trim.removal.at),
    )


def parts_of(
    carrying: Carrying, of_main: Sequence[tuple[Usage, Price | None, bool]], subagents: Cost
) -> dict[Part, Cost]:
    """`of_main` has each billed request's usage, its price, and whether it was a side request."""
    return {
        "prefix": carrying.prefix,
        "results": _sum(result.cost for result in carrying.results),
        "conversation": carrying.conversation,
        "unrecorded": carrying.unrecorded,
        "rebuilds": _sum(rebuild.cost for rebuild in carrying.rebuilds),
        "output": _sum(output_cost(usage, price) for usage, price, side in of_main if not side),
        "web_searches": _sum(fee_cost(usage, price) for usage, price, side in of_main if not side),
        "subagents": subagents,
        "side_requests": _sum(request_cost(usage, price) for usage, price, side in of_main if side),
        "host_only": Cost(),
    }


def host_only_cost(session: Session, recorded: Cost) -> Cost:
    # Beside an unpriced model, the difference would be mostly that model's bill.
    return Cost(usd=0 if recorded.unpriced_tokens else max(0, (session.host_cost_usd or 0) - recorded.usd))


def _billed(agent: Agent) -> list[Request]:
    return [request for request in agent.each(Request) if not request.inherited and request.usage != Usage()]


def _output_undercounted(requests: list[Request]) -> bool:
    """Some transcripts hold only the count from the start of each answer's stream."""
    short = sum(len(request.text) / CHARS_PER_TOKEN > 4 * request.usage.output for request in requests)
    return short > len(requests) / 10


def _sum(costs: Iterable[Cost]) -> Cost:
    return sum(costs, Cost())


def _cost_of(requests: Iterable[Request], price_of: PriceOf) -> Cost:
    return _sum(request_cost(request.usage, price_of(request)) for request in requests)


def _dearest_first(row: ResultGroup | SubagentCost) -> tuple[float, float]:
    return -row.cost.usd, -row.cost.billed_tokens


def _grouped(results: list[CarriedResult], name_of: Callable[[ToolCall], str]) -> list[ResultGroup]:
    groups = defaultdict(list)
    for result in results:
        if name := name_of(result.call):
            groups[name].append(result)
    rows = (
        ResultGroup(
            redact(name), len(group), round(sum(r.tokens for r in group)), _sum(r.cost for r in group)
        )
        for name, group in groups.items()
    )
    return sorted(rows, key=_dearest_first)


def _subagents(session: Session, agents: list[Agent], price_of: PriceOf) -> list[SubagentCost]:
    first_runs = {delegation.agent: delegation for delegation in reversed(session.delegations)}
    rows = []
    for agent in agents:
        if requests := _billed(agent):
            run = first_runs.get(agent.id)
            kind, description = (redact(run.type), redact(run.description)) if run else ("", "")
            cost = _cost_of(requests, price_of)
            rows.append(SubagentCost(agent.id, kind, description, len(requests), agent.partial, cost))
    return sorted(rows, key=_dearest_first)
