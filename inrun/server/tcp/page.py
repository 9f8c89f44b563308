"""Serves the page. Its files are the same for everyone, so only its own address takes the token."""

from http import HTTPStatus
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from inrun.server.tcp.refusals import CHALLENGE, RefusedError

FOLDER = Path(__file__).parents[1] / "web"
_INDEX, _LOCKED = "index.html", "locked.html"
_HTML = "text/html; charset=utf-8"
# Not left to the system's table, which can call a script plain text.
_TYPES = {
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".ico": "image/x-icon",
    ".woff2": "font/woff2",
}
ASSET_ROUTE = "asset"


def add_page(app: web.Application, folder: Path = FOLDER) -> None:
    async def index(request: web.Request) -> web.StreamResponse:
        return _file(request, folder / _INDEX, _HTML)

    async def asset(request: web.Request) -> web.StreamResponse:
        path = folder / request.match_info["name"]
        return _file(request, path, _TYPES[path.suffix])

    # No step of the path can be empty or start with a dot, so none leaves the folder.
    step = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,80}"
    endings = "|".join(ending.lstrip(".") for ending in _TYPES)
    app.router.add_get("/", index)
    app.router.add_get(rf"/{{name:(?:{step}/){{0,4}}{step}\.(?:{endings})}}", asset, name=ASSET_ROUTE)


@web.middleware
async def refusals_as_a_page(request: web.Request, handler: Handler) -> web.StreamResponse:
    """For a browser that comes without the token. Programs get the JSON."""
    try:
        return await handler(request)
    except RefusedError as refusal:
        if refusal.status is not HTTPStatus.UNAUTHORIZED or "text/html" not in request.headers.get(
            "Accept", ""
        ):
            raise
    headers = _headers(request, _HTML) | CHALLENGE | {"Cache-Control": "no-store"}
    return web.Response(status=HTTPStatus.UNAUTHORIZED, body=(FOLDER / _LOCKED).read_bytes(), headers=headers)


def _file(request: web.Request, path: Path, content_type: str) -> web.StreamResponse:
    if not path.is_file():
        raise web.HTTPNotFound
    return web.FileResponse(path, headers=_headers(request, content_type))


def _headers(request: web.Request, content_type: str) -> dict[str, str]:
    policy = (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
        f"connect-src 'self' ws://{request.host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return {
        "Content-Type": content_type,
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-cache",
    }
