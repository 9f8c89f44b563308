"""A period's advice, kept while its bill and all settings stay about the same."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from inrun.advice.period.storage import kept, stamp_of
from inrun.billing import Cost
from inrun.history import Entry
from inrun.hosts import all_hosts
from inrun.hosts.executables import fingerprint
from inrun.settings import Folders, Options

# A project's own settings, or a newer host, can change the advice too.
_SECONDS_KEPT = 86_400
# The replay is an estimate, which so few tokens more or less do not move.
_MOST_DRIFT = 0.01


@dataclass(frozen=True)
class WorthChanging:
    """`saved` holds for this change alone. If `sampled`, a part of it is scaled up from a sample."""

    name: str
    title: str
    command: str
    gives_up: str
    loses_context: bool = False
    saved: Cost = field(default_factory=Cost)
    sampled: bool = False


class _Advice(Struct):
    at: float
    # By session.
    tokens: dict[str, int]
    changes: list[WorthChanging]


class KeptChanges:
    """`scope` tells one report from another, so that each keeps its own."""

    def __init__(
        self, folders: Folders, entries: Sequence[Entry], options: Options, edition: object, scope: object
    ) -> None:
        self._folders, self._name = folders, stamp_of("changes", scope)
        self._tokens = {entry.id: sum([r.usage.prompt for r in entry.requests]) for entry in entries}
        files = [file for host in all_hosts() for file in host.settings_files() if file.exists()]
        levers = options.optimize, options.trim, options.trim_all, options.trim_when, options.defer_tools
        pings = options.keep_warm, options.keep_warm_usd
        self._stamp = stamp_of(edition, levers, pings, list(map(fingerprint, files)))

    def get(self) -> list[WorthChanging] | None:
        advice = kept(_Advice).get(self._folders.periods, {self._name: self._stamp}).get(self._name)
        if not advice or not 0 <= time.time() - advice.at < _SECONDS_KEPT:
            return None
        then, now = advice.tokens, self._tokens
        drift = sum(abs(now.get(session, 0) - then.get(session, 0)) for session in {*then, *now})
        return advice.changes if drift <= _MOST_DRIFT * sum(now.values()) else None

    def put(self, changes: list[WorthChanging]) -> None:
        kept(_Advice).put(
            self._folders.periods, [(self._name, self._stamp, _Advice(time.time(), self._tokens, changes))]
        )
