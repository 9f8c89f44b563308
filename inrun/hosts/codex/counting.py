"""Finds the requests that a thread was billed for. The first scan and a full read both count with this.

New rollouts have a `token_usage_record` for each request. Old ones have only running totals, in
`token_count` events, which repeat, can go missing, and in a fork begin with the parent's.
"""

from operator import sub
from typing import Annotated, Any

import msgspec
from msgspec import Struct, structs

from inrun.hosts.codex import NAME
from inrun.hosts.codex.records import Meta, Record
from inrun.hosts.decoding import TokenCount
from inrun.hosts.fields import string
from inrun.trace import MAIN, Charges, Usage
from inrun.trace.digest import Billed
from inrun.trace.limit_reading import LimitReading

_STANDARD_TIERS = ("", "auto", "default")
# A UUID of version 7 starts with its time, in this many characters, and then has its version.
_TIME_CHARS = 13
_SECONDS_TO_REPLAY = 1


class _Tokens(Struct, frozen=True, gc=False):
    """The input includes what was cached and written, and the output includes reasoning."""

    input_tokens: TokenCount = 0
    cached_input_tokens: TokenCount = 0
    cache_write_input_tokens: TokenCount = 0
    output_tokens: TokenCount = 0
    reasoning_output_tokens: TokenCount = 0

    def less(self, other: "_Tokens") -> "_Tokens | None":
        """None if any count would be negative."""
        counts = list(map(sub, structs.astuple(self), structs.astuple(other)))
        return _Tokens(*counts) if min(counts) >= 0 else None

    @property
    def usage(self) -> Usage:
        read, written = self.cached_input_tokens, self.cache_write_input_tokens
        reasoning = self.reasoning_output_tokens
        return Usage(
            input=max(0, self.input_tokens - read - written),
            output=max(0, self.output_tokens - reasoning),
            cache_read=read,
            cache_write=written,
            reasoning=reasoning,
        )


class _UsageRecord(Struct):
    usage: _Tokens
    response_id: str = ""
    thread_id: str = ""
    model: str | None = None


class _Info(Struct, gc=False):
    total_token_usage: _Tokens
    last_token_usage: _Tokens


class _Window(Struct, gc=False):
    used_percent: Annotated[float, msgspec.Meta(ge=0, le=1e6)]
    window_minutes: Annotated[int, msgspec.Meta(ge=0, le=10**7)] | None = None
    resets_at: Annotated[float, msgspec.Meta(ge=0, le=1e10)] | None = None


class _Limits(Struct, gc=False):
    limit_id: str | None = None
    primary: _Window | None = None
    secondary: _Window | None = None


class _Totals(Struct, gc=False):
    info: _Info | None = None


class _Limited(Struct, gc=False):
    rate_limits: _Limits | None = None


class _Turn(Struct):
    turn_id: str | None = None
    model: str | None = None
    thread_settings: Any = None


