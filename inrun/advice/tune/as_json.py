"""A proposal, as `inrun tune --json` prints it."""

from collections.abc import Iterator
from typing import Any

from inrun.advice.tune.proposal import HostProposal, Proposal
from inrun.advice.tune.suggestions import Suggestion, gentler_windows
from inrun.advice.tune.trials import Choice, Saving, Trials
from inrun.trace.extras import kind_of


def proposal_json(proposal: Proposal) -> dict[str, Any]:
    total, lossless = proposal.together(), proposal.together(lambda each: each.is_lossless)
    return {
        "suggestions": [
            _suggestion(each, host.trials) for host in proposal.hosts for each in host.suggestions
        ],
        "total": total and _saving(total),
        "lossless_total": lossless and _saving(lossless),
        "unused": [extra for host in proposal.hosts for extra in _unused(host)],
        "hosts": list(map(_host, proposal.hosts)),
        "sessions": [session for host in proposal.hosts for session in _sessions(host)],
        "notes": proposal.notes,
    }


def _suggestion(suggestion: Suggestion, trials: Trials) -> dict[str, Any]:
    return {
        "host": suggestion.host,
        "kind": suggestion.kind,
        "setting": suggestion.setting,
        "now": suggestion.now,
        "value": suggestion.value,
        **_saving(suggestion.saving),
        "lossless": suggestion.is_lossless,
        "price": suggestion.price,
        "needs_naming": suggestion.needs_naming,
        "gentler": [
            {"value": each.value, **_saving(each.saving)} for each in gentler_windows(suggestion, trials)
        ],
    }


def _saving(saving: Saving) -> dict[str, Any]:
    return {
        "saved_pct": round(saving.pct, 2),
        "saved_pct_low": round(saving.low_pct, 2),
        "saved_pct_high": round(saving.high_pct, 2),
        "saved_usd": None if saving.usd is None else round(saving.usd, 4),
        "unit": "billed_tokens" if saving.usd is None else "usd",
        "more_compactions": saving.more_compactions,
        "median_session_pct": round(saving.median_pct, 2),
        "worst_session": saving.worst and {"id": saving.worst[0], "saved_pct": round(saving.worst[1], 2)},
    }


def _unused(proposal: HostProposal) -> Iterator[dict[str, Any]]:
    """One replay for each kind, shared out by the tokens sent: there can be hundreds of skills."""
    for kind in dict.fromkeys(kind_of(extra.name) for extra in proposal.unused):
        extras = [extra for extra in proposal.unused if kind_of(extra.name) == kind]
        sent = [sum(e.tokens_in(entry) * len(entry.requests) for entry in proposal.entries) for e in extras]
        pct_per_token = proposal.trials.saving(Choice(off=extras)).pct / max(1, sum(sent))
        for extra, tokens in zip(extras, sent, strict=True):
            yield {
                "host": proposal.host.tuning.name,
                "name": extra.name,
                "tokens": extra.tokens,
                "saved_pct": None if extra.tokens is None else round(tokens * pct_per_token, 2),
            }


def _host(proposal: HostProposal) -> dict[str, Any]:
    (cheap, dear), version = proposal.trials.costs, proposal.host.version
    return {
        "host": proposal.host.tuning.name,
        "version": version and ".".join(map(str, version)),
        "sessions": len(proposal.entries),
        "keep_warm": proposal.pings
        and {"on": proposal.trials.served.pings, "lifetime": proposal.pings[0], **_saving(proposal.pings[1])},
        "compaction": {
            "learned_from": cheap.learned_from,
            "summary_tokens": round(cheap.summary),
            "kept_tokens": round(cheap.kept),
            "reread_tokens": [round(cheap.reread), round(dear.reread)],
        },
    }


def _sessions(proposal: HostProposal) -> Iterator[dict[str, Any]]:
    """The replay's own check: with no setting changed, it should give the recorded cost."""
    replayed = proposal.trials.as_recorded()
    for entry in proposal.entries:
        costs = [request.cost_usd for request in entry.requests if request.cost_usd is not None]
        yield {
            "id": entry.id,
            "host": entry.host,
            "recorded_usd": round(sum(costs), 6) if costs else None,
            "replayed_usd": round(replayed[entry.id].cost.usd, 6) if costs else None,
        }
