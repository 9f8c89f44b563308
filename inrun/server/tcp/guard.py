"""Lets in only callers that hold a token, and no page but inrun's own."""

import hmac
import re
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from inrun.hosts import telemetry
from inrun.hosts.otlp import LOGS_ROUTE
from inrun.server.tcp.page import ASSET_ROUTE
from inrun.server.tcp.refusals import RefusedError
from inrun.server.tcp.tickets import LIFE_SECONDS, Tickets
from inrun.settings.tokens import EXPORT_PREFIX, export_token

# By name, which defeats DNS rebinding. On any port, since a tunnel may change it.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?")
# Where a browser cannot send a header.
_TOKEN_IN_QUERY = ("/", "/stream")


def guard(token: str, tickets: Tickets) -> Middleware:
    export_only = export_token(token)

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        _refuse_other_sites(request)
        if request.match_info.route.name == ASSET_ROUTE:
            return await handler(request)
        if (request.method, request.path) == ("GET", "/") and "ticket" in request.query:
            if not tickets.redeem(request.query["ticket"]):
                cause = f"This address works once, within {LIFE_SECONDS} seconds. Run `inrun open` again."
                raise RefusedError(HTTPStatus.UNAUTHORIZED, cause)
            raise web.HTTPSeeOther(f"/?token={token}", headers={"Cache-Control": "no-store"})
        offered = _offered_token(request)
        if _is_same(offered, export_only) or _is_in_the_hosts_settings(offered):
            if request.path != LOGS_ROUTE:
                raise RefusedError(HTTPStatus.FORBIDDEN, f"This token opens only {LOGS_ROUTE}.")
        elif not _is_same(offered, token):
            raise RefusedError(HTTPStatus.UNAUTHORIZED, "Wrong token. Use the one in inrun's data folder.")
        return await handler(request)

    return check


def _refuse_other_sites(request: web.Request) -> None:
    host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
    if not _OWN_HOST.fullmatch(host):
        raise RefusedError(HTTPStatus.FORBIDDEN, "Foreign Host. Call the server as 127.0.0.1 or localhost.")
    if origin is not None and origin.lower() != f"http://{host}":
        raise RefusedError(HTTPStatus.FORBIDDEN, "Foreign Origin. Other sites' pages may not call inrun.")


def _offered_token(request: web.Request) -> str:
    if request.path in _TOKEN_IN_QUERY and "token" in request.query:
        return request.query["token"]
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        remedy = "Run `inrun open`" if request.path == "/" else "Send `Authorization: Bearer TOKEN`"
        raise RefusedError(HTTPStatus.UNAUTHORIZED, f"No token. {remedy}.")
    return token.strip()


def _is_in_the_hosts_settings(offered: str) -> bool:
    """The user may sync that file from a machine with another token."""
    token = telemetry().exporting_token() if offered.startswith(EXPORT_PREFIX) else None
    return token is not None and _is_same(offered, token)


def _is_same(offered: str, token: str) -> bool:
    return offered.isascii() and hmac.compare_digest(offered, token)
