"""Requests that paid again for a prompt that had been cached, and the likely reason."""

from typing import Literal

from msgspec import Struct

from inrun.analysis.text_sizes import trim_sizes
from inrun.billing import Cost, PriceOf, PromptCache, Rates, uncached_rate
from inrun.trace import Agent, Prompt, Removal, Request

Cause = Literal[
    "model_switch",
    "compaction",
    "idle",
    "trim",
    "rewind",
    "clearing",
    "resume",
    "changed_prefix",
    "provider_miss",
]
_CAUSE_WORDS: dict[Cause, str] = {
    "model_switch": "Model switch",
    "compaction": "The context was summarised",
    "trim": "inrun trimmed old context",
    "rewind": "Rewind",
    "clearing": "Old results were cleared",
    "resume": "The session was closed and resumed",
    "changed_prefix": "Earlier text changed: tools, memory or thinking",
    "provider_miss": "The provider's cache missed",
}


class Rebuild(Struct, frozen=True):
    """`cost` is what the `tokens` cost beyond reading them. `cache_life` is in seconds, None if unknown."""

    agent: str
    request: str
    at: float
    tokens: int
    cost: Cost
    cause: Cause
    idle_seconds: float
    cache_life: int | None


def carries_context(request: Request) -> bool:
    return not request.side and request.usage.prompt > 0


def rebuilds_of(agent: Agent, price_of: PriceOf) -> list[Rebuild]:
    requests = agent.each(Request)
    caching = {r.model for r in requests if r.usage.cache_read or r.usage.cache_write}
    rebuilds = []
    cache, trimmed = PromptCache(), trim_sizes(agent)
    events: set[str] = set()
    for moment in agent.moments:
        if isinstance(moment, Removal):
            events.add(moment.cause)
        elif isinstance(moment, Prompt) and moment.exits:
            events.add("exit")
        if not isinstance(moment, Request) or not carries_context(moment):
            continue
        usage, before = moment.usage, cache.last
        cause = _cause(cache, moment, events)
        gone, has_a_cause = trimmed.get(moment.id, 0), cause != "provider_miss"
        tokens = int(cache.tokens_rebuilt(usage, -gone, "trim" in events, has_a_cause=has_a_cause))
        if before and tokens and moment.model in caching and not moment.inherited:
            rates = Rates.of(usage, before.usage, price_of(moment))
            cost = Cost.of(tokens * (uncached_rate(usage, rates) - rates.read), rates)
            idle = max(0, moment.at - before.at)
            rebuilds.append(Rebuild(agent.id, moment.id, moment.at, tokens, cost, cause, idle, cache.life))
        cache.add(moment)
        events = set()
    return rebuilds


def _cause(cache: PromptCache, request: Request, events: set[str]) -> Cause:
    """Of several, the one that loses the most."""
    if cache.last and request.model != cache.last.model:
        return "model_switch"
    if "compaction" in events:
        return "compaction"
    if cache.has_expired(request.at):
        return "idle"
    if "trim" in events:
        return "trim"
    if "rewind" in events:
        return "rewind"
    if "clearing" in events:
        return "clearing"
    # A cache that charges nothing for writes promises no hit either.
    if not request.usage.cache_write:
        return "provider_miss"
    return "resume" if "exit" in events else "changed_prefix"


def cause_words(rebuild: Rebuild) -> str:
    if rebuild.cause != "idle":
        return _CAUSE_WORDS[rebuild.cause]
    return f"Idle for {_duration(rebuild.idle_seconds)}; the cache lasts {_duration(rebuild.cache_life or 0)}"


def _duration(seconds: float) -> str:
    unit, size = next((u, s) for u, s in (("d", 86400), ("h", 3600), ("min", 60), ("s", 0)) if seconds >= s)
    return f"{round(seconds / (size or 1), 1):g} {unit}"
