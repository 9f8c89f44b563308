"""What a host's limit on each tool result would have kept out of the context."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import copysign
from typing import NamedTuple

from msgspec import Struct, structs

from inrun.analysis.text_sizes import chars_per_token_of
from inrun.analysis.tuning.chains import Chain, Change, Changes
from inrun.trace import Agent, Removal, Request, Session, ToolCall

# No limit that is tried cuts a shorter result.
LONG_CHARS = 2000
# A result that is much shorter than the limit was cut by another one, such as the agent's own.
_NEAR_THE_LIMIT = 0.8


class Output(Struct, frozen=True, array_like=True):
    """A result that the host cuts when its `size`, in the limit's unit, is over `allowance` times the limit.

    It keeps that much and adds `note_chars`; of one that `is_replaced` it leaves only those.
    """

    call: str
    chars: int
    size: float
    allowance: float = 1
    note_chars: int = 0
    is_replaced: bool = False
    # The first recorded request that no longer had it.
    gone_at: str = ""
    # The size that it had, where it says that the host has cut it already.
    uncut_size: float = 0

    def chars_cut(self, limit: int, sent_share: float = 1) -> float:
        if (allowed := self.allowance * limit) >= self.size * sent_share:
            return 0
        kept = 0 if self.is_replaced else self.chars * allowed / self.size
        return max(0, self.chars * sent_share - kept - self.note_chars)

    def chars_back(self, limit: int, old_limit: int) -> float:
        """What the `limit` took of it, and the old one would have left."""
        allowed, once_allowed = self.allowance * limit, self.allowance * old_limit
        if self.is_replaced:
            return max(0, self.uncut_size - self.size) if allowed < self.uncut_size <= once_allowed else 0
        if self.size < _NEAR_THE_LIMIT * limit:
            return 0
        return max(0, min(self.uncut_size, once_allowed) - allowed) * self.chars / self.size


class Results(Struct, frozen=True, array_like=True):
    """Of one request's calls: the `chars` of all, and those that are `long` enough for a limit to cut."""

    chars: int
    chars_per_token: float
    long: list[Output]


# Takes the calls of one request, and leaves out those that the limit does not cover.
OutputsOf = Callable[[Sequence[ToolCall]], list[Output]]
# By the id of the request that made the calls.
Outputs = Mapping[str, Results]


@dataclass(frozen=True)
class Shortened:
    """What the engine did to results, by call: the characters it `folded`, the request it `trimmed`."""

    folded: dict[str, int] = field(default_factory=dict)
    trimmed: dict[str, str] = field(default_factory=dict)

    def __or__(self, other: "Shortened") -> "Shortened":
        return Shortened(self.folded | other.folded, self.trimmed | other.trimmed)


def outputs_in(outputs_of: OutputsOf, session: Session) -> dict[str, Results]:
    return {request: own for agent in session.agents for request, own in _results_of(agent, outputs_of)}


def _results_of(agent: Agent, outputs_of: OutputsOf) -> Iterator[tuple[str, Results]]:
    calls: dict[str, list[ToolCall]] = {}
    gone_at: dict[str, str] = {}
    latest: list[ToolCall] = []
    removed: list[str] = []
    for moment in agent.moments:
        if isinstance(moment, Request) and not moment.side:
            latest = calls[moment.id] = []
            while removed:
                gone_at.setdefault(removed.pop(), moment.id)
        elif isinstance(moment, ToolCall):
            latest.append(moment)
        elif isinstance(moment, Removal):
            removed += moment.calls
    chars_per_token = chars_per_token_of(agent)
    for request, own in calls.items():
        if long := [each for each in outputs_of(own) if each.chars > LONG_CHARS or each.uncut_size]:
            long = [structs.replace(each, gone_at=gone_at.get(each.call, "")) for each in long]
            yield request, Results(sum(len(call.result) for call in own), chars_per_token, long)


class _Cut(NamedTuple):
    """The `tokens` that are missing at `start` in the recorded prompt, until one of the requests `ends`."""

    start: float
    tokens: float
    ends: tuple[str, str]


def cut_outputs(
    chain: Chain,
    outputs: Outputs,
    limit: int,
    refetched_share: float,
    engine: Changes,
    shortened: Shortened,
) -> Changes:
    """What the limit changes in a recorded chain, beyond what the `engine` has.

    A `refetched_share` of the cut results comes back whole, each for one more request.
    """
    changes, unchanged = {}, Change()
    cuts: list[_Cut] = []
    for before, step in pairwise(chain.steps):
        results, request = outputs.get(before.request.id), step.request
        if not (cuts or results):
            continue
        arrived = []
        if step.compaction:
            cuts = []
        elif results and (growth := step.prompt - before.prompt) > 0:
            arrived = list(_savings(results, growth, limit, shortened))
        gone = [tokens - refetched_share * max(0, tokens) for _, tokens in arrived]
        start = (before.prompt + step.prompt - sum(gone)) / 2
        cuts += [
            _Cut(start, tokens, (output.gone_at, shortened.trimmed.get(output.call, "")))
            for (output, _), tokens in zip(arrived, gone, strict=True)
        ]
        # A rewind takes results away too.
        cuts = [cut for cut in cuts if request.id not in cut.ends and cut.start + cut.tokens <= step.prompt]
        if cuts:
            own = engine.get(request.id, unchanged)
            # After a trim, the cache is read no further than the system prompt.
            read = 0 if own.broken else request.usage.cache_read
            fewer = sum(cut.tokens for cut in cuts)
            fewer_read = sum(copysign(min(abs(c.tokens), max(0, read - c.start)), c.tokens) for c in cuts)
            trips = refetched_share * len(arrived) * max(0, step.prompt - own.fewer - fewer) * step.rates.read
            untrimmable = min(own.trimmable, max(0, fewer))
            changes[request.id] = Change(fewer, fewer_read, trimmable=-untrimmable, added=trips)
    return changes


def _savings(
    results: Results, growth: float, limit: int, shortened: Shortened
) -> Iterator[tuple[Output, float]]:
    """In tokens. A history may hold more of a result than was sent, which the prompt's `growth` shows."""
    sent_share = min(1, growth * results.chars_per_token / results.chars)
    for output in results.long:
        if chars := output.chars_cut(limit, sent_share):
            folded = shortened.folded.get(output.call, 0)
            # A preview is never folded, so it can cost more than the fold did.
            chars -= folded if output.is_replaced else chars * min(1, folded / output.chars)
            yield output, chars / results.chars_per_token
