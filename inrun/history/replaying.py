"""`inrun replay` over listed sessions, each under its host's limits."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from inrun.analysis.replay import Replay, replay
from inrun.fold import FoldStyle
from inrun.history.entries import Entry
from inrun.history.loading import map_sessions
from inrun.history.pricing import price_of_request
from inrun.hosts import host_named
from inrun.redact import redact
from inrun.settings import TrimWhen
from inrun.trace import Session


def replay_session(session: Session, trim: TrimWhen | None = None) -> Replay:
    style, can_trim = _limits_of(session.host)
    return replay(session, style, price_of_request, trim if can_trim else None)


def _limits_of(host: str) -> tuple[FoldStyle | None, bool]:
    folding = host_named(host).folding
    return (folding().style, folding().can_trim) if folding else (None, False)


def replay_report(entries: Sequence[Entry], trim: TrimWhen | None = None) -> dict[str, Any]:
    results = list(map_sessions(partial(replay_session, trim=trim), entries))
    sessions = [
        {"id": entry.id, "host": entry.host, "project": redact(entry.project), **_figures(result)}
        for entry, result in results
    ]
    compared = [session for session in sessions if not trim or _limits_of(session["host"])[1]]
    ranked = sorted(compared, key=lambda session: session["billed_input_saved_pct"])
    hosts = {
        host: sum((result for entry, result in results if entry.host == host), Replay())
        for host in sorted({entry.host for entry, _ in results})
    }
    return {
        "sessions": sessions,
        "best": ranked[-1] if ranked else None,
        "worst": ranked[0] if ranked else None,
        "hosts": {host: _figures(result) for host, result in hosts.items()},
        "totals": _figures(sum(hosts.values(), Replay())),
        "sessions_gone": len(entries) - len(results),
    }


def _figures(result: Replay) -> dict[str, Any]:
    return {
        "folds": result.folds,
        "trims": result.trims,
        "rereads": result.rereads,
        "read_chars": result.read_chars,
        "read_chars_saved": result.read_chars_saved,
        "read_chars_saved_pct": _percent(result.read_chars_saved, result.read_chars),
        "other_chars_saved": result.other_chars_saved,
        "billed_input_tokens": round(result.billed_input),
        "billed_input_saved_tokens": round(result.billed_input_saved),
        "billed_input_saved_pct": _percent(result.billed_input_saved, result.billed_input),
        "working_set_cost_pct": _percent(result.working_set, result.billed_input),
        "usd_saved": round(result.usd_saved, 4) if result.priced_input else None,
        "unpriced_pct": _percent(result.billed_input - result.priced_input, result.billed_input),
    }


def _percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 2) if whole else 0
