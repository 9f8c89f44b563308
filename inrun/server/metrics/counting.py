"""Brings the ledger up to date with the sessions that have changed."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import cache

from inrun.history import Billed, Entry, Totals
from inrun.history.following import Follower
from inrun.history.index import Index
from inrun.history.pricing import prices_edition
from inrun.live.savings_report import priced_saving
from inrun.server.metrics.series import (
    BILLED,
    COST,
    REQUESTS,
    SAVED_TOKENS,
    SAVED_USD,
    TOKENS,
    UNPRICED,
    Figures,
    Series,
    public_name,
)
from inrun.server.metrics.totals import ExportedTotals
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by
from inrun.store import Store
from inrun.trace import SentRequest

_KINDS_OF_TOKEN = ("input", "output", "reasoning", "cache_read", "cache_write")
# A stored request is revised while its answer streams, and keeps its time.
_SETTLING_SECONDS = 900


class Counting:
    def __init__(self, folders: Folders, index: Index, ledger: ExportedTotals) -> None:
        self._folders, self._index, self._ledger = folders, index, ledger
        self._follow(prices_edition())

    def catch_up(self) -> None:
        if (edition := prices_edition()) != self._edition:
            self._follow(edition)
        stamps = self._ledger.stamps()
        self._count_costs(stamps)
        with closing(Store(self._folders.database)) as store:
            self._count_savings(store, stamps)

    def _follow(self, edition: str) -> None:
        # An unreadable file is the recorder's to tell of, and `inrun sessions`'s.
        self._follower, self._edition = Follower(self._index, lambda _: None), edition

    def _count_costs(self, stamps: dict[str, str]) -> None:
        entries: list[Entry] = []
        # Only in the last listing is it sure which session a forked request belongs to.
        for listing in self._follower.scan():
            entries = listing
        began = self._ledger.began
        for entry in entries:
            if not entry.requests or entry.requests[-1].at < began:
                continue
            subject = f"cost {entry.id}"
            stamp = f"{self._edition} {entry.size} {entry.ended} {len(entry.requests)}"
            if stamps.get(subject) != stamp:
                requests = [request for request in entry.requests if request.at >= began]
                self._ledger.record(subject, stamp, _costs(entry.host, requests))

    def _count_savings(self, store: Store, stamps: dict[str, str]) -> None:
        began, now, is_left_out = self._ledger.began, time.time(), cache(opted_out_by)
        for session in store.requests.sessions():
            latest = max(store.requests.latest_time(session.id), store.pings.latest_use(session.id))
            subject = f"savings {session.id}"
            stamp = f"{self._edition} {min(now, latest + _SETTLING_SECONDS)}"
            if latest >= began and stamps.get(subject) != stamp and not is_left_out(session.project):
                figures = _savings(
                    session.host, store.requests.of(session.id), store.pings.billed(session.id), began
                )
                self._ledger.record(subject, stamp, figures)


def _costs(host: str, requests: Sequence[Billed]) -> Figures:
    by_model = defaultdict(list)
    for request in requests:
        by_model[public_name(request.model)].append(request)
    figures: Figures = {}
    for model, own in by_model.items():
        # Not `host`, which several back ends keep for the machine.
        totals, of = Totals.of(own), {"agent_host": host, "model": model}
        figures[Series.of(REQUESTS, **of)] = totals.requests
        figures[Series.of(UNPRICED, **of)] = sum(request.cost_usd is None for request in own)
        if totals.cost_usd is not None:
            figures[Series.of(COST, **of)] = totals.cost_usd
        for kind in _KINDS_OF_TOKEN:
            figures[Series.of(TOKENS, **of, kind=kind)] = getattr(totals.usage, kind)
    return figures


def _savings(
    host: str, requests: Sequence[SentRequest], pings: Sequence[SentRequest], began: float
) -> Figures:
    """What a request saves depends on those before it, so the earlier part is taken off the whole."""
    earlier, earlier_pings = ([each for each in sent if each.at < began] for sent in (requests, pings))
    figures: Figures = {}
    for mode, observed in (("real", False), ("observed", True)):
        whole, before = (
            priced_saving(requests, observed, pings),
            priced_saving(earlier, observed, earlier_pings),
        )
        figures[Series.of(SAVED_TOKENS, agent_host=host, mode=mode)] = whole.balance.net - before.balance.net
        if whole.usd or not whole.unpriced:
            figures[Series.of(SAVED_USD, agent_host=host, mode=mode)] = whole.usd - before.usd
        if not observed:
            figures[Series.of(BILLED, agent_host=host)] = whole.billed_input - before.billed_input
    return figures
