"""Where a model's refetches have cost more than folds or trims saved, inrun stops making them."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from inrun.analysis.savings import Balance, balances
from inrun.live.backlog import Backlog
from inrun.store import Store, StoreError
from inrun.trace import SentRequest

log = logging.getLogger(__name__)

Kind = Literal["folds", "trims"]

# Older requests drop out, so a model gets another try in time.
_REQUESTS_JUDGED = 2000
_FEWEST_REFETCHES = 10
_SECONDS_KEPT = 60


Stopped = set[tuple[str, Kind]]


class _Evidence:
    def __init__(self) -> None:
        self._totals: defaultdict[str, Balance] = defaultdict(Balance)
        self._refetches: Counter[tuple[str, Kind]] = Counter()

    def gather(self, store: Store) -> Iterator[None]:
        """Pauses after each session."""
        for requests in store.requests.latest_by_session(_REQUESTS_JUDGED):
            self._add(requests)
            yield

    def _add(self, requests: list[SentRequest]) -> None:
        for before, request, balance in zip(
            [requests[0], *requests], requests, balances(requests), strict=False
        ):
            self._totals[request.model] += balance
            self._refetches[request.model, "folds"] += request.carried.refetched > before.carried.refetched
            self._refetches[request.model, "trims"] += (
                request.carried.refetched_trims > before.carried.refetched_trims
            )

    def verdict(self) -> Stopped:
        return {
            (model, kind)
            for (model, kind), count in self._refetches.items()
            if count >= _FEWEST_REFETCHES
            and (self._totals[model].of_folds if kind == "folds" else self._totals[model].of_trims) < 0
        }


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
        if time.monotonic() - self._judged_at > _SECONDS_KEPT:
            self._backlog.add(self._judge_again())
            self._judged_at = time.monotonic()
        return (model, kind) not in self._stopped

    def _judge_again(self) -> Iterator[None]:
        evidence = _Evidence()
        yield from evidence.gather(self._store)
        self._adopt(evidence.verdict())

    def _adopt(self, stopped: Stopped) -> None:
        for name, what in stopped - self._stopped:
            log.warning("No new %s for %s: its refetches cost more than they saved.", what, name)
        self._stopped = stopped
