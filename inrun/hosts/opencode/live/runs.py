"""Answers the OpenCode plugin."""

import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from inrun.hosts import opencode
from inrun.hosts.opencode.live.agent import OpenCodeAgent
from inrun.hosts.opencode.live.already_sent import as_already_sent
from inrun.hosts.opencode.live.reports import epoch_name, read_outbox
from inrun.hosts.opencode.payloads import Reply, Request, Rewrite
from inrun.live.backlog import Backlog
from inrun.live.backoff import Backoff
from inrun.live.passed import Cause, PassedThrough
from inrun.live.recent import RecentAgents
from inrun.live.working_set import current_block
from inrun.prices import cache_life
from inrun.settings import Options, WorkingSetMode
from inrun.store import Store
from inrun.store.working_sets import Block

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

    def prepare(self, request: Request) -> Reply | None:
        """None asks the plugin for the whole request: to trim it, or as what it continues is unknown."""
        agent = self._agents.take(request.session)
        if request.token is None:
            read_outbox(self._store, self._outbox)
            is_for_trimming = agent is not None and agent.trims.is_awaited
            if not is_for_trimming and self._must_put_off(request):
                return self._put_off(request, None)
            agent = None
        elif agent is None or agent.token != request.token:
            return None
        elif agent.put_off:
            return self._put_off(request, agent)
        elif self._is_time_to_trim(agent, request):
            agent.trims.is_awaited = True
            self._keep(request.session, agent)
            return None
        return self._answer(request, agent)

    def _answer(self, request: Request, agent: OpenCodeAgent | None) -> Reply:
        may_fold = self._backoff.allows(request.model.id, "folds")
        with self._store.transaction():
            agent = agent or OpenCodeAgent(request, self._store, self._options.optimize)
            folds = agent.extend(request.calls, may_fold)
            self._count_unknown(agent)
            if request.token is None and self._is_time_to_trim(agent, request):
                # Built anew, so that no note is left pointing at what was trimmed.
                agent = OpenCodeAgent(request, self._store, True, agent.trims.trim(request.calls))
                folds = agent.extend([structs.replace(call, fresh=False) for call in request.calls], may_fold)
            block = self._block(request)
        self._keep(request.session, agent)
        tally = structs.replace(agent.tally, observed_block=block.withheld_chars)
        trims, agent.trims.notes = agent.trims.notes, {}
        return Reply(agent.token, folds, block.text, tally, trims)

    def _must_put_off(self, request: Request) -> bool:
        chars = sum(len(call.output) for call in request.calls if isinstance(call.output, str))
        # A resumed or forked session is worth a wait: only a rebuild checks its earlier folds in full.
        if chars <= _QUICK_REBUILD_CHARS or (chars <= _SLOW_REBUILD_CHARS and _resumed_keys(request)):
            return False
        return chars > _SLOW_REBUILD_CHARS or not self._backlog.admit_long_hook(request.session)

    def _put_off(self, request: Request, agent: OpenCodeAgent | None) -> Reply:
        """The plugin keeps its earlier folds, as in an outage. After a resume it gets them from the store."""
        folds: dict[str, Rewrite | None] = {}
        trims: dict[str, str] = {}
        with self._store.transaction():
            block = self._block(request)
            if agent is None:
                agent = OpenCodeAgent(request, self._store, self._options.optimize)
                self._backlog.add(self._catch_up(request.session, agent), request.session)
            if resumed := _resumed_keys(request):
                earlier = as_already_sent(self._store, request, epoch_name(request.epoch))
                folds, trims = (
                    earlier.folds,
                    {key: earlier.trims[key] for key in resumed & set(earlier.trims)},
                )
        agent.extend_later(
            structs.replace(
                call, folded=call.folded or call.key in folds, trimmed=call.trimmed or call.key in trims
            )
            for call in request.calls
        )
        self._keep(request.session, agent)
        return Reply(agent.token, folds, block.text, trims=trims)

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
        self._agents.put(session, agent, agent.ledger.lines_held)

    def _count_unknown(self, agent: OpenCodeAgent) -> None:
        for unknown in agent.unknown:
            self._passed.count(opencode.NAME, Cause.UNKNOWN_OUTPUT, unknown)

    def _is_time_to_trim(self, agent: OpenCodeAgent, request: Request) -> bool:
        options = self._options
        return (
            options.optimize
            and options.trim
            and self._backoff.allows(request.model.id, "trims")
            and agent.trims.is_due(request, options.trim_when, self._is_idle(request))
        )

    def repeat(self, request: Request) -> Reply:
        """For a project that has opted out."""
        self._agents.take(request.session)
        return as_already_sent(self._store, request, epoch_name(request.epoch))

    def _block(self, request: Request) -> Block:
        name = (request.session, epoch_name(request.epoch), request.directory)
        stored = self._store.working_sets.block(*name)
        is_live = self._options.optimize and self._options.working_set is WorkingSetMode.LIVE
        if is_live or self._is_idle(request) or (request.last_request is None and stored is None):
            block = current_block(self._store, request.directory, self._options)
        elif request.block is None or (stored and stored.text == request.block):
            block = stored or Block()
        else:
            block = Block(request.block)
        if block != stored:
            self._store.working_sets.set_block(*name, block)
        return block

    def _is_idle(self, request: Request) -> bool:
        """Whether the cache has surely expired."""
        life, last = cache_life(request.model.provider, request.model.id), request.last_request
        if life is None or last is None:
            return False
        expired = time.time() - life.longest
        # After a revert, the latest request is no longer in the history.
        return (
            max(last.created, last.completed) / 1000 < expired
            and self._store.requests.latest_time(request.session) < expired
        )


def _resumed_keys(request: Request) -> set[str]:
    """Of the results that another process of the host has sent."""
    return {call.key for call in request.calls if call.folded is None and not call.fresh}
