"""What a running server can tell `inrun status`."""

import os
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler

from inrun import __version__
from inrun.live.serving import Serving

_PID_HEADER = "Inrun-Pid"
_CALLERS_KEPT = 1000
# The options that `inrun tune` sizes a host's settings for.
_LEVERS = ("trim", "trim_all", "trim_when", "keep_warm", "keep_warm_usd")


@dataclass(frozen=True)
class Port:
    """The TCP port in use, or why there is none."""

    number: int | None
    error: str | None = None


class Status:
    def __init__(self, serving: Serving, port: Port) -> None:
        self._options, self._port, self._passed = serving.options, port, serving.passed
        self._deferrals, self._keep_warm = serving.deferrals, serving.keep_warm
        # By pid: when it last called, and which route.
        self._callers: dict[str, tuple[float, str]] = {}

    @web.middleware
    async def note_caller(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        response = await handler(request)
        pid = request.headers.get(_PID_HEADER, "")
        if pid.isascii() and pid.isdigit():
            self._callers.pop(pid, None)
            self._callers[pid] = time.time(), request.path
            if len(self._callers) > _CALLERS_KEPT:
                del self._callers[next(iter(self._callers))]
        return response

    async def report(self, request: web.Request) -> web.Response:
        server = {"pid": os.getpid(), "version": __version__, "optimize": self._options.optimize}
        server["levers"] = {name: getattr(self._options, name) for name in _LEVERS}
        port = {"port": self._port.number, "port_error": self._port.error}
        seen = {
            "passed_through": self._passed.as_json(),
            "callers": {pid: at for pid, (at, _) in self._callers.items()},
            "routes": {pid: route for pid, (_, route) in self._callers.items()},
        }
        features = {"deferring": self._deferrals.as_json(), "keep_warm": None}
        with suppress(sqlite3.Error):  # Then no ping starts, and `passed_through` says why.
            features["keep_warm"] = self._keep_warm.as_json(time.time())
        return web.json_response({**server, **port, **seen, **features})
