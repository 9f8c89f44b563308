"""What a total leaves out, which makes it a lower bound."""

from collections.abc import Iterable

from inrun.billing.rates import PriceOf
from inrun.trace import Delegation, Request, Session

AT_LEAST = "≥ "


def is_lower_bound(unpriced: object, unkept_runs: int = 0) -> bool:
    """`unpriced` is any measure of the requests without a price."""
    return bool(unpriced or unkept_runs)


def marked(amount: str, lower_bound: bool) -> str:
    return AT_LEAST * lower_bound + amount


def unkept_runs(session: Session) -> list[Delegation]:
    """The session's own subagent runs whose usage the host kept only in part, or not at all."""
    kept = {agent.id for agent in session.agents if not agent.partial and agent.each(Request)}
    unkept = [run for run in session.delegations if run.agent not in kept]
    copied = {call.id for call in session.calls(copied=True)} if unkept else set()
    return [run for run in unkept if run.id not in copied]


def has_lower_bound(session: Session, price_of: PriceOf) -> bool:
    billed: Iterable[Request] = (r for r in session.each(Request) if not r.inherited and r.usage.prompt)
    return is_lower_bound(not all(map(price_of, billed)), len(unkept_runs(session)))
