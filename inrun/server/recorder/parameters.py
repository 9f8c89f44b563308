"""A request's query, checked."""

import re
from collections.abc import Collection
from http import HTTPStatus

from aiohttp import web

from inrun.errors import InrunError
from inrun.history import Filters
from inrun.server.tcp.refusals import RefusedError

_USUAL_LIMIT, _LARGEST_LIMIT = 1000, 20_000
_LARGEST_NUMBER = 10**9
_FLAG = re.compile("--(since|until)")


def refuse_others(request: web.Request, *known: str) -> None:
    """A misspelt `session` would else get another session's answer."""
    if unknown := next((name for name in request.query if name not in known), None):
        cause = f"Unknown parameter {unknown!r}. {request.path} takes {', '.join(known) or 'none'}."
        raise RefusedError(HTTPStatus.BAD_REQUEST, cause)


def number(request: web.Request, name: str, least: int = 0, most: int = _LARGEST_NUMBER) -> int | None:
    text = request.query.get(name)
    if not text:
        return None
    if text.isascii() and text.isdigit() and len(text) <= len(str(most)) and least <= int(text) <= most:
        return int(text)
    cause = f"`{name}` cannot be {text!r}. Use a whole number from {least} to {most:,}."
    raise RefusedError(HTTPStatus.BAD_REQUEST, cause)


def limit(request: web.Request) -> int:
    return number(request, "limit", 1, _LARGEST_LIMIT) or _USUAL_LIMIT


def choice(request: web.Request, name: str, known: Collection[str]) -> str | None:
    if (text := request.query.get(name)) and text not in known:
        cause = f"`{name}` cannot be {text!r}. Use one of: {', '.join(known)}."
        raise RefusedError(HTTPStatus.BAD_REQUEST, cause)
    return text or None


def period(request: web.Request) -> Filters:
    """`since` and `until`, as the command line takes them."""
    try:
        return Filters.parse(request.query.get("since") or None, request.query.get("until") or None, None)
    except InrunError as error:
        raise RefusedError(HTTPStatus.BAD_REQUEST, _FLAG.sub(r"`\1`", str(error))) from None
