"""Where a model's refetches have cost more than folds or trims saved, inrun stops making them."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Literal

from inrun.analysis.savings import Balance, balances
from inrun.errors import InrunError
from inrun.live.backlog import Backlog
from inrun.prices import Price, price_of
from inrun.store import Store, StoreError
from inrun.trace import SentRequest
from inrun.trace.usage import Charges

log = logging.getLogger(__name__)

Kind = Literal["folds", "trims", "deferring"]

# Older requests drop out, so a model gets another try in time.
_REQUESTS_JUDGED = 2000
_FEWEST_REFETCHES = 10
_SECONDS_KEPT = 60


Stopped = set[tuple[str, Kind]]


class _Evidence:
    def __init__(self) -> None:
        self._totals: defaultdict[str, Balance] = defaultdict(Balance)
        self._refetches: Counter[tuple[str, Kind]] = Counter()
        self._prices: dict[tuple[str, str, Charges | None], Price | None] = {}

    def gather(self, store: Store) -> Iterator[None]:
        """Pauses after each session."""
        for requests in store.requests.latest_by_session(_REQUESTS_JUDGED):
            self._count_refetches(requests)
            yield
        # Prices are slow to load, and mostly there is nothing to judge.
        if max(self._refetches.values(), default=0) < _FEWEST_REFETCHES:
            return
        for requests in store.requests.latest_by_session(_REQUESTS_JUDGED):
            for request, balance in zip(requests, balances(requests, self._price), strict=True):
                self._totals[request.model] += balance
            yield

    def _count_refetches(self, requests: list[SentRequest]) -> None:
        for before, request in pairwise(requests):
            self._refetches[request.model, "folds"] += request.carried.refetched > before.carried.refetched
            self._refetches[request.model, "trims"] += (
                request.carried.refetched_trims > before.carried.refetched_trims
            )
            self._refetches[request.model, "deferring"] += request.carried.searched > before.carried.searched

    def _price(self, request: SentRequest) -> Price | None:
        if (key := (request.model, request.provider, request.charges)) not in self._prices:
            self._prices[key] = None
            with suppress(InrunError):  # A bad price in the settings must not stop the hooks.
                self._prices[key] = price_of(request.model, request.provider, charges=request.charges)
        return self._prices[key]

    def verdict(self) -> Stopped:
        return {
            (model, kind)
            for (model, kind), count in self._refetches.items()
            if count >= _FEWEST_REFETCHES and _net(self._totals[model], kind) < 0
        }


def _net(balance: Balance, kind: Kind) -> float:
    return {"folds": balance.of_folds, "trims": balance.of_trims, "deferring": balance.of_deferring}[kind]


def backed_off(store: Store) -> Stopped:
    evidence = _Evidence()
    for _ in evidence.gather(store):
        pass
    return evidence.verdict()


class Backoff:
    def __init__(self, store: Store, backlog: Backlog) -> None:
        self._store, self._backlog = store, backlog
        self._stopped: Stopped = set()
        self._judged_at = time.monotonic()
        with suppress(StoreError):  # Hooks then fail too, and say why.
            self._adopt(backed_off(store))

    def allows(self, model: str, kind: Kind) -> bool:
        return (model, kind) not in self._latest()

    def has_stopped(self, kind: Kind) -> bool:
        """For any model: for what is decided before a session's model is known."""
        return any(stopped == kind for _, stopped in self._latest())

    def _latest(self) -> Stopped:
        if time.monotonic() - self._judged_at > _SECONDS_KEPT:
            self._backlog.add(self._judge_again())
            self._judged_at = time.monotonic()
        return self._stopped

    def _judge_again(self) -> Iterator[None]:
        evidence = _Evidence()
        yield from evidence.gather(self._store)
        self._adopt(evidence.verdict())

    def _adopt(self, stopped: Stopped) -> None:
        for name, what in stopped - self._stopped:
            log.warning("No new %s for %s: its refetches cost more than they saved.", what, name)
        self._stopped = stopped
