"""Answers the OpenCode plugin."""

import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from msgspec import structs

from inrun.billing import chars_per_token, density_sample, has_surely_expired
from inrun.fold import TrimBatch, TrimPolicy
from inrun.hosts import opencode
from inrun.hosts.opencode.live.agent import OpenCodeAgent
from inrun.hosts.opencode.live.already_sent import as_already_sent, forms_already_sent
from inrun.hosts.opencode.live.cold_notice import Notice, Pause, cold_notice
from inrun.hosts.opencode.live.reports import epoch_name, read_outbox
from inrun.hosts.opencode.payloads import Model, PendingRequest, PluginReply
from inrun.live.backlog import Backlog
from inrun.live.backoff import Backoff
from inrun.live.passed import Cause, PassedThrough
from inrun.live.recent import RecentAgents
from inrun.live.working_set import current_block
from inrun.settings import Options, WorkingSetMode
from inrun.store import Store
from inrun.store.trims import input_key
from inrun.store.working_sets import WorkingSetBlock
from inrun.trace import CHARS_PER_TOKEN

# Characters of results. So few are taken in within milliseconds; so many might outlast the plugin's patience.
_QUICK_REBUILD_CHARS, _SLOW_REBUILD_CHARS = 30_000, 2_000_000
_SLICE_SECONDS = 0.002


