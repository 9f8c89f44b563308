"""The TCP port. Any local program or web page can reach it, so every route is behind the guard."""

import asyncio
import errno
import os
from contextlib import AsyncExitStack

from aiohttp import web

from inrun.errors import InrunError
from inrun.hosts.otlp import LOGS_ROUTE
from inrun.server.recorder.process import RecorderProcess
from inrun.server.tcp.bodies import LARGEST_BODY_BYTES
from inrun.server.tcp.guard import guard
from inrun.server.tcp.logs_route import LogsRoute
from inrun.server.tcp.page import add_page, refusals_as_a_page
from inrun.server.tcp.refusals import errors_as_json
from inrun.server.tcp.relay import Relay
from inrun.server.tcp.tickets import Tickets
from inrun.settings import Folders, Options
from inrun.settings.tokens import access_token
from inrun.store import Store

_LOOPBACK = "127.0.0.1"


def tcp_app(store: Store, token: str, tickets: Tickets, recorder: RecorderProcess) -> web.Application:
    app = web.Application(
        client_max_size=LARGEST_BODY_BYTES,
        middlewares=[errors_as_json, refusals_as_a_page, guard(token, tickets)],
    )
    app.router.add_post(LOGS_ROUTE, LogsRoute(store).handle)
    Relay(recorder).add_to(app)
    add_page(app)
    return app


async def listen(
    folders: Folders, store: Store, options: Options, tickets: Tickets, stack: AsyncExitStack
) -> int:
    """Serves until `stack` closes. Returns the port in use."""
    port, recorder = options.port, RecorderProcess(folders, options)
    try:
        app = tcp_app(store, access_token(folders), tickets, recorder)
    except OSError as error:
        raise InrunError(f"Cannot use {folders.token}: {error.strerror}.") from error
    # `read_body` decompresses, within a limit and only for callers that the guard let in.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, auto_decompress=False)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    stack.callback(asyncio.create_task(recorder.run_while_there_is_history()).cancel)
    try:
        await web.TCPSite(runner, _LOOPBACK, port).start()
    except OSError as error:
        is_taken = error.errno == errno.EADDRINUSE
        cause = "is taken by another program" if is_taken else f"is closed ({os.strerror(error.errno or 0)})"
        raise InrunError(f"Port {port} {cause}. Choose another with --port.") from error
    return int(runner.addresses[0][1])
