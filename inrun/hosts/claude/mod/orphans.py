"""A note cannot be taken back. When its source leaves, the agent is told what to read again."""

from inrun.hosts.claude.live.orphans import MOST_AT_ONCE, worded
from inrun.hosts.claude.mod.agent import ModAgent


def notice_of_orphans(agent: ModAgent) -> str:
    """The same each time, until the mod says that the agent has heard it."""
    if agent.put_off or not agent.may_have_orphans:
        return ""
    orphans = [
        (event, fold)
        for event, fold in agent.folded_views(
            [result for result in agent.results.values() if not result.cleared]
        )
        if fold.label not in agent.told and not agent.holds_the_sources_of(fold)
    ]
    agent.may_have_orphans = bool(orphans)
    return worded(orphans[-MOST_AT_ONCE:])


def notice_after_compaction(agent: ModAgent) -> str:
    """The host keeps the last answer's results, and makes its next request before it shows them."""
    last_step = max((result.step for result in agent.results.values()), default=0)
    kept = [result for result in agent.results.values() if result.step == max(last_step, agent.step)]
    return worded(agent.folded_views(kept)[-MOST_AT_ONCE:])
