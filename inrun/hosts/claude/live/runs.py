"""Answers Claude Code's hooks."""

import time

from inrun.hosts.claude.context import Result
from inrun.hosts.claude.copied_notes import copied_label, refusal_of
from inrun.hosts.claude.hooks import Answer, Hook
from inrun.hosts.claude.live.agent import ClaudeAgent
from inrun.hosts.claude.live.orphans import notice_after_batch, notice_after_compaction, notice_of_orphans
from inrun.hosts.claude.live.same_answer import awaits_its_answer
from inrun.hosts.claude.live.shortening import can_be_shortened, has_a_fold, shortened
from inrun.live.backoff import Backoff
from inrun.live.passed import PassedThrough
from inrun.live.recent import RecentAgents
from inrun.live.working_set import current_block
from inrun.settings import Options
from inrun.store import Form, Store

# No hook follows an agent's last answer, so its transcript is watched for this long after each one.
_WATCHED_SECONDS = 15 * 60
_COMPACTIONS_KEPT = 1000


class ClaudeRuns:
    def __init__(self, store: Store, options: Options, passed: PassedThrough, backoff: Backoff) -> None:
        self._store, self._options, self._passed = store, options, passed
        self._agents: RecentAgents[ClaudeAgent] = RecentAgents()
        self._compacted_at: dict[str, float] = {}
        self._backoff = backoff
        self._started = time.time()

    def agent_of(self, hook: Hook, project: str) -> ClaudeAgent:
        agent = self._agents.take(hook.agent)
        if agent is None or agent.transcript.path != hook.transcript:
            agent = ClaudeAgent(
                hook, project, self._store, self._options.optimize, self._started, self._passed
            )
        self._agents.put(hook.agent, agent, agent.lines_held)
        return agent

    def forget(self, agent: ClaudeAgent) -> None:
        """After a failure halfway through an update. The next hook starts from the transcript."""
        self._agents.remove(agent)

    def hand_over(self, name: str) -> None:
        """The mod has this agent now, and records its requests."""
        self._agents.take(name)

    def watched(self) -> list[ClaudeAgent]:
        return [agent for agent in self._agents if time.time() - agent.last_hook < _WATCHED_SECONDS]

    def is_worth_waiting(self, agent: ClaudeAgent, hook: Hook) -> bool:
        """Whether the transcript's lag may cost this result a fold, or count it as a refetch."""
        if hook.hook_event_name != "PostToolUse":
            return False
        if self._is_sure(agent, hook) and not awaits_its_answer(agent, hook):
            return False
        # A new agent's file comes with the host's next write, or never under --no-session-persistence.
        if agent.waited_in_vain and not agent.transcript.path.exists():
            return False
        if agent.context.latest_time <= self._compacted_at.get(hook.session_id, -1):
            # By the context from before a compaction, a needed read would pass for a refetch.
            return can_be_shortened(agent, hook)
        return has_a_fold(agent, hook)

    def answer(self, agent: ClaudeAgent, hook: Hook, project: str) -> Answer | None:
        agent.hear(hook)
        with self._store.transaction():
            match hook.hook_event_name:
                case "SessionStart":
                    return self._start(agent, hook, project)
                case "PreToolUse":
                    return _refuse_copied_note(agent, hook)
                case "PostToolUse":
                    agent.take_result(hook)
                    may_fold = self._is_sure(agent, hook) and self._backoff.allows(agent.tally.model, "folds")
                    return shortened(agent, hook, self._store, may_fold)
                case "PostToolUseFailure":
                    agent.failed[hook.tool_use_id] = hook
                    return None
                case "PostToolBatch":
                    agent.take_batch(hook)
                    return hook.answer(notice_after_batch(agent, len(hook.tool_calls)))
            return hook.answer(notice_of_orphans(agent))

    def _start(self, agent: ClaudeAgent, hook: Hook, project: str) -> Answer | None:
        if hook.source not in ("startup", "clear", "compact"):
            return None  # A resumed or forked session has its block.
        block = current_block(self._store, project, self._options)
        agent.tally.withheld_block_chars = block.withheld_chars
        notice = ""
        if hook.source == "compact":
            self._compacted_at.pop(hook.session_id, None)
            self._compacted_at[hook.session_id] = time.time()
            if len(self._compacted_at) > _COMPACTIONS_KEPT:
                del self._compacted_at[next(iter(self._compacted_at))]
            # Older versions do not say which of the session's agents has compacted.
            family = [other for other in self._agents if other.session_id == hook.session_id]
            notice = notice_after_compaction([agent] if hook.agent_id else family)
        return hook.answer("\n".join(filter(None, [block.text, notice])))

    def _is_sure(self, agent: ClaudeAgent, hook: Hook) -> bool:
        return agent.shows_the_present(hook, self._compacted_at.get(hook.session_id, 0))


def _refuse_copied_note(agent: ClaudeAgent, hook: Hook) -> Answer | None:
    label = copied_label(hook.tool_input)
    if label is None:
        return None
    # Only what this agent was sent: a file may well be about inrun's notes.
    decisions = (agent.folds.of(item) for item in agent.items() if isinstance(item, Result))
    if any(d and d.fold and d.form is Form.FOLDED and d.fold.label == label for d in decisions):
        return hook.refusal(refusal_of(label))
    return None
