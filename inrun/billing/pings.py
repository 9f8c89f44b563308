"""When a ping that keeps a paused agent's cache warm is worth its price. Live runs and replays both use this.

A pause runs from one request of a main agent to its next. The rules kept here:
- A ping goes shortly before the cache expires, and only if its expected gain is positive.
- None starts once those of the pause have cost half of the rebuild, or those of the day their allowance.
- A model without a price gets none, since neither cap could be kept.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import prod
from typing import Literal, NamedTuple

from inrun.prices import Price

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
# Lengths of pause, in seconds. Those that end before the first ping of a five-minute cache are not learnt.
SHORTEST_PAUSE = 270
_EDGES = (0, SHORTEST_PAUSE, 540, 900, 1800, _HOUR, 2 * _HOUR, 4 * _HOUR, _DAY)
_DAYS_JUDGED = 90
# At each length, the rates that are assumed count as this many of the user's own pauses.
_WEIGHT_OF_ASSUMED = 10
# The ping's own words, and its answer with a little thinking.
PING_INPUT_TOKENS, PING_OUTPUT_TOKENS = 50, 50
_MOST_PINGS_AHEAD = 50

Refusal = Literal["no_price", "day_cap", "pause_cap", "no_gain"]


class Pause(NamedTuple):
    """`ended` is infinite if no request has followed. One `mid_turn` waits for a tool or an approval."""

    began: float
    ended: float
    mid_turn: bool = False


@dataclass(frozen=True, slots=True)
class ReturnRates:
    """For each span between two lengths of pause: the share of those that reached it which ended in it."""

    after_a_turn: tuple[float, ...]
    mid_turn: tuple[float, ...]
    # How many of the user's own pauses stand behind them.
    learnt_from: int = 0

    def still_away(self, seconds: float, mid_turn: bool) -> float:
        """The share of pauses that last longer."""
        shares = self.mid_turn if mid_turn else self.after_a_turn
        span = bisect_right(_EDGES, seconds) - 1
        away = prod(1 - share for share in shares[:span])
        if span == len(shares):
            return away
        part = (seconds - _EDGES[span]) / (_EDGES[span + 1] - _EDGES[span])
        return away * float((1 - shares[span]) ** part)

    def blended_with(self, pauses: Iterable[Pause], now: float) -> "ReturnRates":
        """From what was known of the recent ones at `now`. The more there are, the less these rates count."""
        recent = [pause for pause in pauses if SHORTEST_PAUSE < now - pause.began < _DAYS_JUDGED * _DAY]
        return ReturnRates(
            _blend(self.after_a_turn, [pause for pause in recent if not pause.mid_turn], now),
            _blend(self.mid_turn, [pause for pause in recent if pause.mid_turn], now),
            len(recent),
        )


def _blend(assumed: tuple[float, ...], pauses: list[Pause], now: float) -> tuple[float, ...]:
    shares = [assumed[0]]
    for share, (start, end) in zip(assumed[1:], pairwise(_EDGES[1:]), strict=True):
        # One that is still going on says nothing about the lengths that it has yet to pass.
        pauses = [each for each in pauses if each.ended - each.began > start and each.began + end <= now]
        ended = sum(each.ended - each.began <= end for each in pauses)
        shares.append((ended + share * _WEIGHT_OF_ASSUMED) / (len(pauses) + _WEIGHT_OF_ASSUMED))
    return tuple(shares)


# Measured on 59 public Claude Code sessions. A session's end counts as a pause that nobody came back from.
USUAL_RATES = ReturnRates(
    after_a_turn=(0.55, 0.25, 0.13, 0.17, 0.16, 0.12, 0.06, 0.06),
    mid_turn=(0.98, 0.46, 0.29, 0.41, 0.25, 0.33, 0.25, 0.5),
)


def ping_interval(life: float) -> float:
    """The seconds from the last request or ping to the next ping."""
    return life - min(_MINUTE, life / 10)


def day_of(at: float) -> date:
    """The local day whose allowance a ping counts against."""
    return date.fromtimestamp(at)


@dataclass(frozen=True, slots=True)
class PausedContext:
    """`tokens` are cached for `life` seconds. A trim would take `trimmable` of them once they are cold.

    A ping also sends the `unread` tokens after them, at the full price.
    """

    tokens: float
    price: Price | None
    life: float
    trimmable: float = 0
    mid_turn: bool = False
    unread: float = 0

    @property
    def ping_usd(self) -> float:
        if not self.price:
            return 0
        price = self.price.for_prompt(round(self.tokens))
        own = (self.unread + PING_INPUT_TOKENS) * price.input + PING_OUTPUT_TOKENS * price.output
        return self.tokens * price.cache_read + own

    @property
    def rebuild_usd(self) -> float:
        """What the next request costs more if it finds the cache cold."""
        if not self.price:
            return 0
        left = max(0, self.tokens - self.trimmable)
        cold, warm = (self.price.for_prompt(round(tokens)) for tokens in (left, self.tokens))
        write = cold.cache_write_1h if self.life >= _HOUR else cold.cache_write
        return max(0, left * write - self.tokens * warm.cache_read)


@dataclass(frozen=True, slots=True)
class PingPolicy:
    usd_a_day: float
    rates: ReturnRates = USUAL_RATES

    def refusal(
        self, context: PausedContext, idle_seconds: float, pause_usd: float, today_usd: float
    ) -> Refusal | None:
        """Why the ping that is due `idle_seconds` into a pause must not go; None sends it.

        `pause_usd` and `today_usd` are what earlier pings cost: in this pause, and today in all sessions.
        """
        if not context.ping_usd:
            return "no_price"
        if today_usd >= self.usd_a_day:
            return "day_cap"
        if pause_usd and pause_usd >= context.rebuild_usd / 2:
            return "pause_cap"
        return None if self.expected_gain(context, idle_seconds, pause_usd, today_usd) > 0 else "no_gain"

    def expected_gain(
        self, context: PausedContext, idle_seconds: float, pause_usd: float = 0, today_usd: float = 0
    ) -> float:
        """In dollars, of this ping and of as many after it as are best, since it makes those possible."""

        def away(seconds: float) -> float:
            return self.rates.still_away(seconds, context.mid_turn)

        cost, rebuild, interval = context.ping_usd, context.rebuild_usd, ping_interval(context.life)
        allowed = min(rebuild / 2 - pause_usd, self.usd_a_day - today_usd)
        away_now, away_at_expiry = away(idle_seconds), away(idle_seconds + context.life - interval)
        spent, gains = 0.0, []
        for number in range(_MOST_PINGS_AHEAD):
            at = idle_seconds + number * interval
            spent += cost * away(at)
            gains.append(rebuild * (away_at_expiry - away(at + context.life)) - spent)
            if (number + 1) * cost >= allowed:
                break
        return max(gains) / away_now if away_now else -cost

    def pings_in(self, pause: Pause, context: PausedContext, usd_by_day: dict[date, float]) -> int:
        """How many a recorded pause would have had. Their cost is added to `usd_by_day`."""
        count, interval = 0, ping_interval(context.life)
        while (at := pause.began + (count + 1) * interval) < pause.ended:
            today = usd_by_day.get(day := day_of(at), 0)
            if self.refusal(context, at - pause.began, count * context.ping_usd, today):
                break
            usd_by_day[day] = today + context.ping_usd
            count += 1
        return count
