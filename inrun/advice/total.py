"""The one total of all that inrun changed, which every command and the page show."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash
from msgspec import DecodeError, Struct, json

from inrun import __version__
from inrun.advice.tune.following import follow_the_files
from inrun.advice.tune.record import Written
from inrun.edits import Editor, disk
from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.hosts.executables import fingerprint
from inrun.prices import own_prices
from inrun.prices.kept import list_edition, quotes
from inrun.settings import Folders
from inrun.store import Store
from inrun.trace import Usage, iso

if TYPE_CHECKING:
    from inrun.advice.tune.estimate import Estimate
    from inrun.analysis.tuning import Chain, Change

_Json = dict[str, Any]

# So much takes about a tenth of a second.
_FEW_REQUESTS, _FEW_BYTES = 300, 2_000_000
# Between a request's time in the store and in its host's history.
_MOST_SECONDS_APART = 900


class _Kept(Struct):
    at: float
    basis: str
    total: _Json


class _Inputs:
    """All that the total depends on, as far as that is quick to find."""

    def __init__(self, folders: Folders) -> None:
        self.written = follow_the_files(folders)
        self.features = Editor(folders.journal).features()
        requests, stored, stamps = 0, None, []
        if folders.database.exists():
            with closing(Store(folders.database)) as store:
                requests, stored = store.requests.count(), (store.requests.edition(), store.pings.edition())
        files = [folders.outbox]
        if self.written:
            from inrun.hosts.sources import of_the_hosts

            stamps = [stamp for _, found in of_the_hosts(lambda _: None) for _, stamp in found]
            files += [file for host in all_hosts() for file in host.settings_files()]
        self.are_few = requests <= _FEW_REQUESTS and sum(stamp.size for stamp in stamps) <= _FEW_BYTES
        marks = [fingerprint(file) for file in files if file.exists()]
        self._state = (
            __version__,
            self.written,
            sorted(self.features),
            stored,
            sorted(map(repr, stamps)),
            marks,
        )

    def basis(self) -> str:
        prices = list_edition(), own_prices(), [(each.model, each.provider, each.price) for each in quotes()]
        return xxhash.xxh3_64_hexdigest(ascii((self._state, prices)).encode())


def total(folders: Folders, *, wait: bool = False) -> _Json | None:
    """Unless it may `wait`, a long history gets the last one, marked with its time, or None for none yet."""
    inputs, kept = _Inputs(folders), _kept(folders)
    if not (inputs.written or folders.database.exists() or folders.outbox.exists()):
        return _total(None, [], inputs.features)
    if kept and kept.basis == inputs.basis():
        return kept.total
    if wait or inputs.are_few:
        overall: _Json = savings_in_all(folders)["overall"]
        return overall
    return {**kept.total, "outdated_since": iso(kept.at)} if kept else None


def savings_in_all(folders: Folders) -> _Json:
    """The report of `inrun savings`, with the total as `overall`. It takes as long as it needs."""
    from inrun.live.savings_report import savings_report

    with closing(Store(folders.database)) as store:
        for host in all_hosts():
            if host.read_outbox:
                host.read_outbox(store, folders)
        at, inputs = time.time(), _Inputs(folders)
        report = savings_report(store)
        overall = _total(report, _estimates(folders, inputs.written, store), inputs.features)
    with suppress(InrunError):  # It is only worked out again.
        disk.write_own(_file(folders), json.encode(_Kept(at, inputs.basis(), overall)))
    return {**report, "overall": overall}


def _file(folders: Folders) -> Path:
    return folders.data / "total.json"


def _kept(folders: Folders) -> _Kept | None:
    with suppress(OSError, DecodeError, UnicodeDecodeError):
        return json.decode(_file(folders).read_bytes(), type=_Kept)
    return None


def _estimates(folders: Folders, written: Sequence[Written], store: Store) -> "list[Estimate]":
    if not written:
        return []
    from inrun.advice.tune.estimate import estimates
    from inrun.history.following import followed_entries

    since = min(each.at for each in written)
    return estimates(folders, written, followed_entries(folders), _as_plain(store, since))


def _as_plain(store: Store, since: float) -> "Callable[[Chain], Chain]":
    """A hook may not learn a request's id, so a request is found by its tokens and its time."""
    from inrun.analysis.savings import changes_to_plain
    from inrun.analysis.tuning import changed
    from inrun.live.savings_report import price_when_sent

    def key(usage: Usage) -> tuple[int, int]:
        return usage.prompt, usage.cache_read

    known: dict[tuple[int, int], list[tuple[float, Change]]] = defaultdict(list)
    for session in store.requests.sessions():
        if store.requests.latest_time(session.id) >= since:
            requests = store.requests.of(session.id)
            changes = changes_to_plain(requests, price_when_sent, store.pings.billed(session.id))
            for request, change in zip(requests, changes, strict=True):
                known[key(request.usage)].append((request.at, change))

    def plain(chain: "Chain") -> "Chain":
        changes = {}
        for request in (step.request for step in chain.steps):
            alike = [(abs(at - request.at), change) for at, change in known.get(key(request.usage), ())]
            if alike and (nearest := min(alike, key=lambda each: each[0]))[0] <= _MOST_SECONDS_APART:
                changes[request.id] = nearest[1]
        return changed(chain, changes)

    return plain


