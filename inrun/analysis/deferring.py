"""Which tools can wait behind the host's tool search, and what that would have changed in a session."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Protocol

from inrun.analysis.tuning import Change
from inrun.billing import PriceOf, Rates
from inrun.trace import MAIN, Agent, Removal, Request, Session, ToolCall
from inrun.trace.extras import Deferrable, kind_of, name_of

_DAY = 86_400
_DAYS_JUDGED = 30
SECONDS_JUDGED = _DAYS_JUDGED * _DAY
_DAYS_NEW = 7
# Few, since a wrong guess costs one request, and is not made again.
_FEWEST_SESSIONS = 3
# A search's call, and its result without the schema.
_TOKENS_OF_A_SEARCH = 60


class _Recorded(Protocol):
    @property
    def ended(self) -> float: ...
    @property
    def used(self) -> Set[str]: ...
    @property
    def offered(self) -> Mapping[str, int]: ...


@dataclass(frozen=True)
class Deferral:
    """The tokens of each tool or MCP server to defer, by its name as an extra. Else the reason for none."""

    extras: Mapping[str, int]
    why_none: str = ""


class ToolHistory:
    """What one host's sessions offered and used. Each counts from its end, so none is known too early."""

    def __init__(self, sessions: Iterable[_Recorded], host: Deferrable) -> None:
        self._host = host
        self._ends: list[float] = []
        self._uses: defaultdict[str, list[float]] = defaultdict(list)
        self._offers: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
        for session in sorted(sessions, key=lambda session: session.ended):
            self._ends.append(session.ended)
            for name in session.used:
                self._uses[name].append(session.ended)
            for name, tokens in session.offered.items():
                if kind_of(name) != "skill":
                    self._offers[name].append((session.ended, tokens))

    def deferral_at(self, now: float) -> Deferral:
        since, new_since = now - SECONDS_JUDGED, now - _DAYS_NEW * _DAY
        if (count := _count(self._ends, since, now)) < _FEWEST_SESSIONS:
            return Deferral(
                {}, f"the last {_DAYS_JUDGED} days hold {count} session(s), and it takes {_FEWEST_SESSIONS}"
            )
        sizes = dict(self._host.tokens)
        for name, offers in self._offers.items():
            known = offers[: bisect_right(offers, now, key=lambda offer: offer[0])]
            # A deferred tool is no longer recorded. A server is, so one that is not has been removed.
            earliest = since if kind_of(name) == "mcp" else 0
            if known and (name in sizes or any(earliest <= at <= new_since for at, _ in known)):
                sizes[name] = known[-1][1]
        unused = {
            name: tokens
            for name, tokens in sorted(sizes.items())
            if name not in self._host.essential and not _count(self._uses[name], since, now)
        }
        return Deferral(unused, "" if unused else f"each tool was used in the last {_DAYS_JUDGED} days")


def _count(times: list[float], first: float, last: float) -> int:
    return bisect_right(times, last) - bisect_left(times, first)


def tokens_left_out(deferral: Deferral, offered: Mapping[str, int], host: Deferrable) -> dict[str, int]:
    """Of the built-in tools in a recorded session. One that records none is taken to have had today's.

    The host defers MCP tools by default, and history does not tell which it did not.
    """
    own = {name: tokens for name, tokens in offered.items() if kind_of(name) == "tool"}
    return {name: tokens for name, tokens in (own or host.tokens).items() if name in deferral.extras}


@dataclass(slots=True)
class Deferring:
    """What it would have changed in each request of a session, and the `searches` that it causes."""

    changes: dict[str, Change] = field(default_factory=dict)
    searches: int = 0


def deferring_in(
    session: Session, left_out: Mapping[str, int], host: Deferrable, price_of: PriceOf
) -> Deferring:
    """It adds to the engine's changes, since tools stand before all that those touch."""
    of_subagents = {name: tokens for name, tokens in left_out.items() if name in host.of_subagents}
    total = Deferring()
    for agent in session.agents:
        _defer(total, agent, left_out if agent.id == MAIN else of_subagents, host, price_of)
    return total


def _defer(
    total: Deferring, agent: Agent, left_out: Mapping[str, int], host: Deferrable, price_of: PriceOf
) -> None:
    """The first call of a deferred tool costs one more request, and puts its schema in the conversation."""
    # Each is still listed by name.
    tokens = sum(max(0, size - len(name_of(name)) // 2) for name, size in left_out.items())
    loaded: set[str] = set()
    loaded_tokens = 0
    last: tuple[Request, Rates] | None = None
    for moment in agent.moments:
        if isinstance(moment, Request) and moment.usage.prompt and not moment.side:
            rates = Rates.of(moment.usage, last[0].usage if last else None, price_of(moment))
            last = moment, rates
            # Tools open the prompt, so any hit covers them, even on an entry of another session.
            fewer_read = tokens * bool(rates.hit_share) - loaded_tokens * rates.hit_share
            fits = tokens < moment.usage.prompt
            total.changes[moment.id] = Change(tokens - loaded_tokens, fewer_read) if fits else Change()
        elif isinstance(moment, ToolCall) and last:
            if (name := host.extra_of(moment.tool)) in left_out and name not in loaded:
                request, rates = last
                loaded.add(name)
                loaded_tokens += (schema := left_out[name] + _TOKENS_OF_A_SEARCH)
                total.searches += not request.inherited
                is_cached = request.usage.cache_read or request.usage.cache_write
                carried = request.usage.prompt * (rates.read if is_cached else 1)
                search = carried + schema * rates.write + _TOKENS_OF_A_SEARCH * rates.output
                total.changes[request.id] += Change(added=search)
        elif isinstance(moment, Removal) and moment.cause == "compaction":
            loaded.clear()
            loaded_tokens = 0
