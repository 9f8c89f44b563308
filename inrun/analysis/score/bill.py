"""One agent's bill, from which each metric claims its waste, so that no token is claimed twice.

The bill has four pots: what each result cost to carry, the prefix, cache rebuilds, and output.
A needless request or an oversized context holds a bit of everything, so these take only what is left:
make all claims on results and the prefix first.
"""

from collections import Counter
from collections.abc import Container
from functools import cached_property
from itertools import accumulate

from inrun.analysis.carrying import carrying_of
from inrun.analysis.rebuilds import carries_context
from inrun.analysis.score.model import Offender, OffenderKind, amount
from inrun.billing import Cost, PriceOf, Rates, output_cost
from inrun.fold.notes import label_of_note
from inrun.redact import redact
from inrun.trace import Agent, Request, ToolCall

Claim = tuple[float, Cost]
_Rows = dict[tuple[OffenderKind, str], tuple[int, float, Cost]]
_NOTHING: Claim = 0, Cost()


class AgentBill:
    def __init__(self, agent: Agent, price_of: PriceOf, folded: Container[str]) -> None:
        self.agent, self._price_of, self._folded = agent, price_of, folded
        self.carrying = carrying_of(agent, price_of)
        self.requests: list[Request] = []
        # By call, the index of the request that made it.
        self._made_by: dict[str, int] = {}
        for moment in agent.moments:
            if isinstance(moment, Request) and carries_context(moment):
                self.requests.append(moment)
            elif isinstance(moment, ToolCall) and self.requests:
                self._made_by[moment.id] = len(self.requests) - 1
        self.is_cached = any(r.usage.cache_read or r.usage.cache_write for r in self.requests)
        self._first_billed = sum(request.inherited for request in self.requests)
        self._results = {result.call.id: result for result in self.carrying.results if result.requests}
        self._calls_made = Counter(self._made_by.values())
        self._claimed_share: dict[str, float] = {}
        self._claimed_output: dict[int, float] = {}
        self._claimed_prefix = 0.0
        self._needless_calls: Counter[int] = Counter()

    def is_own(self, call: ToolCall) -> bool:
        """Whether this session paid for making the call."""
        return self._made_by.get(call.id, -1) >= self._first_billed

    def made_a_call(self, index: int) -> bool:
        return self._calls_made[index] > 0

    def was_folded(self, call: ToolCall) -> bool:
        return call.id in self._folded or label_of_note(call.result[:200]) is not None

    def tokens_of(self, call: ToolCall) -> float:
        """Zero for a result that no request of this session carried."""
        return self._results[call.id].tokens if call.id in self._results else 0

    def rates(self, index: int) -> Rates:
        return Rates.of(self.requests[index].usage, None, self._price_of(self.requests[index]))

    def claim_result(self, call: ToolCall, share: float) -> Claim:
        """Raises the claimed part of a result to `share`. What inrun folded is no waste."""
        more = share - self._claimed_share.get(call.id, 0)
        result = self._results.get(call.id)
        if result is None or more <= 0 or self.was_folded(call):
            return _NOTHING
        self._claimed_share[call.id] = share
        return result.tokens * more, result.cost * more

    def claim_prefix(self, tokens: float) -> Cost:
        self._claimed_prefix = tokens
        return self.carrying.prefix * (tokens / self.carrying.prefix_tokens)

    def claim_output(self, call: ToolCall, tokens: float) -> Claim:
        """Of the request that made the call, and never more than it was billed."""
        if not self.is_own(call):
            return _NOTHING
        index = self._made_by[call.id]
        claimed, rates = self._claimed_output.get(index, 0), self.rates(index)
        billed = min(tokens, self.requests[index].usage.output - claimed)
        self._claimed_output[index] = claimed + billed
        return tokens, Cost.of(billed * rates.output, rates)

    def claim_request(self, call: ToolCall) -> Cost:
        """The request that made a needless call, once all its calls have proved needless."""
        if not self.is_own(call):
            return Cost()
        index = self._made_by[call.id]
        self._needless_calls[index] += 1
        if not self.is_needless(index):
            return Cost()
        request = self.requests[index]
        # What is new in it would have been sent with the next request anyway.
        old = min(request.usage.prompt, self.requests[index - 1].usage.prompt) if index else 0
        resent = self.resending(index, old - self._claimed_prefix)
        return resent + output_cost(request.usage, self._price_of(request))

    def is_needless(self, index: int) -> bool:
        return self._needless_calls[index] == self._calls_made[index] > 0

    def resending(self, index: int, tokens: float) -> Cost:
        """What a request paid for old text, less all claimed results that may be among it, and rebuilds."""
        rates = self.rates(index)
        unclaimed = max(0, tokens - self._claimed_tokens[index])
        return Cost.of(unclaimed * (rates.read if self.is_cached else 1), rates)

    @cached_property
    def _claimed_tokens(self) -> list[float]:
        """By request, the tokens of claimed results in it."""
        changes = [0.0] * (len(self.requests) + 1)
        for call_id, share in self._claimed_share.items():
            result = self._results[call_id]
            first = max(self._made_by.get(call_id, -1) + 1, self._first_billed)
            changes[first] += result.tokens * share
            changes[min(first + result.requests, len(self.requests))] -= result.tokens * share
        return list(accumulate(changes))


class Tally:
    """The metric's value is made from `part` and `whole`, each in the metric's own unit."""

    def __init__(self) -> None:
        self.part = self.whole = 0.0
        self.win_back = Cost()
        self._rows: _Rows = {}
        self._avoidable: _Rows = {}

    @property
    def share(self) -> float | None:
        return self.part / self.whole if self.whole else None

    def blame(
        self, kind: OffenderKind, name: str, tokens: float, cost: Cost, count: int = 1, avoidable: bool = True
    ) -> None:
        if tokens > 0 or cost.billed_tokens > 0:
            for rows in (self._rows, self._avoidable) if avoidable else (self._rows,):
                counted, earlier_tokens, earlier_cost = rows.get((kind, name), (0, 0, Cost()))
                rows[kind, name] = counted + count, earlier_tokens + tokens, earlier_cost + cost
            self.win_back += cost

    def blame_call(self, call: ToolCall, tokens: float, cost: Cost) -> None:
        if call.kind == "command":
            self.blame("command", call.target, tokens, cost)
        elif call.kind == "read" and call.target:
            self.blame("file", call.target, tokens, cost)
        else:
            self.blame("tool", f"{call.tool} {call.target}".strip(), tokens, cost)

    def offenders(self, total: Cost, only_avoidable: bool = False) -> list[Offender]:
        rows = self._avoidable if only_avoidable else self._rows
        offenders = (
            Offender(kind, redact(name), count, round(tokens), cost)
            for (kind, name), (count, tokens, cost) in rows.items()
        )
        return sorted(offenders, key=lambda each: (-amount(each.win_back, total), -each.tokens, each.name))
