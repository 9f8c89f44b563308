"""Says when a Claude Code agent is due a trim, and makes a way back for each part of it."""

import re
from collections.abc import Mapping
from math import inf
from typing import Any

from aiohttp import web
from msgspec import json, structs

from inrun.fold import Read, Text, TrimBatch, TrimPolicy, thinking_tokens, with_notes
from inrun.hosts.claude import PROVIDER
from inrun.hosts.claude.mod.agent import ModAgent, call_of
from inrun.hosts.claude.mod.payloads import NextRequest, SeenCall, TrimAsked, Trimmed
from inrun.hosts.claude.mod.recorded import last_recorded
from inrun.hosts.fields import string
from inrun.live.serving import Serving
from inrun.live.way_back import open_a_way_back
from inrun.prices import cache_life, price_of
from inrun.prices.names import claude_name
from inrun.store.trims import Trim, input_key
from inrun.trace import CHARS_PER_TOKEN, ToolCall, Usage

_NUMBER = re.compile(r"^ *\d+[\t→:]")

Reply = dict[str, Any]


class TrimPlanner:
    def __init__(self, serving: Serving) -> None:
        self._serving, self._store = serving, serving.store
        self._is_on = serving.options.optimize and serving.options.trim_all

    async def say_if_on(self, _: web.Request) -> web.Response:
        return web.json_response({"isOn": self._is_on})

    def is_due(self, agent: ModAgent, request: NextRequest) -> Reply:
        return {"isDue": bool(self._due(agent, request))}

    def plan(self, agent: ModAgent, asked: TrimAsked) -> Reply:
        """All or nothing: a result that stayed might hold a note that points at one that went."""
        batch, seen = self._due(agent, asked), {call.id: call for call in asked.calls}
        folder = agent.long_outputs_folder
        if not (batch and folder and all(held.key in seen for held in batch.parts)):
            return {}
        for held in batch.parts:
            held.whole_at = ""  # From a plan that was never applied.
        calls = {held.key: _unfolded(agent, held.key, seen) for held in batch.parts}
        if len(open_a_way_back(self._store, folder, agent.conversation, batch, calls).parts) < len(
            batch.parts
        ):
            return {}
        inputs = {}
        for held in batch.results:
            self._store.trims.add(agent.name, Trim(held.key, held.note(), held.whole_at, held.chars_saved))
        for held in batch.inputs:
            notes = json.encode(held.notes()).decode()
            self._store.trims.add(
                agent.name, Trim(input_key(held.key), notes, held.whole_at, held.chars_saved)
            )
            shortened = with_notes(calls[held.key].input, held.notes())
            inputs[held.key] = {name: shortened[name] for name in held.arguments}
        plan = {
            "results": {held.key: held.note() for held in batch.results},
            "inputs": inputs,
            "thinkingChars": round(batch.thinking_tokens * CHARS_PER_TOKEN),
            "line": _line(batch, agent.model, is_of_a_subagent=bool(asked.agent_id)),
        }
        return {"plan": plan}

    def applied(self, agent: ModAgent, trimmed: Trimmed) -> Reply:
        """The view shows the notes, but not that there was thinking."""
        agent.trims.lost_thinking(trimmed.last_call, trimmed.thinking_chars)
        return {}

    def if_cold(self, agent: ModAgent, request: NextRequest) -> TrimBatch:
        """What would go before a request that misses the cache."""
        return self._batch(agent, request, True) if self._may_trim(agent) else TrimBatch()

    def _due(self, agent: ModAgent, request: NextRequest) -> TrimBatch:
        if not self._may_trim(agent):
            return TrimBatch()
        return self._batch(agent, request, _is_cold(agent, request, self._store.pings.latest_use(agent.name)))

    def _may_trim(self, agent: ModAgent) -> bool:
        return self._is_on and not agent.put_off and self._serving.backoff.allows(agent.model, "trims")

    def _batch(self, agent: ModAgent, request: NextRequest, is_cold: bool) -> TrimBatch:
        conversation = agent.conversation
        conversation.lose_thinking(inf)
        for thought in request.thoughts:
            tokens = thinking_tokens(Usage(output=thought.output), thought.chars, thought.other_chars)
            conversation.thought(tokens, agent.own_step(thought.step))
        policy = TrimPolicy(self._serving.options.trim_when, everything=True)
        price = price_of(agent.model, PROVIDER, charges=agent.terms.charges)
        return conversation.due_trims(policy, is_cold, price)


def next_model(chosen: str, last: str) -> str:
    """An alias or a gateway's own name says nothing."""
    names = claude_name(chosen.lower()), claude_name(last.lower())
    return chosen if all(names) and names[0] != names[1] else last


def _is_cold(agent: ModAgent, request: NextRequest, pinged_at: float) -> bool:
    """The transcript has the cache's life, which 2.1.312 does not tell, and requests that inrun missed."""
    conversation, now = agent.conversation, request.now
    last = conversation.cache.last
    used_at = max(last.at if last else 0, pinged_at)
    life = cache_life(PROVIDER, last.model) if last else None
    if last and not request.model and (life is None or now - used_at <= life.usual):
        return False
    if recorded := last_recorded(request.own_transcript):
        conversation.answered(recorded, after_a_trim=True)
    if not (latest := recorded or last):
        return False
    model, idle = next_model(request.model, latest.model), now - max(latest.at, used_at)
    return conversation.is_cold(PROVIDER, model, idle, life_is_recorded=bool(recorded))


def _unfolded(agent: ModAgent, key: str, seen: Mapping[str, SeenCall]) -> ToolCall:
    """A folded result is put together again from its sources, which may go in the same batch."""
    text = seen[key].text
    for event, fold in agent.folded_views([agent.results[key]]):
        lines: list[str] = []
        for call in (seen[source] for source in [key, *fold.needs] if source in seen):
            shown = call.text.split("\n")
            lines += [*shown, *(_NUMBER.sub("", line) for line in shown)]
            lines += string(call.input, "content").split("\n")
        by_hash = dict(zip(Text.of(lines).exact, lines, strict=True))
        if all(line in by_hash for line in event.text.exact):
            numbered = enumerate((by_hash[line] for line in event.text.exact), event.text.start)
            text = "\n".join(f"{n}\t{line}" if isinstance(event, Read) else line for n, line in numbered)
    return call_of(structs.replace(seen[key], text=text, cwd=seen[key].cwd or agent.project))


def _line(batch: TrimBatch, model: str, is_of_a_subagent: bool) -> str:
    counts = (len(batch.results), "old result"), (len(batch.inputs), "long input")
    parts = [f"{count} {what}{'s' * (count > 1)}" for count, what in counts if count]
    parts += ["thinking"] if batch.thinking_tokens else []
    went = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    whose = " of a subagent" if is_of_a_subagent else ""
    return f"trimmed {went}{whose}: about {round(batch.tokens, -2):,.0f} tokens fewer in each request."
