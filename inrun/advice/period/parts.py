"""The parts of one session's bill, for those of its requests that fall in a period."""

from contextlib import suppress

from msgspec import Struct

from inrun.analysis.carrying import carrying_of
from inrun.analysis.spending import Part, host_only_cost, parts_of
from inrun.billing import Cost, request_cost
from inrun.errors import InrunError
from inrun.history import Billed, Entry, PriceList, load
from inrun.trace import MAIN, Agent, Moment, Removal, Request, Session

_LESS_THAN_A_TOKEN, _ROUNDING_USD = 0.01, 1e-9


class SessionParts(Struct, frozen=True):
    """Without its text, what the context carried cannot be told apart, and is mostly `unrecorded`."""

    parts: dict[Part, Cost]
    had_text: bool


def session_parts(whole: Entry, inside: list[Billed], prices: PriceList) -> SessionParts:
    """Less `host_only`, they add up to what the index has for `inside`."""
    session = None
    with suppress(InrunError, OSError):
        session = load(whole)
    main = (session and session.agent(MAIN)) or _without_text(whole)
    # The others still shape the context, and like inherited requests they cost nothing here.
    unseen = {request.id: request for request in inside if request.agent == MAIN and not request.side}
    for request in main.each(Request):
        listed = None if request.side else unseen.pop(request.id, None)
        request.inherited = listed is None
        request.usage = listed.usage if listed else request.usage
    costs = [request_cost(request.usage, prices.of(request)) for request in inside]
    subagents = sum((cost for cost, r in zip(costs, inside, strict=True) if r.agent != MAIN), Cost())
    parts = parts_of(
        carrying_of(main, prices.of),
        [(r.usage, prices.of(r), r.side) for r in inside if r.agent == MAIN],
        subagents,
    )
    total = sum(costs, Cost())
    total = Cost(total.billed_tokens, sum(r.cost_usd or 0 for r in inside), total.unpriced_tokens)
    # The index outlives a file that was one of several, and may hold requests that the rest lack.
    rest = total - sum(parts.values(), Cost())
    if abs(rest.billed_tokens) > _LESS_THAN_A_TOKEN or abs(rest.usd) > _ROUNDING_USD:
        parts["unrecorded"] += rest
    # That figure has no time of its own, so it goes with the last request.
    if session and inside[-1].id == whole.requests[-1].id:
        parts["host_only"] = _host_only(session, whole, prices)
    return SessionParts(parts, session is not None)


def _host_only(session: Session, whole: Entry, prices: PriceList) -> Cost:
    if not session.host_cost_usd:
        return Cost()
    return host_only_cost(session, sum((request_cost(r.usage, prices.of(r)) for r in whole.requests), Cost()))


def _without_text(entry: Entry) -> Agent:
    moments: list[Moment] = [Removal(c.at, "compaction") for c in entry.compactions if c.agent == MAIN]
    moments += [
        Request(
            id=r.id,
            at=r.at,
            model=r.model,
            provider=r.provider,
            usage=r.usage,
            side=r.side,
            charges=r.charges,
        )
        for r in entry.requests
        if r.agent == MAIN
    ]
    return Agent(id=MAIN, moments=sorted(moments, key=lambda moment: moment.at))
