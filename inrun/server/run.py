"""Runs the server until it is told to stop."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, closing

from aiohttp import web

from inrun.errors import InrunError
from inrun.prices import never_waiting
from inrun.server import tcp
from inrun.server.hooks import hook_app
from inrun.server.lock import bind
from inrun.server.metrics.config import Export
from inrun.server.metrics.process import keep_exporting
from inrun.server.price_lookups import PriceLookups
from inrun.server.status import Port
from inrun.server.tcp.tickets import Tickets
from inrun.settings import Folders, Options
from inrun.store import Store

# It blocks every hook, and they give up after a second.
_LOCK_WAIT_SECONDS = 0.2


def serve(
    folders: Folders, options: Options, export: Export | None, on_ready: Callable[[Port], None]
) -> None:
    """The caller holds the server lock, so a socket that is already there is a dead server's."""
    with (
        closing(Store(folders.database, _LOCK_WAIT_SECONDS)) as store,
        closing(PriceLookups()) as lookups,
        never_waiting(lookups.start),
    ):
        asyncio.run(_serve(folders, options, export, store, on_ready))


async def _serve(
    folders: Folders, options: Options, export: Export | None, store: Store, on_ready: Callable[[Port], None]
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    listener, tickets = bind(folders.socket), Tickets()
    async with AsyncExitStack() as stack:
        # Last to go, since commands take the socket's absence to mean that the port is free again.
        stack.callback(folders.socket.unlink, missing_ok=True)
        try:
            port = Port(await tcp.listen(folders, store, options, tickets, stack))
        except InrunError as error:
            port = Port(None, str(error))  # Hooks do not need it.
        hooks = hook_app(folders, options, store, port, stop.set)
        hooks.router.add_post("/ticket", tickets.issue)
        runner = web.AppRunner(hooks, access_log=None, shutdown_timeout=1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener).start()
        if export:
            stack.callback(asyncio.create_task(keep_exporting(folders, export)).cancel)
        on_ready(port)
        await stop.wait()
