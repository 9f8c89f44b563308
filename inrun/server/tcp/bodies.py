"""Reads a request's body, within one limit before and after decompression."""

import asyncio
import gzip
import io
import zlib
from http import HTTPStatus

from aiohttp import web

from inrun.server.tcp.refusals import RefusedError

LARGEST_BODY_BYTES = 16 * 1024 * 1024


async def read_body(request: web.Request) -> bytes:
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Unknown Content-Encoding. Use gzip or none.")
    try:
        body = await request.read()
    except web.HTTPRequestEntityTooLarge as error:
        raise _too_large("The body") from error
    return await asyncio.to_thread(_decompress, body) if encoding == "gzip" else body


def _decompress(body: bytes) -> bytes:
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(body)).read(LARGEST_BODY_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"The body is not valid gzip: {error}") from error
    if len(plain) > LARGEST_BODY_BYTES:
        raise _too_large("The decompressed body")
    return plain


def _too_large(what: str) -> RefusedError:
    cause = f"{what} is larger than {LARGEST_BODY_BYTES >> 20} MiB."
    return RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)
