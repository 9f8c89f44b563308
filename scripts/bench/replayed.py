"""What `inrun replay` gives on a folder of real sessions, in all and on each half of them."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from bench.figure import Figure
from inrun.billing import Cost
from inrun.billing.pings import USUAL_RATES, PingPolicy, ReturnRates
from inrun.history import Billed, Entry, catalog
from inrun.history.levers import Variant, deferred_in
from inrun.history.pauses import pauses_in
from inrun.history.replaying import WITH_PINGS, Replayed, replay_host, replay_report
from inrun.hosts.tuning import LIFETIME_NAMES
from inrun.prices import Price, price_of
from inrun.settings import Folders, Options, TrimWhen
from inrun.trace import Request

_DEFERRING = Options(defer_tools=True)
_COLD = Options(defer_tools=True, trim_all=True, trim_when=TrimWhen.COLD)
_PAYS = Options(defer_tools=True, trim_all=True)
# Name, levers, whether a fifth is fetched again, and the target.
_CASES = {
    "claude-code": [
        ("folding", Options(), False, 1.5),
        ("folding and deferring", _DEFERRING, False, 4.5),
        ("also trimmed when cold", _COLD, False, 10),
        ("also trimmed when it pays", _PAYS, False, 18),
        ("with a fifth fetched again", _PAYS, True, 14),
    ],
    "opencode": [
        ("folding", Options(), False, 4.5),
        ("--trim", Options(trim=True), False, 12),
        ("--trim-all", Options(trim_all=True), False, 18),
        ("with a fifth fetched again", Options(trim_all=True), True, None),
    ],
}
_PINGS_TARGET = 5
_TODAYS_MODELS = {"opus": "claude-opus-5-6", "sonnet": "claude-sonnet-5-6"}
# The usual rates come from these very sessions, so a half starts from one guess for every length.
_GUESS = ReturnRates(*[(0.25,) * len(USUAL_RATES.mid_turn)] * 2)


def measure(folder: Path | None) -> Iterator[Figure]:
    if folder is None:
        yield Figure("replay", "not run", detail="it needs --sessions")
        return
    with TemporaryDirectory() as scratch:
        folders = Folders(Path(scratch, "data"), Path(scratch, "config"))
        entries = catalog(folders, folder)
        for host, cases in _CASES.items():
            own = [entry for entry in entries if entry.host == host]
            for name, options, refetched, target in cases if own else ():
                sessions = sorted(replay_report(folders, own, options)["sessions"], key=lambda row: row["id"])
                yield _figure(f"{host}: replay, {name}", sessions, refetched, target, options is _COLD)
        if own := [entry for entry in entries if entry.host == "claude-code"]:
            yield from pings(folders, own)


def pings(folders: Folders, entries: Sequence[Entry]) -> Iterator[Figure]:
    """Each half of the sessions gets the return rates, and the cache life, that the other half shows."""
    ids = sorted(entry.id for entry in entries)
    halves = set(ids[::2]), set(ids[1::2])
    policies = {}
    for own, other in (halves, halves[::-1]):
        policies |= dict.fromkeys(own, PingPolicy(Options.keep_warm_usd, _rates_of(entries, other)))
    deferred = deferred_in(folders, entries, entries, None)
    for name, options, target in (
        ("folding and deferring", _DEFERRING, _PINGS_TARGET),
        ("trimming too", _PAYS, 0),
    ):
        results = replay_host(folders, entries, options, deferred, policies, _todays_price)
        chosen: list[tuple[Replayed, Replayed]] = []
        lives = []
        for own, other in (halves, halves[::-1]):
            gains = {v: sum(r.saved.usd for r in results[v] if r.entry.id in other) for v in WITH_PINGS}
            best = max(gains, key=gains.__getitem__)
            lives.append(LIFETIME_NAMES.get(best.lifetime or 0, "as recorded"))
            pairs = zip(results[Variant()], results[best], strict=True)
            chosen += [pair for pair in pairs if pair[0].entry.id in own and pair[0].counts.billed_input]
        yield _pings_figure(f"claude-code: replay, pings and cache life beyond {name}", chosen, lives, target)


def _rates_of(entries: Sequence[Entry], ids: set[str]) -> ReturnRates:
    """All of their pauses count, as if each had begun two days ago."""
    pauses = pauses_in(entry for entry in entries if entry.id in ids)
    return _GUESS.blended_with([p._replace(began=0, ended=p.ended - p.began) for p in pauses], 2 * 86_400)


def _todays_price(request: Request | Billed) -> Price | None:
    return _price_of_successor(request.model)


@cache
def _price_of_successor(model: str) -> Price | None:
    return price_of(
        next((new for family, new in _TODAYS_MODELS.items() if family in model), model), "anthropic"
    )


def _pings_figure(
    name: str, pairs: Sequence[tuple[Replayed, Replayed]], lives: Sequence[str], target: float
) -> Figure:
    """In points of billed input, at today's prices."""
    billed = sum(without.counts.billed_input for without, _ in pairs)
    before, after = (sum((pair[side].saved for pair in pairs), Cost()) for side in (0, 1))
    gain = 100 * (after - before).billed_tokens / billed
    of_the_bill = 100 * (after - before).usd / sum(without.bill.cost.usd for without, _ in pairs)
    each = [100 * (b.saved - a.saved).billed_tokens / a.counts.billed_input for a, b in pairs]
    return Figure(
        name,
        f"{gain:.2f}%",
        f"at least {target}%" if target else "",
        gain >= target if target else None,
        f"{len(pairs)} sessions at today's prices; from {100 * before.billed_tokens / billed:.2f}% to "
        f"{100 * after.billed_tokens / billed:.2f}% of billed input; {of_the_bill:.2f}% of the dollars "
        f"with output; {sum(b.bill.pings for _, b in pairs)} pings; lives: {', '.join(lives)}; "
        f"the median session {median(each):.2f}%, the worst {min(each):.2f}%",
    )


def _figure(
    name: str, sessions: list[dict[str, Any]], refetched: bool, target: float | None, none_may_lose: bool
) -> Figure:
    def saved(rows: list[dict[str, Any]]) -> float:
        tokens = sum((row["if_refetched"] if refetched else row)["billed_input_saved_tokens"] for row in rows)
        return float(100 * tokens / max(1, sum(row["billed_input_tokens"] for row in rows)))

    each = [saved([row]) for row in sessions if row["billed_input_tokens"]]
    worst = min(each)
    return Figure(
        name,
        f"{saved(sessions):.2f}%",
        f"at least {target}%{', none losing' * none_may_lose}" if target else "",
        saved(sessions) >= target and not (none_may_lose and worst < 0) if target else None,
        f"{len(sessions)} sessions; by id, the even places {saved(sessions[::2]):.2f}%, "
        f"the odd ones {saved(sessions[1::2]):.2f}%; "
        f"the median session {median(each):.2f}%, the worst {worst:.2f}%",
    )
