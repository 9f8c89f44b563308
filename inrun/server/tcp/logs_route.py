"""The route that takes OTLP logs."""

import asyncio
import time
from http import HTTPStatus

from aiohttp import web

from inrun.hosts import otlp, telemetry
from inrun.server.tcp.bodies import read_body
from inrun.server.tcp.refusals import RefusedError
from inrun.store import Store

# For each type, its reader, and the answer that means "all accepted".
_ENCODINGS = {
    "application/x-protobuf": (otlp.from_protobuf, b""),
    "application/json": (otlp.from_json, b"{}"),
}
_ROWS_BETWEEN_PAUSES = 100


class LogsRoute:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def handle(self, request: web.Request) -> web.Response:
        if request.content_type not in _ENCODINGS:
            cause = f"Unknown Content-Type. Use {' or '.join(_ENCODINGS)}."
            raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, cause)
        read, accepted = _ENCODINGS[request.content_type]
        body, host = await read_body(request), telemetry()
        try:
            # In a thread, and then stored in slices, since hooks share this loop.
            found = await asyncio.to_thread(
                lambda: list(host.requests_in(read(body, host.attributes), time.time()))
            )
        except otlp.MalformedExportError as error:
            raise RefusedError(HTTPStatus.BAD_REQUEST, f"Not an OTLP log export: {error}") from error
        for start in range(0, len(found), _ROWS_BETWEEN_PAUSES):
            with self._store.transaction():
                for reported in found[start : start + _ROWS_BETWEEN_PAUSES]:
                    self._store.telemetry.add(reported)
            await asyncio.sleep(0)
        return web.Response(body=accepted, content_type=request.content_type)
