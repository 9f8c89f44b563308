"""The one place that catches a hook call's failure. Hooks take any status but 200 as "change nothing"."""

import logging
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from msgspec import DecodeError

from inrun.errors import InrunError
from inrun.hosts.decoding import TooDeepError
from inrun.live.passed import Cause, PassedThrough
from inrun.registry import HOST_FOLDERS

log = logging.getLogger(__name__)

# A million tokens of history are about 5 MB.
LARGEST_REQUEST_BYTES = 64 << 20
_SEE_THE_LOG = "see inrun's log."
# A host's routes start with the name of its folder.
_HOSTS = {folder: name for name, folder in HOST_FOLDERS.items()}


def fail_open(passed: PassedThrough) -> Middleware:
    @web.middleware
    async def catch(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if (request.content_length or 0) > LARGEST_REQUEST_BYTES:
                raise web.HTTPRequestEntityTooLarge(LARGEST_REQUEST_BYTES, request.content_length or 0)
            return await handler(request)
        except ConnectionError:
            return web.json_response({"error": "The hook gave up."}, status=HTTPStatus.REQUEST_TIMEOUT)
        except Exception as error:
            status, cause, detail = _explained(error, request.path)
            host = _HOSTS.get(request.path.split("/")[1], "unknown host")
            if passed.count(host, cause, detail) and detail.endswith(_SEE_THE_LOG):
                log.exception("%s failed", request.path)
            return web.json_response({"error": detail}, status=status)

    return catch


def _explained(error: Exception, path: str) -> tuple[int, Cause, str]:
    match error:
        case web.HTTPRequestEntityTooLarge():
            return error.status, Cause.PAST_A_LIMIT, f"A call is over {LARGEST_REQUEST_BYTES >> 20} MiB."
        case RecursionError() | TooDeepError():
            return HTTPStatus.BAD_REQUEST, Cause.PAST_A_LIMIT, "A call is nested too deeply."
        case web.HTTPError():
            return error.status, Cause.OTHER_PROTOCOL, f"This server has no route {path}."
        case DecodeError() | UnicodeDecodeError():
            return HTTPStatus.BAD_REQUEST, Cause.UNKNOWN_PAYLOAD, str(error)
        case InrunError():
            return HTTPStatus.INTERNAL_SERVER_ERROR, Cause.FAILURE, str(error)
    return HTTPStatus.INTERNAL_SERVER_ERROR, Cause.FAILURE, f"{type(error).__name__}; {_SEE_THE_LOG}"
