"""What history itself tells of a delegation that has no result, or a misleading one."""

from inrun.trace import Agent, Delegation, Failure, Request, Session


def close_unanswered(session: Session) -> None:
    """What is left as running may still have lost its host, which only the process table can tell."""
    agents = {agent.id: agent for agent in session.agents}
    ended_agents: dict[str | None, bool] = {}
    for run in session.delegations:
        if run.state == "running":
            own = agents[run.agent].moments if run.agent in agents else []
            last = own[-1] if own and own[-1].at >= run.at else None
            if isinstance(last, Failure) and last.by_user:
                run.state, run.ended = "stopped", last.at
            elif not run.background and (ended_agents.get(run.parent) or _went_on(agents[run.parent], run)):
                run.state = "lost"
        elif run.state == "completed" and run.agent in agents:
            _fail_if_it_broke_off(run, agents[run.agent])
        ended_agents[run.agent] = run.state != "running"


def _went_on(parent: Agent, run: Delegation) -> bool:
    return any(request.at > run.at and not request.side for request in reversed(parent.each(Request)))


def _fail_if_it_broke_off(run: Delegation, agent: Agent) -> None:
    """A host may hand back, as a success, what an agent had said before an error ended it."""
    last = next((m for m in reversed(agent.moments) if run.at <= m.at <= (run.ended or 0)), None)
    if isinstance(last, Failure) and not last.by_user and not agent.partial:
        run.state, run.result = "failed", last.text
