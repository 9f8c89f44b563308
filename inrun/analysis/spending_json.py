"""The documented JSON form of a session's spending."""

from typing import Any

from msgspec import structs

from inrun.analysis.rebuilds import Rebuild
from inrun.analysis.spending import ESTIMATED_PARTS, Part, ResultGroup, Spending, SubagentCost
from inrun.analysis.trims import TrimOutcome
from inrun.billing import Cost
from inrun.redact import redact
from inrun.trace import Session, iso


def spending_json(session: Session, spending: Spending) -> dict[str, Any]:
    """Amounts are not rounded, so that they add up."""
    return {
        "session": session.id,
        "host": session.host,
        "project": redact(session.project),
        "requests": spending.requests,
        "inherited_requests": spending.inherited_requests,
        "usage": structs.asdict(spending.usage),
        "total": cost_json(spending.total),
        "lower_bound": spending.lower_bound,
        "host_cost_usd": session.host_cost_usd,
        "unpriced_models": spending.unpriced_models,
        "price_sources": spending.price_sources,
        "output_undercounted": spending.output_undercounted,
        "unrecorded_subagents": spending.unrecorded_subagents,
        "parts": parts_json(spending.parts),
        "prefix_tokens": spending.prefix_tokens,
        "tools": [_row(tool) for tool in spending.tools],
        "files": [_row(file) for file in spending.files],
        "commands": [_row(command) for command in spending.commands],
        "subagents": [_row(subagent) for subagent in spending.subagents],
        "rebuilds": [{**_row(rebuild), "at": iso(rebuild.at)} for rebuild in spending.rebuilds],
        "trims": [{"agent": t.agent, "at": iso(t.removal.at), **trim_json(t)} for t in spending.trims],
    }


def parts_json(parts: dict[Part, Cost]) -> dict[str, Any]:
    return {name: {**cost_json(cost), "estimated": name in ESTIMATED_PARTS} for name, cost in parts.items()}


def trim_json(trim: TrimOutcome) -> dict[str, Any]:
    return {
        "results": len(trim.removal.calls),
        "inputs": len(trim.removal.inputs),
        "tokens": trim.tokens,
        "cost": cost_json(trim.cost),
        "gain": cost_json(trim.gain),
    }


def cost_json(cost: Cost) -> dict[str, float | None]:
    return {
        "cost_usd": None if cost.is_unpriced else cost.usd,
        "billed_tokens": cost.billed_tokens,
        "unpriced_tokens": cost.unpriced_tokens,
    }


def _row(row: ResultGroup | SubagentCost | Rebuild) -> dict[str, Any]:
    fields = structs.asdict(row)
    del fields["cost"]
    return fields | cost_json(row.cost)
