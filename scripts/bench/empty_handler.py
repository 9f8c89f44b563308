"""The yardstick for latency: a server that takes in a request's body and does nothing with it."""

import sys

from aiohttp import web

from inrun.probe import Sandbox


def start_empty_handler(sandbox: Sandbox) -> str:
    """Returns its socket."""
    socket = str(sandbox.root / "empty")
    sandbox.start([sys.executable, "-P", __file__, socket]).wait_for_output("ready")
    return socket


async def _discard(request: web.Request) -> web.Response:
    await request.read()
    return web.Response(body=b"{}")


if __name__ == "__main__":
    app = web.Application(client_max_size=sys.maxsize)
    app.router.add_post("/", _discard)
    web.run_app(app, path=sys.argv[1], access_log=None, print=lambda _: print("ready", flush=True))
