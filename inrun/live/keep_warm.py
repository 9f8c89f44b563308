"""Starts pings by the bill model's policy, and keeps its caps across sessions and restarts."""

import logging
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from inrun.billing import PromptCache
from inrun.billing.pings import USUAL_RATES, PausedContext, PingPolicy, ReturnRates, day_of, ping_interval
from inrun.errors import InrunError
from inrun.live.savings_report import price_when_sent
from inrun.prices import Price
from inrun.settings import Options
from inrun.store import Store
from inrun.store.pings import Outcome, Ping
from inrun.trace import Carried, SentRequest, Usage

log = logging.getLogger(__name__)

_DAY = 86_400
# A ping that starts later may arrive after the cache has gone, and be a write.
_SECONDS_TO_ARRIVE = 5
# So long, one whose cost is not known yet holds up the others.
_SECONDS_TO_ANSWER = 15
_LONG_ANSWER_TOKENS = 500
_REASONS = {
    Outcome.WRITE: "a ping missed the cache and was billed as a write",
    Outcome.LONG_ANSWER: "the model answered a ping at length",
}


@dataclass(frozen=True, slots=True)
class IdleCache:
    """A ping would read `tokens` of the `last` request. A trim would take `trimmable` once they are cold."""

    host: str
    session: str
    last: SentRequest
    life: int
    tokens: int
    trimmable: int = 0
    mid_turn: bool = False


class KeepWarm:
    def __init__(self, options: Options, store: Store) -> None:
        self.is_on, self._store = options.keep_warm, store
        self._usd_a_day = options.keep_warm_usd
        # By host, once they are learnt.
        self.rates: dict[str, ReturnRates] = {}

    def is_waiting_for_a_ping(self, now: float) -> bool:
        """They go one at a time, so that many sessions cannot pass the day's cap together."""
        recent = self._store.pings.since(now - _SECONDS_TO_ANSWER)
        return any(
            ping.outcome is Outcome.STARTED and ping.request.at < now + _SECONDS_TO_ANSWER for ping in recent
        )

    def start_ping(self, cache: IdleCache, now: float) -> str | None:
        """Its id, if one is to go now. It counts against the caps from here on."""
        pings, last = self._store.pings, cache.last
        earlier = pings.of(cache.session, after=last.at)
        unused_for = now - (earlier[-1].request.at if earlier else last.at)
        is_due = ping_interval(cache.life) <= unused_for <= cache.life - _SECONDS_TO_ARRIVE
        have_worked = all(ping.outcome is Outcome.READ for ping in earlier)
        if not (self.is_on and is_due and have_worked) or pings.fault_of(cache.session):
            return None
        expected = Usage(input=last.usage.prompt - cache.tokens, cache_read=cache.tokens)
        request = SentRequest(
            secrets.token_hex(8),
            now,
            "",
            last.provider,
            last.model,
            expected,
            Carried(),
            charges=last.charges,
        )
        price = _price(request)
        context = PausedContext(
            cache.tokens, price, cache.life, cache.trimmable, cache.mid_turn, expected.input
        )
        pause_usd, today_usd = _usd(earlier), _usd(self._today(now))
        policy = PingPolicy(self._usd_a_day, self.rates.get(cache.host, USUAL_RATES))
        if not price or policy.refusal(context, now - last.at, pause_usd, today_usd):
            return None
        pings.put(Ping(cache.session, request, price.cost(expected)))
        return request.id

    def settle(self, ping_id: str, usage: Usage) -> None:
        """Takes what a ping was really billed."""
        ping = self._store.pings.get(ping_id)
        if not ping or ping.outcome is not Outcome.STARTED:
            return
        request, outcome = structs.replace(ping.request, usage=usage), _outcome(ping.request, usage)
        price = _price(request)
        self._store.pings.put(Ping(ping.session, request, price.cost(usage) if price else ping.usd, outcome))
        if reason := _REASONS.get(outcome):
            log.warning("No more pings in session %s: %s.", ping.session, reason)

    def as_json(self, now: float) -> dict[str, Any] | None:
        """None without the flag."""
        if not self.is_on:
            return None
        today = [ping for ping in self._today(now) if ping.outcome is not Outcome.FAILED]
        stopped = [
            {
                "session": ping.session,
                "at": ping.request.at,
                "cause": ping.outcome,
                "reason": _REASONS[ping.outcome],
            }
            for ping in self._store.pings.faults_since(now - 7 * _DAY)
        ]
        return {
            "pings": len(today),
            "usd": round(_usd(today), 6),
            "cap_usd": self._usd_a_day,
            "stopped": stopped,
        }

    def _today(self, now: float) -> list[Ping]:
        recent = self._store.pings.since(now - 2 * _DAY)
        return [ping for ping in recent if day_of(ping.request.at) == day_of(now)]


def _outcome(expected: SentRequest, usage: Usage) -> Outcome:
    """Every ping writes the last answer. What counts is whether it read all before that."""
    if not usage.prompt:
        return Outcome.FAILED
    cache = PromptCache()
    cache.add(structs.replace(expected, usage=Usage(cache_read=expected.usage.cache_read)))
    if cache.tokens_rebuilt(usage):
        return Outcome.WRITE
    return Outcome.LONG_ANSWER if usage.output > _LONG_ANSWER_TOKENS else Outcome.READ


def _price(request: SentRequest) -> Price | None:
    with suppress(InrunError):  # A bad price in the settings must not stop folding.
        return price_when_sent(request)
    return None


def _usd(pings: list[Ping]) -> float:
    return sum(ping.usd for ping in pings)
