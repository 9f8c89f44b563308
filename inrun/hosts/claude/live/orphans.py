"""On Claude Code a note cannot be taken back. When its source leaves, the agent is told what to reread."""

from inrun.fold import Fold, Output, Read, labels_in_notice, orphan_notice
from inrun.hosts.claude.context import Aside, Result
from inrun.hosts.claude.live.agent import ClaudeAgent
from inrun.store import Form

# The host turns a longer context into a file. The rest are told at the next hook.
MOST_AT_ONCE = 12

_View = tuple[Read | Output, Fold]


def notice_of_orphans(agent: ClaudeAgent) -> str:
    return _tell(agent, _without_a_source(agent))


def notice_after_batch(agent: ClaudeAgent, calls: int) -> str:
    """Notes follow all the results of a batch, and one of those can take over the name of a source."""
    orphans = _without_a_source(agent)
    # Asked first, so that most batches cost no walk through the context.
    batch, agent.folds.in_this_batch = agent.folds.in_this_batch, set()
    if batch and calls > 1 and not agent.transcript.unread:
        views = _views(agent, [result for result in _results(agent) if result.id in batch])
        orphans += [
            view for view in views if view not in orphans and not agent.conversation.can_be_followed(view[1])
        ]
    return _tell(agent, orphans)


def notice_after_compaction(agents: list[ClaudeAgent]) -> str:
    """The host keeps the last answer's results, and makes its next request before the transcript says so.

    None is marked as told: only the transcript shows which of `agents` got the notice.
    """
    orphans = []
    for agent in agents:
        last_step = agent.step_of("") - 1
        orphans += _views(agent, [result for result in _results(agent) if result.step == last_step])
    return worded(orphans[-MOST_AT_ONCE:])


def _without_a_source(agent: ClaudeAgent) -> list[_View]:
    if not agent.may_have_orphans or agent.transcript.unread:
        return []
    agent.told.update(
        label for item in agent.items() if isinstance(item, Aside) for label in labels_in_notice(item.text)
    )
    agent.may_have_orphans = False
    results = _results(agent)
    there = {result.id for result in results if not result.cleared}
    return [view for view in _views(agent, results) if any(s.source.key not in there for s in view[1].spans)]


def _results(agent: ClaudeAgent) -> list[Result]:
    return [item for item in agent.items() if isinstance(item, Result)]


def _views(agent: ClaudeAgent, results: list[Result]) -> list[_View]:
    """The folded ones that the agent has not been told to read again."""
    views = []
    for result in results:
        decision, planned = agent.folds.of(result), agent.folds.as_planned(result)
        if decision and decision.form is Form.FOLDED and planned and planned[1].label not in agent.told:
            views.append(planned)
    return views


def _tell(agent: ClaudeAgent, orphans: list[_View]) -> str:
    newest = orphans[-MOST_AT_ONCE:]
    agent.may_have_orphans |= len(orphans) > MOST_AT_ONCE
    agent.told.update(fold.label for _, fold in newest)
    return worded(newest)


def worded(orphans: list[_View]) -> str:
    return (
        orphan_notice([(fold.whole_at or event.subject, fold) for event, fold in orphans]) if orphans else ""
    )
