"""Which subagents a listed session has, and whose usage the host did not keep."""

from collections.abc import Container, Mapping, Sequence

from inrun.trace import MAIN
from inrun.trace.digest import Billed, Digest


def count_agents(digests: Sequence[Digest], inherited: Container[str]) -> int:
    """As `Session.agent_count` does. The main agent's digest comes first."""
    agents = {MAIN}
    for digest in digests:
        agents.update(run.agent for run in digest.runs if run.agent and run.request not in inherited)
        agents.update(
            digest.turns.keys() - digest.chores if digest.session == digests[0].session else [digest.session]
        )
    return len(agents)


def bill_chores_to_main(digests: Sequence[Digest]) -> None:
    for digest in digests:
        for request in digest.requests if digest.chores else ():
            if request.agent in digest.chores:
                request.agent, request.side = MAIN, True


def mark_unkept_runs(digests: Sequence[Digest], own: Mapping[str, Billed]) -> None:
    """`digests` are one session's, and `own` the requests that are billed to it."""
    runs: dict[tuple[str, str], tuple[Billed, str]] = {}
    for digest in digests:
        for run in digest.runs:
            key = run.request, run.call
            if run.request in own and (run.agent or key not in runs):
                runs[key] = own[run.request], run.agent
    if not runs:
        return
    began = {r.agent: r.at for d in digests for r in reversed(d.requests) if r.agent not in d.only_noted}
    unnamed = began.keys() - {MAIN, *(agent for _, agent in runs.values())}
    for request, _ in runs.values():
        request.unkept_runs = 0
    # Old transcripts do not say which call started an agent, so it goes to the last call before it.
    for request, agent in sorted(runs.values(), key=lambda run: -run[0].at):
        if not agent and (later := [name for name in unnamed if began[name] >= request.at]):
            unnamed.remove(agent := min(later, key=began.__getitem__))
        request.unkept_runs += agent not in began


def only_noted(digests: Sequence[Digest]) -> frozenset[str]:
    recorded = {agent for digest in digests for agent in digest.turns.keys() - digest.only_noted}
    return frozenset(agent for digest in digests for agent in digest.only_noted - recorded)
