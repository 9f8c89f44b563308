"""Passes API calls to the recorder, and its answers back. On the hooks' loop, this only moves bytes."""

import asyncio
from http import HTTPStatus
from urllib.parse import urlencode

from aiohttp import (
    ClientError,
    ClientSession,
    ClientTimeout,
    ClientWebSocketResponse,
    UnixConnector,
    WSMsgType,
    web,
)

from inrun.server.recorder.process import RecorderProcess
from inrun.server.tcp.bodies import read_body
from inrun.server.tcp.refusals import RefusedError

SLOW_CLIENT_SECONDS = 10.0
_GETS = (
    "/ping",
    "/sessions",
    "/overview",
    "/period",
    "/running",
    "/events",
    "/snapshot",
    "/graph",
    "/efficiency",
    "/audit",
    "/handoff",
    "/text",
)
_POSTS = ("/events", "/suggest")
_CHUNK_BYTES = 1 << 16
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Relay:
    def __init__(self, recorder: RecorderProcess) -> None:
        self._recorder = recorder
        self._client: ClientSession | None = None

    def add_to(self, app: web.Application) -> None:
        app.add_routes(web.get(route, self._call, allow_head=False) for route in _GETS)
        app.add_routes(web.post(route, self._call) for route in _POSTS)
        app.router.add_get("/stream", self._stream, allow_head=False)
        app.on_shutdown.append(self._close)

    def _connect(self) -> ClientSession:
        self._recorder.ensure_running()
        if self._client is None:
            # No connection is kept, since the recorder behind it may have been replaced.
            connector = UnixConnector(str(self._recorder.socket), force_close=True, limit=0)
            self._client = ClientSession(connector=connector, timeout=ClientTimeout())
        return self._client

    async def _close(self, app: web.Application) -> None:
        self._recorder.stop()  # Which ends every stream.
        if self._client:
            await self._client.close()

    async def _call(self, request: web.Request) -> web.StreamResponse:
        body = await read_body(request) or None
        try:
            answer = await self._connect().request(request.method, _address(request), data=body)
        except ClientError as error:
            raise _recorder_ended() from error
        async with answer:
            response = web.StreamResponse(status=answer.status, headers=_PRIVATE)
            response.content_type, response.content_length = answer.content_type, answer.content_length
            await response.prepare(request)
            try:
                async for chunk in answer.content.iter_chunked(_CHUNK_BYTES):
                    await asyncio.wait_for(response.write(chunk), SLOW_CLIENT_SECONDS)
            except (TimeoutError, ClientError, ConnectionError):
                _drop(request)
        return response

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(compress=False)
        if not socket.can_prepare(request):
            raise RefusedError(HTTPStatus.BAD_REQUEST, "/stream is a WebSocket. Use /events over plain HTTP.")
        try:
            upstream = await self._connect().ws_connect(_address(request), max_msg_size=0)
        except ClientError as error:
            raise _recorder_ended() from error
        async with upstream:
            await socket.prepare(request)
            passing = asyncio.create_task(_pass_on(upstream, socket, request))
            try:
                async for _ in socket:
                    pass
            finally:
                passing.cancel()
        return socket


async def _pass_on(
    upstream: ClientWebSocketResponse, socket: web.WebSocketResponse, request: web.Request
) -> None:
    try:
        async for message in upstream:
            if message.type is WSMsgType.BINARY:
                await asyncio.wait_for(socket.send_frame(message.data, WSMsgType.TEXT), SLOW_CLIENT_SECONDS)
        await socket.close()
    except (TimeoutError, ConnectionError):
        _drop(request)


def _drop(request: web.Request) -> None:
    """Closing would wait for the client to take what is left."""
    if request.transport:
        request.transport.abort()


def _address(request: web.Request) -> str:
    query = urlencode(
        [(name, value) for name, value in request.query.items() if name != "token"], errors="replace"
    )
    return f"http://recorder{request.path}?{query}"


def _recorder_ended() -> RefusedError:
    return RefusedError(
        HTTPStatus.SERVICE_UNAVAILABLE, "The recorder's process ended. Ask again to restart it."
    )