def _total(report: _Json | None, estimates: "Sequence[Estimate]", features: set[str]) -> _Json:
    """`report` is None where no server has run."""
    measured = {
        **_sum([report["totals"]] if report else []),
        "sessions": len(report["sessions"]) if report else 0,
    }
    settings = [_setting(each) for each in estimates if each.saved is not None]
    return {
        **_sum([measured, *settings]),
        "measured": measured,
        "estimated": {**_sum(settings), "settings": settings},
        "not_estimated": _not_estimated(estimates, features),
        "backed_off": _backed_off(report) if report else [],
        "outdated_since": None,
    }


def _backed_off(report: _Json) -> list[_Json]:
    by_model = [{"model": row["model"], "kind": row["kind"]} for row in report["models"] if row["backed_off"]]
    return by_model + [{"model": None, "kind": "deferring"}] * bool(report["deferring_backed_off"])


def _amount(tokens: float, usd: float, unpriced: Sequence[str]) -> _Json:
    return {
        "billed_tokens_saved": round(tokens),
        "usd_saved": None if unpriced and not usd else round(usd, 6),
        "unpriced_models": sorted(set(unpriced)),
    }


def _sum(parts: Sequence[_Json]) -> _Json:
    return _amount(
        sum(part["billed_tokens_saved"] for part in parts),
        sum(part["usd_saved"] or 0 for part in parts),
        [model for part in parts for model in part["unpriced_models"]],
    )


def _setting(estimate: "Estimate") -> _Json:
    written, saved = estimate.written, estimate.saved
    assert saved is not None
    return {
        "host": written.host,
        "kind": written.kind,
        "setting": written.setting,
        "since": iso(written.at),
        "until": written.ended and iso(written.ended),
        "sessions": len(estimate.sessions),
        **_amount(saved.billed_tokens, saved.usd, list(estimate.unpriced_models)),
    }


def _not_estimated(estimates: "Sequence[Estimate]", features: set[str]) -> list[_Json]:
    gaps = [
        {
            "host": each.written.host,
            "what": "part of " * (each.saved is not None) + each.written.setting,
            "why": why,
        }
        for each in estimates
        for why in sorted(each.gaps)
    ]
    return gaps + [
        {
            "host": host.name,
            "what": "agent summaries turned off",
            "why": "a request that is not made leaves no trace",
        }
        for host in all_hosts()
        if host.summaries and host.summaries().FEATURE in features
    ]
