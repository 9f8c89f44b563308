"""Claude Code's hook route, and the task that keeps up with its transcripts."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator

from aiohttp import web
from msgspec import json

from inrun.hosts.claude.hooks import Hook
from inrun.hosts.claude.live.agent import ClaudeAgent
from inrun.hosts.claude.live.runs import ClaudeRuns
from inrun.hosts.decoding import decode_as
from inrun.live.backlog import Backlog
from inrun.live.serving import Serving
from inrun.settings.opt_out import opted_out_by

log = logging.getLogger(__name__)

# The host writes its transcript about every 100 ms. Only an instant model ever gets ahead of that.
_LONGEST_WAIT_SECONDS = 0.3
_POLL_SECONDS = 0.01
_WATCH_SECONDS = 0.1
# Unread bytes that a hook always reads itself, and that it reads on a calm server. More go to the backlog.
_QUICK_READ_BYTES, _SLOW_READ_BYTES = 128 << 10, 2 << 20


def add_routes(app: web.Application, serving: Serving) -> ClaudeRuns:
    runs = ClaudeRuns(serving.store, serving.options, serving.passed, serving.backoff)
    route = ClaudeRoute(runs, serving.backlog)
    app.router.add_post("/claude/1/hook", route.handle)
    app.cleanup_ctx.append(route.watch)
    return runs


class ClaudeRoute:
    def __init__(self, runs: ClaudeRuns, backlog: Backlog) -> None:
        self._runs, self._backlog = runs, backlog
        self._behind: set[ClaudeAgent] = set()

    async def handle(self, request: web.Request) -> web.Response:
        hook = decode_as(Hook, await request.read())
        # `cwd` follows the agent's own `cd`.
        project = request.headers.get("Inrun-Project") or hook.cwd
        agent = self._runs.agent_of(hook, project)
        try:
            if opted_out_by(project):
                self._runs.forget(agent)  # Else the watcher would go on recording its transcript.
                return web.Response()
            agent.rivals.pid = request.headers.get("Inrun-Pid", "")
            await self._catch_up(agent, hook)
            answer = self._runs.answer(agent, hook, project)
        except Exception:
            self._runs.forget(agent)
            raise
        # The host would pass even "{}" on to the model after some events.
        return web.Response(body=json.encode(answer) if answer else b"", content_type="application/json")

    async def watch(self, app: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(self._watch())
        yield
        task.cancel()
        for agent in self._runs.watched():
            while not self._read(agent) and agent.transcript.unread <= _QUICK_READ_BYTES:
                pass

    async def _catch_up(self, agent: ClaudeAgent, hook: Hook) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        if agent not in self._behind:
            agent.read_slice()
        unread = agent.transcript.unread
        if unread > _SLOW_READ_BYTES or (
            unread > _QUICK_READ_BYTES and not self._backlog.admit_long_hook(agent.name)
        ):
            self._read_later(agent)
            return
        if agent in self._behind:
            agent.read_slice()  # `unread` is as of the last slice, and the file may have grown since.
        while time.monotonic() < deadline:
            if agent.transcript.unread:
                await asyncio.sleep(0)
            elif self._runs.is_worth_waiting(agent, hook):
                await asyncio.sleep(_POLL_SECONDS)
            else:
                return
            agent.read_slice()
        agent.waited_in_vain = True

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            for agent in self._runs.watched():
                if not (agent in self._behind or agent.transcript.seems_read() or self._read(agent)):
                    self._read_later(agent)

    def _read_later(self, agent: ClaudeAgent) -> None:
        def read_on() -> Iterator[None]:
            while agent in self._runs.watched() and not self._read(agent):
                yield
            self._behind.remove(agent)

        if agent not in self._behind:
            self._behind.add(agent)
            self._backlog.add(read_on(), agent.name)

    def _read(self, agent: ClaudeAgent) -> bool:
        """Whether nothing is left to read."""
        try:
            return agent.read_slice()
        except Exception:
            log.exception("Cannot follow %s", agent.transcript.path)
            self._runs.forget(agent)
            return True
