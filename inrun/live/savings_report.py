"""The savings of the sessions that the store knows, as `inrun savings --json` gives them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from inrun.analysis.savings import SessionSaving, session_saving
from inrun.billing.gaps import is_lower_bound
from inrun.live.backoff import Stopped, backed_off
from inrun.prices import Price, price_of
from inrun.store import Store
from inrun.trace import SentRequest


@dataclass(frozen=True, slots=True)
class _Figures:
    folds: int = 0
    chars: int = 0
    refetches: int = 0
    trims: int = 0
    pings: int = 0
    saving: SessionSaving = SessionSaving()  # noqa: RUF009 - frozen

    def __add__(self, other: "_Figures") -> "_Figures":
        return _Figures(
            self.folds + other.folds,
            self.chars + other.chars,
            self.refetches + other.refetches,
            self.trims + other.trims,
            self.pings + other.pings,
            self.saving + other.saving,
        )

    def as_json(self) -> dict[str, Any]:
        saving, balance = self.saving, self.saving.balance
        return {
            "folds": self.folds,
            "chars_saved": self.chars,
            "refetches": self.refetches,
            "trims": self.trims,
            "pings": self.pings,
            "billed_input_tokens": round(saving.billed_input),
            "billed_tokens_saved": round(balance.net),
            "usd_saved": None if saving.unpriced and not saving.usd else round(saving.usd, 6),
            "unpriced_models": sorted(saving.unpriced),
            "lower_bound": is_lower_bound(saving.unpriced),
            "parts": {
                "folds": round(balance.folds),
                "trims": round(balance.trims),
                "deferring": round(balance.deferring),
                "tool_searches": -round(balance.searches),
                "kept_warm": round(balance.kept_warm),
                "pings": -round(balance.pings),
                "working_set": -round(balance.block),
                "refetches": -round(balance.refetches + balance.trim_refetches),
                "cache_rebuilds": -round(balance.rebuilds + balance.trim_rebuilds),
            },
        }


def savings_report(store: Store) -> dict[str, Any]:
    sessions = []
    total_real = total_observed = _Figures()
    for session in store.requests.sessions():
        requests, pings = store.requests.of(session.id), store.pings.billed(session.id)
        real, observed = (
            _Figures(
                *store.decisions.counts(session.id, mode),
                0 if mode else store.trims.count(session.id),
                0 if mode else len(pings),
                priced_saving(requests, mode, pings),
            )
            for mode in (False, True)
        )
        total_real, total_observed = total_real + real, total_observed + observed
        sessions.append(
            {
                "session": session.id,
                "host": session.host,
                "project": session.project,
                "started": _time(requests[0]).isoformat(timespec="seconds"),
                "requests": len(requests),
                **real.as_json(),
                "would_have": observed.as_json(),
            }
        )
    stopped = backed_off(store)
    return {
        "sessions": sessions,
        "totals": {**total_real.as_json(), "would_have": total_observed.as_json()},
        "models": _by_model(store, stopped),
        "deferring_backed_off": any(kind == "deferring" for _, kind in stopped),
        "price_sources": {
            model: price.source
            for model, provider in store.requests.models()
            if (price := price_of(model, provider))
        },
    }


def priced_saving(
    requests: Sequence[SentRequest], observed: bool, pings: Sequence[SentRequest] = ()
) -> SessionSaving:
    """Of one session, with each request at the price of its time."""
    return session_saving(requests, price_when_sent, observed, pings)


def _by_model(store: Store, stopped: Stopped) -> list[dict[str, Any]]:
    return [
        {
            "model": model,
            "kind": kind,
            "count": count,
            "refetches": refetches,
            "refetch_rate": round(refetches / count, 4),
            "backed_off": (model, kind) in stopped,
        }
        for kind, counts in (
            ("folds", store.decisions.counts_by_model()),
            ("trims", store.trims.counts_by_model()),
        )
        for model, (count, refetches) in sorted(counts.items())
    ]


def _time(request: SentRequest) -> datetime:
    return datetime.fromtimestamp(request.at, UTC)


def price_when_sent(request: SentRequest) -> Price | None:
    price = price_of(request.model, request.provider, _time(request), request.charges)
    return price and price.for_prompt(request.usage.prompt)
