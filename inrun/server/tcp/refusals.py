"""Every failure on the TCP port is JSON that names its cause."""

import logging
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler

from inrun.errors import InrunError

log = logging.getLogger(__name__)

CHALLENGE = {"WWW-Authenticate": "Bearer"}


class RefusedError(Exception):
    """The caller's fault."""

    def __init__(self, status: HTTPStatus, cause: str) -> None:
        super().__init__(cause)
        self.status = status


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except RefusedError as refusal:
        challenge = CHALLENGE if refusal.status is HTTPStatus.UNAUTHORIZED else {}
        return _error(refusal.status, str(refusal), challenge)
    except web.HTTPError as error:
        allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else {}
        return _error(error.status, f"{error.reason}: {request.method} {request.path}", allowed)
    except web.HTTPException:
        raise  # a redirect
    except ConnectionError:
        return _error(HTTPStatus.REQUEST_TIMEOUT, "The caller went away.")
    except InrunError as error:
        log.error("%s: %s", request.path, error)
        return _error(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
    except Exception as error:
        log.exception("%s failed", request.path)
        return _error(HTTPStatus.INTERNAL_SERVER_ERROR, f"{type(error).__name__}; see inrun's log.")


def _error(status: int, cause: str, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": cause}, status=status, headers=headers)
