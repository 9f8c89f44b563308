"""What a session that starts now leaves behind the host's tool search. It is ready before any hook asks."""

from collections.abc import Mapping
from typing import Any

from inrun.analysis.deferring import Deferral
from inrun.live.backoff import Backoff
from inrun.settings import Options


class Deferrals:
    def __init__(self, options: Options, backoff: Backoff) -> None:
        self._options, self._backoff = options, backoff
        self._by_host: Mapping[str, Deferral] = {}
        # What an earlier server chose. It serves the sessions that start before the first scan ends.
        self.remembered: Mapping[str, Deferral] = {}
        self._why_undecided = "inrun is still reading your history"
        # What agents have called, each with whether the scan under way will show it.
        self._used: dict[tuple[str, str], bool] = {}
        self._without_search: set[str] = set()

    @property
    def is_on(self) -> bool:
        return self._options.defer_tools and self._options.optimize

    def scan_begins(self) -> None:
        self._used = dict.fromkeys(self._used, True)

    def adopt(self, by_host: Mapping[str, Deferral], why_none: str) -> None:
        self._by_host, self._why_undecided, self.remembered = by_host, why_none, {}
        self._used = {key: False for key, was_scanned in self._used.items() if not was_scanned}

    def note_use(self, host: str, extra: str) -> None:
        if self.is_on:
            self._used[host, extra] = False

    def sizes(self, host: str) -> Mapping[str, int]:
        """In tokens, of all that the latest scan chose."""
        return (self._by_host or self.remembered).get(host, Deferral({})).extras

    def for_new_session(self, host: str, can_search: bool) -> Mapping[str, int]:
        (self._without_search.discard if can_search else self._without_search.add)(host)
        return self._of(host).extras

    def _of(self, host: str) -> Deferral:
        if not self.is_on or not (decided := (self._by_host or self.remembered).get(host)):
            return Deferral({})
        if host in self._without_search:
            return Deferral({}, "the latest session had no tool search")
        if self._backoff.has_stopped("deferring"):
            return Deferral({}, "inrun has backed off, as tool searches cost more than deferring saved")
        unused = {name: tokens for name, tokens in decided.extras.items() if (host, name) not in self._used}
        return Deferral(unused, "" if unused else decided.why_none or "each tool has been used")

    def as_json(self) -> dict[str, Any] | None:
        """None without the flag."""
        if not self._options.defer_tools:
            return None
        deferrals = [self._of(host) for host in self._by_host]
        extras = {name: tokens for each in deferrals for name, tokens in each.extras.items()}
        why_none = "; ".join(each.why_none for each in deferrals) or self._why_undecided
        return {
            "deferred": extras,
            "why_none": None if extras else why_none if self.is_on else "it needs --optimize",
        }
