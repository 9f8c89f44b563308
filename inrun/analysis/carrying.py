"""Shares an agent's input bill among the things in its context, from their arrival until they leave.

Usage tells exactly how much the prompt grew between two requests; characters only divide that growth
among what arrived. What a cache rebuild added is kept apart, so the shares and rebuilds sum to the bill.
"""

import json
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from inrun.analysis.rebuilds import Rebuild, carries_context, rebuilds_of
from inrun.billing import Cost, PriceOf, Rates, uncached_rate
from inrun.trace import CHARS_PER_TOKEN, Agent, Prompt, Removal, Request, ToolCall

# How far real text strays from the estimate. Growth beyond this is something that the history lacks.
_SPARSEST, _DENSEST = 0.6, 2.5
# The framing of a result, so that an empty one has a size too.
_FRAME_TOKENS = 10
# Below this, rounding errors in a result's share would start to show.
_SMALLEST_SCALE = 1e-3


class CarriedResult(Struct, frozen=True, gc=False):
    """`tokens` is its size on arrival, and `requests` counts those that were billed for it."""

    call: ToolCall
    tokens: float
    requests: int
    cost: Cost


class Carrying(Struct, frozen=True):
    """`unrecorded` is growth that no recorded text explains: images, reminders, tools loaded later."""

    prefix_tokens: float
    prefix: Cost
    conversation: Cost
    unrecorded: Cost
    results: list[CarriedResult]
    rebuilds: list[Rebuild]


def carrying_of(agent: Agent, price_of: PriceOf) -> Carrying:
    """Side requests and output are no part of it. A result that no request carried is left out."""
    rebuilds = rebuilds_of(agent, price_of)
    rebuilt = {rebuild.request: rebuild.tokens for rebuild in rebuilds}
    context = _Context()
    for moment in agent.moments:
        if isinstance(moment, Prompt):
            context.arrivals.words += len(moment.text) / CHARS_PER_TOKEN
        elif isinstance(moment, ToolCall):
            context.arrivals.add_call(moment)
        elif isinstance(moment, Removal):
            context.remove(moment)
        elif isinstance(moment, Request) and carries_context(moment):
            context.send(moment, Rates.of(moment.usage, None, price_of(moment)), rebuilt.get(moment.id, 0))
    context.results.remove_all()
    return Carrying(
        context.prefix.tokens,
        context.prefix.cost,
        context.conversation.cost,
        context.unrecorded.cost,
        context.results.settled,
        rebuilds,
    )


class _Arrivals:
    """What joined the context since the last request, in estimated tokens."""

    def __init__(self, answer: Request | None = None, after_compaction: bool = False) -> None:
        self.after_compaction = after_compaction
        self.output = answer.usage.output + answer.usage.reasoning if answer else 0
        self.answer = len(answer.text) / CHARS_PER_TOKEN if answer else 0
        self.words = 0.0
        self.results: list[tuple[ToolCall, float]] = []

    def add_call(self, call: ToolCall) -> None:
        self.answer += len(json.dumps(call.input, ensure_ascii=False)) / CHARS_PER_TOKEN
        self.results.append((call, call.result_chars / CHARS_PER_TOKEN + _FRAME_TOKENS))

    def sizes(self) -> tuple[float, float, float]:
        """Tokens of conversation that usage counted, of conversation estimated, and of results estimated."""
        results = sum(tokens for _, tokens in self.results)
        # Some transcripts hold only the count from the start of the answer's stream.
        if self.output < self.answer * _SPARSEST:
            return 0, self.words + self.answer, results
        return self.output, self.words, results


class _Share:
    """Text that is charged as one."""

    def __init__(self) -> None:
        self.tokens = 0.0
        self.cost = Cost()

    def charge(self, old_rate: Cost, new_tokens: float, new_rate: Cost) -> None:
        self.cost += old_rate * self.tokens + new_rate * new_tokens
        self.tokens += new_tokens


class _Held(Struct, gc=False):
    result: CarriedResult
    units: float
    meter: Cost
    requests: int


