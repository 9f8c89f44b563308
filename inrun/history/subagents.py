"""Finds the requests that started a subagent whose usage the host did not keep."""

from collections.abc import Mapping, Sequence

from inrun.trace import MAIN
from inrun.trace.digest import Billed, Digest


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