class Counter(Struct):
    """One thread's. It is stored between two skims, so it holds no text of the conversation."""

    thread: str
    opened: float = 0
    provider: str = "openai"
    model: str = "unknown"
    tier: str = ""
    is_headless: bool = False
    has_meta: bool = False
    # Still in the copy of its parent's history that a fork begins with.
    is_replaying: bool = False
    has_records: bool = False
    total: _Tokens | None = None
    # Of the answer whose usage is yet to come. Its time is 0 if there is none.
    answered_at: float = 0
    calls_tools: bool = False
    web_searches: int = 0
    is_answering: bool = False
    counted: set[str] = set()

    def begin(self, meta: Meta, at: float) -> None:
        self.thread, self.opened, self.has_meta = meta.id, at, True
        self.provider = meta.model_provider or self.provider
        self.is_headless = meta.originator == "codex_exec"
        self.has_records = meta.history_base is not None
        self.is_replaying = meta.forked_from_id is not None and meta.history_base is None

    def add(self, record: Record) -> list[Billed]:
        """The requests that this record is the first to tell of."""
        if record.is_from_the_model:
            if not self.is_answering:
                self._forget_the_answer()
                self.answered_at, self.is_answering = record.at, True
            self.calls_tools |= record.is_call
            self.web_searches += record.kind == "web_search_call"
        elif record.kind.endswith("_output"):
            self.is_answering = False
        elif record.kind == "token_count" and not self.has_records:
            return self._growth(record)
        elif record.kind == "token_usage_record":
            return self._recorded(record)
        elif record.kind == "task_started":
            self._forget_the_answer()
            self.is_replaying = self.is_replaying and not self._is_own_turn(record)
        elif record.kind == "turn_context":
            self.model = record.payload(_Turn).model or self.model
        elif record.kind == "thread_settings_applied":
            self.tier = string(record.payload(_Turn).thread_settings, "service_tier")
        return []

    def _is_own_turn(self, started: Record) -> bool:
        turn = started.payload(_Turn).turn_id or ""
        if turn[_TIME_CHARS:].startswith("-7"):
            return turn[:_TIME_CHARS] >= self.thread[:_TIME_CHARS]
        return started.at > self.opened + _SECONDS_TO_REPLAY

    def _recorded(self, record: Record) -> list[Billed]:
        recorded = record.payload(_UsageRecord)
        name = recorded.response_id or f"{self.thread}-{record.at}"
        is_a_copy = self.is_replaying and recorded.thread_id != self.thread
        if is_a_copy or name in self.counted:
            return []
        self.has_records, self.model = True, recorded.model or self.model
        return [self._bill(name, recorded.usage, record.at)]

    def _growth(self, record: Record) -> list[Billed]:
        if not (info := record.payload(_Totals).info):
            return []
        before, last, self.total = self.total, info.last_token_usage, info.total_token_usage
        if self.is_replaying or before == self.total:
            return []
        # Totals that fall have begun again.
        growth = (before and self.total.less(before)) or last
        # They grow by more than the last request when an event was lost.
        lost = growth.less(last) if growth != last else None
        requests = []
        if lost and lost.input_tokens and last.input_tokens:
            at, growth = self.answered_at or record.at, last
            requests.append(self._request(self._next_name(), lost, at, calls_tools=True))
        if growth.input_tokens or growth.output_tokens:
            requests.append(self._bill(self._next_name(), growth, record.at))
        return requests

    def _next_name(self) -> str:
        return f"{self.thread}-{len(self.counted) + 1}"

    def _bill(self, name: str, tokens: _Tokens, at: float) -> Billed:
        request = self._request(name, tokens, self.answered_at or at, self.calls_tools, self.web_searches)
        self._forget_the_answer()
        return request

    def _request(self, name: str, tokens: _Tokens, at: float, calls_tools: bool, searches: int = 0) -> Billed:
        self.counted.add(name)
        mode = "" if self.tier in _STANDARD_TIERS else self.tier
        return Billed(
            name,
            MAIN,
            at,
            self.model,
            self.provider,
            tokens.usage,
            charges=Charges(mode, web_searches=searches) if mode or searches else None,
            calls_tools=calls_tools,
            headless=self.is_headless,
        )

    def _forget_the_answer(self) -> None:
        self.answered_at, self.calls_tools, self.web_searches, self.is_answering = 0, False, 0, False


def limit_readings(token_count: Record) -> list[LimitReading]:
    """Of the plan as a whole. A model may have a limit of its own, under another id."""
    limits = token_count.payload(_Limited).rate_limits if b'"used_percent"' in token_count.text else None
    if not limits or limits.limit_id not in (None, "codex"):
        return []
    return [
        LimitReading(
            NAME,
            name,
            each.used_percent,
            each.resets_at,
            token_count.at,
            60 * (each.window_minutes or 0) or None,
        )
        for name, each in (("primary", limits.primary), ("secondary", limits.secondary))
        if each
    ]
