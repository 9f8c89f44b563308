"""Each source's part of the requests, tokens and cost that telemetry reported."""

from collections.abc import Sequence
from typing import Any

from inrun.trace import Usage
from inrun.trace.reported import SourceTotal


def sources_report(sources: Sequence[SourceTotal]) -> dict[str, Any]:
    totals = _figures(
        sum(each.requests for each in sources),
        sum((each.usage for each in sources), Usage()),
        sum(each.cost_usd for each in sources),
    )
    rows = []
    for each in sources:
        figures = _figures(each.requests, each.usage, each.cost_usd)
        shares = {
            f"{name}_pct": round(100 * figures[key] / totals[key], 2) if totals[key] else 0
            for name, key in (("requests", "requests"), ("tokens", "tokens"), ("cost", "cost_usd"))
        }
        rows.append({"query_source": each.source, **figures, **shares, "last_at": each.last_at})
    return {"sources": rows, "totals": totals}


def _figures(requests: int, usage: Usage, cost_usd: float) -> dict[str, float]:
    return {
        "requests": requests,
        "input": usage.input,
        "output": usage.output,
        "cache_read": usage.cache_read,
        "cache_write": usage.cache_write,
        "tokens": usage.prompt + usage.output,
        "cost_usd": round(cost_usd, 8),
    }
