"""The mod's routes, and the agents that they are about."""

import secrets
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from aiohttp import web
from msgspec import json

from inrun.hosts import claude
from inrun.hosts.claude.copied_notes import copied_label, refusal_of
from inrun.hosts.claude.extras import of_tool
from inrun.hosts.claude.hooks import calls_moved_to
from inrun.hosts.claude.mod.agent import ModAgent
from inrun.hosts.claude.mod.deferring import choice_for, sizes_of
from inrun.hosts.claude.mod.files import ROUTES
from inrun.hosts.claude.mod.folding import fold_result, stub_hides_text, unchanged_range
from inrun.hosts.claude.mod.orphans import notice_after_compaction, notice_of_orphans
from inrun.hosts.claude.mod.pauses import Pauses
from inrun.hosts.claude.mod.payloads import (
    Asked,
    NewCall,
    NewResult,
    NewSession,
    NextRequest,
    Pause,
    Start,
    TrimAsked,
    Trimmed,
    View,
)
from inrun.hosts.claude.mod.trim_plan import TrimPlanner
from inrun.hosts.claude.unknown import unknown_in_result
from inrun.hosts.decoding import decode_as
from inrun.live.passed import Cause
from inrun.live.recent import RecentAgents
from inrun.live.serving import Serving
from inrun.live.working_set import current_block
from inrun.settings.opt_out import opted_out_by

PREFIX = f"{ROUTES}1"
# Characters of results. So few are taken in within milliseconds; so many might outlast the mod's patience.
_QUICK_REBUILD_CHARS, _SLOW_REBUILD_CHARS = 30_000, 5_000_000
_SLICE_SECONDS = 0.002

Body = TypeVar("Body", bound=Asked)
Reply = dict[str, Any]


def add_routes(app: web.Application, serving: Serving, take_over: Callable[[str], None]) -> None:
    """`take_over` is told each agent that the mod shows, which the settings hooks may have had."""
    routes = ModRoutes(app, serving, take_over)
    app.router.add_post(f"{PREFIX}/start", routes.start)
    app.router.add_post(f"{PREFIX}/defer", routes.defer)
    routes.add("sync", Asked, lambda agent, _: {})
    routes.add("result", NewResult, routes.result)
    routes.add("call", NewCall, _refuse_copied_note)
    routes.add("stale", NewCall, lambda agent, call: {"range": unchanged_range(agent, call)})
    routes.add("stub", NewCall, lambda agent, call: {"mustRead": stub_hides_text(agent, call)})
    routes.add("pause", Pause, routes.pauses.outlook)
    trims = routes.trims
    app.router.add_post(f"{PREFIX}/trims", trims.say_if_on)
    routes.add("trim-due", NextRequest, trims.is_due)
    routes.add("trim", TrimAsked, trims.plan)
    routes.add("trimmed", Trimmed, trims.applied)


class ModRoutes:
    def __init__(self, app: web.Application, serving: Serving, take_over: Callable[[str], None]) -> None:
        self._take_over = take_over
        self._app, self._serving, self._store = app, serving, serving.store
        self._agents: RecentAgents[ModAgent] = RecentAgents()
        self.trims = TrimPlanner(serving)
        self.pauses = Pauses(serving, self.trims)

    def add(self, name: str, kind: type[Body], handler: Callable[[ModAgent, Body], Reply]) -> None:
        """`handler` gets the agent as it is now, unless that has something `put_off`."""

        async def handle(request: web.Request) -> web.Response:
            return _json(self._answer(decode_as(kind, await request.read()), handler))

        self._app.router.add_post(f"{PREFIX}/{name}", handle)

    async def start(self, request: web.Request) -> web.Response:
        start = decode_as(Start, await request.read())
        if opted_out_by(start.project):
            return _json({})
        block = current_block(self._store, start.project, self._serving.options)
        agent = self._agents.take(start.agent)
        notice = notice_after_compaction(agent) if agent and start.source == "compact" else ""
        text = "\n".join(filter(None, [block.text, notice]))
        return _json({"text": text, "withheldChars": block.withheld_chars})

    async def defer(self, request: web.Request) -> web.Response:
        return _json(choice_for(decode_as(NewSession, await request.read()), self._serving.deferrals))

    def result(self, agent: ModAgent, new: NewResult) -> Reply:
        seen = new.result
        if seen.details is not None and (unknown := unknown_in_result(seen.tool, seen.details)):
            self._serving.passed.count(claude.NAME, Cause.UNKNOWN_OUTPUT, unknown)
        self._serving.deferrals.note_use(claude.NAME, of_tool(seen.tool))
        agent.deferred.see(agent.in_own_steps(seen))
        if agent.put_off:
            agent.put_off.append(agent.in_own_steps(seen))
            return {}
        may_fold = self._serving.backoff.allows(agent.model, "folds")
        return {"text": fold_result(agent, new, self._store, may_fold)}

    def _answer(self, asked: Body, handler: Callable[[ModAgent, Body], Reply]) -> Reply:
        agent = self._agents.take(asked.agent)
        if opted_out_by(asked.project):
            return {}
        moved = set(calls_moved_to(folder)) if (folder := asked.long_outputs_folder) else set()
        with self._store.transaction():
            if asked.view is not None:
                self._take_over(asked.agent)
                agent = self._rebuilt(asked, asked.view, moved)
            elif not agent or agent.token != asked.token or agent.has_lost_any_of(moved):
                return {"needsView": True}
            agent.deferred.sizes = sizes_of(asked.deferred, bool(asked.agent_id), self._serving.deferrals)
            is_behind = bool(agent.put_off)
            agent.put_off += asked.answers
            agent.hear(asked.said)
            agent.tally.withheld_block_chars = asked.withheld_chars
            while agent.put_off and not is_behind:
                agent.catch_up_by_one()
            reply = self.pauses.take_news(agent, asked) | handler(agent, asked)
            notice = notice_of_orphans(agent)
        agent.token = secrets.token_hex(8)
        self._keep(agent)
        return reply | {"token": agent.token} | ({"notice": notice} if notice else {})

    def _rebuilt(self, asked: Asked, view: View, moved: set[str]) -> ModAgent:
        agent = ModAgent(asked, view, self._store, self._serving.options.optimize, moved)
        chars, backlog = sum(len(call.text) for call in view.calls), self._serving.backlog
        if chars <= _QUICK_REBUILD_CHARS or (
            chars <= _SLOW_REBUILD_CHARS and backlog.admit_long_hook(agent.name)
        ):
            while agent.put_off:
                agent.catch_up_by_one()
        else:
            backlog.add(self._catch_up(agent), agent.name)
        return agent

    def _catch_up(self, agent: ModAgent) -> Iterator[None]:
        while agent.put_off and agent in self._agents:
            self._agents.take(agent.name)
            end = time.monotonic() + _SLICE_SECONDS
            with self._store.transaction():
                while agent.put_off and time.monotonic() < end:
                    agent.catch_up_by_one()
            self._keep(agent)
            yield

    def _keep(self, agent: ModAgent) -> None:
        self._agents.put(agent.name, agent, agent.conversation.lines_held)


def _refuse_copied_note(agent: ModAgent, call: NewCall) -> Reply:
    label = copied_label(call.input) if call.tool in ("Write", "Edit", "Bash") else None
    # Only what this agent was sent: a file may well be about inrun's notes.
    views = agent.folded_views(list(agent.results.values()))
    return {"refusal": refusal_of(label)} if label and any(fold.label == label for _, fold in views) else {}


def _json(reply: Reply) -> web.Response:
    return web.Response(body=json.encode(reply), content_type="application/json")