class OpenCodeRuns:
    def __init__(
        self,
        store: Store,
        options: Options,
        outbox: Path,
        passed: PassedThrough,
        backlog: Backlog,
        backoff: Backoff,
    ) -> None:
        self._store, self._options, self._outbox, self._passed = store, options, outbox, passed
        self._backlog, self._backoff = backlog, backoff
        self._agents: RecentAgents[OpenCodeAgent] = RecentAgents()

    def prepare(self, request: PendingRequest) -> PluginReply | None:
        """None asks the plugin for the whole request: to trim it, or as what it continues is unknown."""
        agent = self._agents.take(request.session)
        if request.token is not None:
            if agent is None or agent.token != request.token:
                return None
            return self._put_off(request, agent) if agent.put_off else self._answer(request, agent)
        read_outbox(self._store, self._outbox)
        if agent and agent.is_waiting_for(request):
            with self._store.transaction():
                return self._reply(request, agent, agent.trims.awaited)
        with self._store.transaction():
            agent = OpenCodeAgent(request, self._store, self._options.optimize)
        if not self._must_put_off(request):
            return self._answer(request, agent)
        self._backlog.add(self._catch_up(request.session, agent), request.session)
        return self._put_off(request, agent)

    def _answer(self, request: PendingRequest, agent: OpenCodeAgent) -> PluginReply | None:
        may_fold = self._backoff.allows(request.model.id, "folds")
        with self._store.transaction():
            agent.trims.see_thoughts(request.thoughts)
            agent.extend(request.calls, may_fold)
            self._count_unknown(agent)
            due = self._due_trims(agent, request)
            if not due or request.token is None:
                return self._reply(request, agent, due)
        agent.trims.awaited = due
        self._keep(request.session, agent)
        return None

    def _reply(self, request: PendingRequest, agent: OpenCodeAgent, due: TrimBatch) -> PluginReply:
        if due:
            agent.trims.trim(due, request)
        block = self._block(request)
        tally = structs.replace(agent.tally, observed_block=block.withheld_chars)
        reply = PluginReply(agent.token, agent.rewrites, block.text, tally, agent.trims.notes)
        agent.rewrites, agent.trims.notes, agent.trims.awaited = {}, {}, TrimBatch()
        self._keep(request.session, agent)
        return reply

    def _must_put_off(self, request: PendingRequest) -> bool:
        chars = sum(len(call.output) for call in request.calls if isinstance(call.output, str))
        # A resumed or forked session is worth a wait: only a rebuild checks its earlier folds in full.
        if chars <= _QUICK_REBUILD_CHARS or (chars <= _SLOW_REBUILD_CHARS and _resumed_keys(request)):
            return False
        return chars > _SLOW_REBUILD_CHARS or not self._backlog.admit_long_hook(request.session)

    def _put_off(self, request: PendingRequest, agent: OpenCodeAgent) -> PluginReply:
        """The plugin keeps its earlier folds, as in an outage. After a resume it gets them from the store."""
        with self._store.transaction():
            block = self._block(request)
            resumed = _resumed_keys(request)
            folds, trims = forms_already_sent(self._store, request) if resumed else ({}, {})
        agent.trims.see_thoughts(request.thoughts)
        agent.extend_later(
            structs.replace(
                call,
                folded=call.folded or call.key in folds,
                trimmed=call.trimmed or call.key in trims,
                input_trimmed=call.input_trimmed or input_key(call.key) in trims,
            )
            for call in request.calls
        )
        self._keep(request.session, agent)
        return PluginReply(agent.token, folds, block.text, trims=trims)

    def _catch_up(self, session: str, agent: OpenCodeAgent) -> Iterator[None]:
        while agent.put_off and agent in self._agents:
            self._agents.take(session)
            end = time.monotonic() + _SLICE_SECONDS
            with self._store.transaction():
                while agent.put_off and time.monotonic() < end:
                    agent.catch_up_by_one()
                    self._count_unknown(agent)
            self._keep(session, agent)
            yield

    def _keep(self, session: str, agent: OpenCodeAgent) -> None:
        self._agents.put(session, agent, agent.conversation.lines_held)

    def _count_unknown(self, agent: OpenCodeAgent) -> None:
        for unknown in agent.unknown:
            self._passed.count(opencode.NAME, Cause.UNKNOWN_OUTPUT, unknown)

    def _due_trims(self, agent: OpenCodeAgent, request: PendingRequest) -> TrimBatch:
        if not self._trims_for(request.model):
            return TrimBatch()
        options = self._options
        policy = TrimPolicy(options.trim_when, everything=options.trim_all and request.major > 0)
        return agent.trims.due(request, policy, self._idle_seconds(request))

    def _trims_for(self, model: Model) -> bool:
        options = self._options
        is_on = options.optimize and (options.trim or options.trim_all)
        return is_on and self._backoff.allows(model.id, "trims")

    def notice(self, pause: Pause) -> Notice:
        return cold_notice(pause, self._idle_seconds(pause), lambda: self._tokens_trimmed_after(pause))

    def _tokens_trimmed_after(self, pause: Pause) -> float | None:
        """None for an agent that this server has not followed, whose results only its next request shows."""
        if not self._trims_for(pause.model):
            return 0
        if (agent := self._agents.take(pause.session)) is None:
            return None
        request = structs.replace(agent.request, model=pause.model, last_request=pause.last_request)
        due = None if agent.put_off else self._due_trims(agent, request)
        self._keep(pause.session, agent)
        if due is None:
            return None
        density = chars_per_token(
            density_sample(before.usage, sent.usage, sent.carried.arrived)
            for before, sent in pairwise(self._store.requests.of(pause.session))
        )
        return (due.tokens - due.thinking_tokens) * CHARS_PER_TOKEN / density + due.thinking_tokens

    def repeat(self, request: PendingRequest) -> PluginReply:
        """For a project that has opted out."""
        self._agents.take(request.session)
        return as_already_sent(self._store, request, epoch_name(request.epoch))

    def _block(self, request: PendingRequest) -> WorkingSetBlock:
        name = (request.session, epoch_name(request.epoch), request.directory)
        stored = self._store.working_sets.block(*name)
        is_live = self._options.optimize and self._options.working_set is WorkingSetMode.LIVE
        is_cold = has_surely_expired(request.model.provider, request.model.id, self._idle_seconds(request))
        if is_live or is_cold or (request.last_request is None and stored is None):
            block = current_block(self._store, request.directory, self._options)
        elif request.block is None or (stored and stored.text == request.block):
            block = stored or WorkingSetBlock()
        else:
            block = WorkingSetBlock(request.block)
        if block != stored:
            self._store.working_sets.set_block(*name, block)
        return block

    def _idle_seconds(self, request: PendingRequest | Pause) -> float:
        if (last := request.last_request) is None:
            return 0
        # After a revert, the latest request is no longer in the history.
        latest = self._store.requests.latest_time(request.session)
        return time.time() - max(last.created / 1000, last.completed / 1000, latest)


def _resumed_keys(request: PendingRequest) -> set[str]:
    """Of the results that another process of the host has sent."""
    return {call.key for call in request.calls if call.folded is None and not call.fresh}