class _Results:
    """One meter runs for all results, read when each comes and goes, so a request takes constant time."""

    def __init__(self) -> None:
        self.settled: list[CarriedResult] = []
        self._held: defaultdict[str, list[_Held]] = defaultdict(list)
        self._meter = Cost()
        self._requests = 0
        self._units, self._scale = 0.0, 1.0

    @property
    def tokens(self) -> float:
        return self._units * self._scale

    def charge(self, rate: Cost, billed: bool) -> None:
        self._meter += rate * self._scale
        self._requests += billed

    def add(self, call: ToolCall, tokens: float, rate: Cost, billed: bool) -> None:
        result = CarriedResult(call, tokens, int(billed), rate * tokens)
        self._held[call.id].append(_Held(result, tokens / self._scale, self._meter, self._requests))
        self._units += tokens / self._scale

    def shrink(self, tokens: float) -> None:
        """For when the history does not say which results left."""
        self._scale *= 1 - tokens / self.tokens
        if self._scale < _SMALLEST_SCALE:
            self.remove_all()

    def remove(self, call_ids: Sequence[str]) -> None:
        for call_id in call_ids:
            for held in self._held.pop(call_id, ()):
                first = held.result
                cost = first.cost + (self._meter - held.meter) * held.units
                requests = first.requests + self._requests - held.requests
                self.settled.append(CarriedResult(first.call, first.tokens, requests, cost))
                self._units = max(0, self._units - held.units)

    def remove_all(self) -> None:
        self.remove(list(self._held))
        self._units, self._scale = 0, 1


class _Context:
    def __init__(self) -> None:
        self.prefix, self.conversation, self.unrecorded = _Share(), _Share(), _Share()
        self.results = _Results()
        self.arrivals = _Arrivals()
        self._is_first = True

    @property
    def _tokens(self) -> float:
        return self.prefix.tokens + self.conversation.tokens + self.unrecorded.tokens + self.results.tokens

    def remove(self, removal: Removal) -> None:
        if removal.cause == "compaction":
            self.results.remove_all()
            self.conversation.tokens = self.unrecorded.tokens = 0
            self.arrivals = _Arrivals(after_compaction=True)
        else:
            gone = set(removal.calls)
            self.results.remove(removal.calls)
            self.arrivals.results = [entry for entry in self.arrivals.results if entry[0].id not in gone]

    def send(self, request: Request, rates: Rates, rebuilt: int) -> None:
        prompt = request.usage.prompt
        counted, words, results = self.arrivals.sizes()
        estimated = words + results
        self._make_room(prompt, estimated * _SPARSEST)
        growth = max(0, prompt - self._tokens)
        if self._is_first:
            density = min(1, growth / estimated) if estimated else 0
        else:
            # Thinking may have been dropped from the answer, so its count gives way to the rest.
            counted = min(counted, max(0, growth - estimated * _SPARSEST))
            density = min(_DENSEST, (growth - counted) / estimated) if estimated else 0
        rest = max(0, growth - counted - estimated * density)
        # Not every host records the summary that follows a compaction as a prompt.
        unexplained = self.conversation if self.arrivals.after_compaction else self.unrecorded
        new = {self.prefix: 0.0, self.conversation: counted + words * density, self.unrecorded: 0.0}
        new[self.prefix if self._is_first else unexplained] += rest

        old_rate, new_rate = _rates_per_token(request, rates, rebuilt, prompt - growth)
        for share, tokens in new.items():
            share.charge(old_rate, tokens, new_rate)
        self.results.charge(old_rate, not request.inherited)
        for call, tokens in self.arrivals.results:
            self.results.add(call, tokens * density, new_rate, not request.inherited)
        self.arrivals, self._is_first = _Arrivals(request), False

    def _make_room(self, prompt: int, arriving: float) -> None:
        """A prompt can shrink with no record of why. Most often, earlier thinking was dropped."""
        for share in (self.unrecorded, self.conversation):
            share.tokens -= min(share.tokens, max(0, self._tokens + arriving - prompt))
        if (excess := min(self.results.tokens, self._tokens - prompt)) > 0:
            self.results.shrink(excess)
        self.prefix.tokens = min(self.prefix.tokens, prompt)


def _rates_per_token(request: Request, rates: Rates, rebuilt: int, old_tokens: float) -> tuple[Cost, Cost]:
    """For text that was there before, and for new text. The cache holds the start of a prompt."""
    if request.inherited:
        return Cost(), Cost()
    usage = request.usage
    read, uncached = usage.cache_read + rebuilt, uncached_rate(usage, rates)

    def rate(tokens: float, tokens_read: float) -> Cost:
        share = min(1, max(0, tokens_read / tokens)) if tokens > 0 else 0
        return Cost.of(share * rates.read + (1 - share) * uncached, rates)

    return rate(old_tokens, read), rate(usage.prompt - old_tokens, read - old_tokens)
