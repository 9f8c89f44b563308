"""What a host's limit on each tool result would have kept out of the context."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from inrun.analysis.tuning.chains import Chain, Change, Changes
from inrun.trace import Request, Session, ToolCall


class Output(NamedTuple):
    """One result as the host cuts it, to `allowance` times its limit."""

    tokens: float
    allowance: float = 1


# Takes the calls of one request.
OutputsOf = Callable[[Sequence[ToolCall]], list[Output]]
# By the id of the request that made the calls.
Outputs = Mapping[str, Sequence[Output]]


def outputs_in(outputs_of: OutputsOf, session: Session) -> Outputs:
    calls: dict[str, list[ToolCall]] = {}
    for agent in session.agents:
        latest: list[ToolCall] = []
        for moment in agent.moments:
            if isinstance(moment, Request):
                latest = calls[moment.id] = []
            elif isinstance(moment, ToolCall):
                latest.append(moment)
    return {request: outputs_of(own) for request, own in calls.items() if own}


def cut_outputs(chain: Chain, outputs: Outputs, limit: int, refetched_share: float) -> Changes:
    """A `refetched_share` of the cut results comes back whole, each for one more request."""
    changes = {}
    # Where in the recorded prompt each request's results lose their middle, and how many tokens.
    cuts: list[tuple[float, float]] = []
    for before, step in pairwise(chain.steps):
        excess = []
        if step.compaction:
            cuts = []
        elif (growth := step.prompt - before.prompt) > 0:
            excess = _excess(outputs.get(before.request.id, ()), growth, limit)
        # A rewind takes results away.
        cuts = [(start, tokens) for start, tokens in cuts if start + tokens <= step.prompt]
        if gone := sum(excess) * (1 - refetched_share):
            cuts.append(((before.prompt + step.prompt - gone) / 2, gone))
        if cuts:
            read = step.request.usage.cache_read
            fewer = sum(tokens for _, tokens in cuts)
            fewer_read = sum(min(tokens, max(0, read - start)) for start, tokens in cuts)
            trips = refetched_share * len(excess) * (step.prompt - fewer) * step.rates.read
            changes[step.request.id] = Change(fewer, fewer_read, added=trips)
    return changes


def _excess(outputs: Sequence[Output], growth: float, limit: int) -> list[float]:
    """A history may hold more of a result than was sent, which the prompt's `growth` gives away."""
    sent_share = growth / max(growth, sum(each.tokens for each in outputs))
    return [over for each in outputs if (over := each.tokens * sent_share - each.allowance * limit) > 0]
