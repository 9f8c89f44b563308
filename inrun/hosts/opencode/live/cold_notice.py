"""Tells OpenCode 2's terminal when a large context has gone cold, and what the next prompt will cost."""

import time
from collections.abc import Callable

from msgspec import Struct

from inrun.hosts.opencode.hourly_writes import HourlyWrites
from inrun.hosts.opencode.payloads import Model
from inrun.hosts.opencode.stored import Time, Times, Tokens
from inrun.prices import cache_life, price_of
from inrun.trace import Usage

LARGE_TOKENS = 50_000
_PRICE_LOOKUP_SECONDS = 3


class Pause(Struct, frozen=True, rename="camel"):
    """A session that waits for a prompt. `tokens` are its latest answer's, and `model` the selected one."""

    session: str
    directory: str
    began: Time
    model: Model
    last_request: Times
    tokens: Tokens
    has_waited: bool = False


class Notice(Struct, frozen=True, rename="camel", omit_defaults=True):
    """What to show, or when to ask again. With neither, this pause gets no notice."""

    message: str = ""
    wait_seconds: float = 0


def cold_notice(pause: Pause, idle_seconds: float, tokens_trimmed: Callable[[], float | None]) -> Notice:
    """`tokens_trimmed` gives what would go before a prompt that was sent now, or None if that is unknown."""
    last, life = pause.tokens.usage, _cache_life(pause)
    tokens = last.prompt + last.output + last.reasoning
    if tokens < LARGE_TOKENS or life is None:
        return Notice()
    # Asked first, since the server has another process look a new model up.
    price = price_of(pause.model.id, pause.model.provider)
    if idle_seconds <= life:
        return Notice(wait_seconds=life - idle_seconds + 0.1)
    if price is None and not pause.has_waited:
        return Notice(wait_seconds=_PRICE_LOOKUP_SECONDS)
    trimmed = tokens_trimmed()
    tokens = max(0, round(tokens - (trimmed or 0)))
    message = f"The cache has expired. Your next prompt sends {tokens / 1000:,.0f}k tokens again"
    message += " after trimming" if trimmed else ""
    if price and (usd := price.input_cost(_as_rewritten(tokens, pause))):
        message += f", for about ${usd:,.2f}"
    return Notice(message + (", less what inrun trims." if trimmed is None else "."))


def _cache_life(pause: Pause) -> int | None:
    """The longest that the provider offers, unless the config shows that it is the usual one."""
    provider, model = pause.model.provider, pause.model.id
    if (life := cache_life(provider, model)) is None:
        return None
    config = HourlyWrites(pause.directory, pause.began / 1000)
    is_hourly = config.marked(Usage(cache_write=1), provider, model, v2=True).cache_write_1h
    return life.usual if not is_hourly and config.shows_the_life(provider, model, v2=True) else life.longest


def _as_rewritten(tokens: int, pause: Pause) -> Usage:
    """A provider that charges nothing for a write has the price of input for it."""
    config = HourlyWrites(pause.directory, time.time())
    return config.marked(Usage(cache_write=tokens), pause.model.provider, pause.model.id, v2=True)
