"""The application on the unix socket, which plugins and hook scripts call."""

from collections.abc import Callable
from functools import partial

from aiohttp import web

from inrun.hosts import all_hosts
from inrun.live.backlog import Backlog
from inrun.live.backoff import Backoff
from inrun.live.deferrals import Deferrals
from inrun.live.keep_warm import KeepWarm
from inrun.live.passed import PassedThrough
from inrun.live.serving import Serving
from inrun.server.fail_open import LARGEST_REQUEST_BYTES, fail_open
from inrun.server.history_scans import keep_learning
from inrun.server.status import Port, Status
from inrun.server.upkeep import keep_up
from inrun.settings import Folders, Options
from inrun.store import Store


def hook_app(
    folders: Folders, options: Options, store: Store, port: Port, stop: Callable[[], None]
) -> web.Application:
    passed, backlog = PassedThrough(), Backlog()
    backoff = Backoff(store, backlog)
    deferrals = Deferrals(options, backoff)
    serving = Serving(folders, options, store, passed, backlog, backoff, deferrals, KeepWarm(options, store))
    status = Status(serving, port)

    async def stop_server(request: web.Request) -> web.Response:
        stop()
        return web.json_response({})

    app = web.Application(
        client_max_size=LARGEST_REQUEST_BYTES, middlewares=[fail_open(passed), status.note_caller]
    )
    for host in all_hosts():
        if host.transport:
            host.transport(app, serving)
    app.router.add_get("/status", status.report)
    app.router.add_post("/stop", stop_server)
    app.cleanup_ctx.append(partial(keep_up, backlog, store))
    app.cleanup_ctx.append(partial(keep_learning, serving))
    return app
