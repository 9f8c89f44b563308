"""A session as it was at an earlier event."""

from collections.abc import Sequence

from msgspec import structs

from inrun.analysis.timeline.order import Placed
from inrun.trace import MAIN, Agent, Delegation, Moment, Session, ToolCall


def session_before(session: Session, placed: Sequence[Placed], count: int) -> Session:
    """With the first `count` events, just before the next: what ended later is still running."""
    if count >= len(placed):
        return session
    now = placed[count].at
    kept = {id(each.moment) for each in placed[:count]}
    agents: list[Agent] = []
    for agent in session.agents:
        moments = [_as_of(moment, now) for moment in agent.moments if id(moment) in kept]
        if moments or agent.id == MAIN:
            agents.append(structs.replace(agent, moments=moments))
    calls = {(agent.id, call.id) for agent in agents for call in agent.each(ToolCall)}
    unfinished = {each.agent for each in placed[count:]}
    runs = [
        _run_as_of(run, now, run.agent in unfinished)
        for run in session.delegations
        if (run.parent, run.id) in calls or run.at < now
    ]
    return structs.replace(session, agents=agents, delegations=runs, host_cost_usd=None)


def _as_of(moment: Moment, now: float) -> Moment:
    if not isinstance(moment, ToolCall) or (moment.ended or 0) <= now:
        return moment
    return structs.replace(
        moment,
        state="running",
        ended=None,
        result="",
        unkept_chars=0,
        exit_code=None,
        lines=None,
        changes=(),
        choices=(),
    )


def _run_as_of(run: Delegation, now: float, acts_later: bool) -> Delegation:
    is_over = not acts_later if run.ended is None else run.ended <= now
    return run if is_over else structs.replace(run, state="running", ended=None, result="")
