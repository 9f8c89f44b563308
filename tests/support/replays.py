"""The engine's replay of a session that is in memory, billed as `inrun replay` bills it."""

from inrun.analysis.replay import AgentReplay, Replay
from inrun.analysis.tuning import Scenario, chains_of, changed, replay
from inrun.trace import Request
from inrun.trace.digest import Billed


def replayed(session, levers, price_of):
    """Its counts, and the billed tokens that it saves."""
    counts, saved = Replay(), 0
    for agent in session.agents:
        engine = AgentReplay(levers, price_of)
        counts += engine.run(agent)
        own = (r for r in agent.each(Request) if not r.inherited)
        requests = [Billed(r.id, agent.id, r.at, r.model, r.provider, r.usage, r.side) for r in own]
        for chain in chains_of(requests, [], price_of):
            before, after = (replay(each, Scenario()) for each in (chain, changed(chain, engine.changes)))
            saved += (before.cost - after.cost).billed_tokens
    return counts, saved
