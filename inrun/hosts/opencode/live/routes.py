"""The routes that the OpenCode plugin calls."""

from aiohttp import web
from msgspec import json

from inrun.hosts.decoding import decode_as
from inrun.hosts.opencode import NAME, payloads
from inrun.hosts.opencode.live.cold_notice import Notice, Pause
from inrun.hosts.opencode.live.reports import read_outbox, record_report
from inrun.hosts.opencode.live.runs import OpenCodeRuns
from inrun.live.passed import Cause
from inrun.live.serving import Serving
from inrun.settings.opt_out import opted_out_by


def add_routes(app: web.Application, serving: Serving) -> None:
    store, outbox = serving.store, serving.folders.outbox
    runs = OpenCodeRuns(store, serving.options, outbox, serving.passed, serving.backlog, serving.backoff)
    read_outbox(store, outbox)

    async def prepare(request: web.Request) -> web.Response:
        asked = decode_as(payloads.PendingRequest, await request.read())
        reply = runs.repeat(asked) if opted_out_by(asked.directory) else runs.prepare(asked)
        return _json(reply or {"resend": True, "folds": {}})

    async def sent(request: web.Request) -> web.Response:
        record_report(store, decode_as(payloads.SentReport, await request.read()))
        return _json({})

    async def cold(request: web.Request) -> web.Response:
        pause = decode_as(Pause, await request.read())
        is_shown = serving.options.status_line and not opted_out_by(pause.directory)
        return _json(runs.notice(pause) if is_shown else Notice())

    async def unknown(request: web.Request) -> web.Response:
        serving.passed.count(NAME, Cause.UNKNOWN_PAYLOAD, decode_as(str, await request.read()))
        return _json({})

    async def hello(request: web.Request) -> web.Response:
        return _json({})

    # The number is the protocol's. A plugin that speaks another gets a 404 and sends results whole.
    app.router.add_post("/opencode/1/request", prepare)
    app.router.add_post("/opencode/1/sent", sent)
    app.router.add_post("/opencode/1/cold", cold)
    app.router.add_post("/opencode/1/hello", hello)
    app.router.add_post("/opencode/1/unknown", unknown)


def _json(value: object) -> web.Response:
    return web.Response(body=json.encode(value), content_type="application/json")
