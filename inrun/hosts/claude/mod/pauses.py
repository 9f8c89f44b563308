"""What the mod is told of the main agent's cache: the figures of its status line, and when to ping."""

import time
from contextlib import suppress
from typing import Any

from msgspec import Struct

from inrun.billing import PromptCache
from inrun.billing.cache import cold_usage, is_cached
from inrun.billing.pings import ping_interval
from inrun.errors import InrunError
from inrun.hosts.claude import NAME, PROVIDER
from inrun.hosts.claude.mod.agent import ModAgent
from inrun.hosts.claude.mod.payloads import Asked, Pause
from inrun.hosts.claude.mod.recorded import last_recorded
from inrun.hosts.claude.mod.trim_plan import TrimPlanner, next_model
from inrun.hosts.claude.rate_limits import readings_of
from inrun.live.keep_warm import IdleCache
from inrun.live.running_savings import RunningSavings
from inrun.live.serving import Serving
from inrun.prices import price_of
from inrun.trace import CHARS_PER_TOKEN, SentRequest, Usage

Reply = dict[str, Any]

# The server looks up a new model's price in the background.
_SECONDS_TO_FIND_A_PRICE = 20


class Figures(Struct, rename="camel"):
    """As status-line.js describes them."""

    is_shown: bool
    ping_lead: float | None
    used_at: float
    life: int | None
    is_of_another_model: bool = False
    cold_usd: float | None = None
    saved_usd: float | None = None


class Pauses:
    def __init__(self, serving: Serving, trims: TrimPlanner) -> None:
        self._options, self._store, self._keep_warm = serving.options, serving.store, serving.keep_warm
        self._trims, self._savings = trims, RunningSavings(serving.store, serving.backlog)
        self._unpriced_since: dict[str, float] = {}

    def take_news(self, agent: ModAgent, asked: Asked) -> Reply:
        """For every call, so it does nothing that grows with the session."""
        for pinged in asked.pings:
            self._keep_warm.settle(pinged.id, pinged.usage.usage if pinged.usage else Usage())
        if not asked.answers:
            return {}
        for reading in readings_of(asked.answers[-1].rate_limits, asked.answers[-1].at):
            self._store.limit_readings.add(reading)
        if not (asked.is_interactive and (self._options.status_line or self._options.keep_warm)):
            return {}
        self._savings.note_requests(asked.session, agent.name)
        if asked.agent_id or not (last := agent.last_sent):
            return {}
        life, tokens = agent.conversation.cache.life, last.usage.prompt + last.usage.output
        figures = self._figures(agent, last.at, life if is_cached(last) else None)
        figures.cold_usd = _rebuild_usd(agent, last.model, tokens, life)
        return {"figures": figures}

    def outlook(self, agent: ModAgent, pause: Pause) -> Reply:
        """It may start a ping."""
        if not (self._options.status_line or self._options.keep_warm):
            return {}
        if agent.put_off:
            return {"askAgain": True}
        sent, recorded = agent.last_sent, last_recorded(pause.own_transcript)
        # If not, the user has rewound, or the session went on without inrun.
        own = sent if sent and sent.usage.prompt == pause.context_tokens else None
        if not (last := own or recorded or sent):
            return {}
        life = _life_of(recorded) if recorded else agent.conversation.cache.life
        self._savings.note_requests(pause.session, agent.name)
        figures = self._figures(agent, last.at, life if is_cached(last) else None)
        model = next_model(pause.model, last.model)
        tokens, trimmable = (
            pause.context_tokens + (own.usage.output if own else 0),
            self._tokens_trimmed(agent, pause),
        )
        figures.is_of_another_model = model != last.model
        figures.cold_usd = _rebuild_usd(agent, model, max(0, tokens - trimmable), life)
        awaits_a_price = figures.cold_usd is None and self._may_get_a_price(model)
        reply: Reply = {"figures": figures, "askAgain": awaits_a_price or self._savings.is_behind(agent.name)}
        if pause.may_ping and own and figures.life and not figures.is_of_another_model:
            # In a turn, the host sets a ping's cache mark before the newest messages.
            kept = own.usage.cache_read + (0 if pause.is_in_a_turn else own.usage.cache_write)
            cache = IdleCache(NAME, agent.name, own, figures.life, kept, trimmable, pause.is_in_a_turn)
            if self._keep_warm.is_waiting_for_a_ping(pause.now):
                reply["askAgain"] = True
            else:
                reply["ping"] = self._keep_warm.start_ping(cache, pause.now)
        return reply

    def _figures(self, agent: ModAgent, sent_at: float, life: int | None) -> Figures:
        options, used_at = self._options, max(sent_at, self._store.pings.latest_use(agent.name))
        lead = life - ping_interval(life) if options.keep_warm and life else None
        figures = Figures(options.status_line, lead, used_at, life)
        if options.status_line and (options.optimize or options.keep_warm):
            with suppress(InrunError):  # A bad price in the settings must not stop folding.
                figures.saved_usd = self._savings.usd(agent.name)
        return figures

    def _may_get_a_price(self, model: str) -> bool:
        now = time.monotonic()
        return now - self._unpriced_since.setdefault(model, now) < _SECONDS_TO_FIND_A_PRICE

    def _tokens_trimmed(self, agent: ModAgent, pause: Pause) -> int:
        batch = self._trims.if_cold(agent, pause)
        chars = (batch.tokens - batch.thinking_tokens) * CHARS_PER_TOKEN
        return round(chars / self._savings.chars_per_token(agent.name) + batch.thinking_tokens)


def _life_of(write: SentRequest) -> int | None:
    cache = PromptCache()
    cache.add(write)
    return cache.life


def _rebuild_usd(agent: ModAgent, model: str, tokens: int, life: int | None) -> float | None:
    with suppress(InrunError):
        price = price_of(model, PROVIDER, charges=agent.terms.charges)
        return price.input_cost(cold_usage(PROVIDER, model, tokens, life)) if price else None
    return None
