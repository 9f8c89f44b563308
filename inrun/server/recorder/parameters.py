"""A request's query, checked."""

from http import HTTPStatus

from aiohttp import web

from inrun.server.tcp.refusals import RefusedError

_USUAL_LIMIT, _LARGEST_LIMIT = 1000, 20_000
_LARGEST_NUMBER = 10**9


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


def place_cursor(request: web.Request) -> tuple[float, str] | None:
    """A place and not an offset, so that a new session repeats no row."""
    if not (cursor := request.query.get("cursor")):
        return None
    ended, _, session = cursor.partition("~")
    try:
        return -float(ended), session
    except ValueError:
        cause = f"`cursor` cannot be {cursor!r}. Use the `next` of the page before."
        raise RefusedError(HTTPStatus.BAD_REQUEST, cause) from None


def cursor_of(place: tuple[float, str]) -> str:
    return f"{-place[0]}~{place[1]}"
