"""The list of sessions: searched, filtered and sorted over all of them, and cut into pages."""

from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from itertools import islice
from math import inf, isnan
from typing import Any
from urllib.parse import quote, unquote

from aiohttp import web

from inrun.history import Filters, repository_names
from inrun.registry import HOST_FOLDERS
from inrun.server.recorder import parameters
from inrun.server.recorder.library import Library
from inrun.server.recorder.listed import Listed
from inrun.server.recorder.scores import Scores
from inrun.server.tcp.refusals import RefusedError
from inrun.server.view import Json

PARAMETERS = ("limit", "cursor", "sort", "order", "search", "project", "host", "since", "until")
_FIGURES = {"ended": "ended", "started": "started", "cost": "cost_usd", "agents": "agents", "score": "score"}
_WORDS: dict[str, Callable[[Json], str]] = {
    "title": lambda row: row["title"] or row["first_prompt"] or row["id"],
    "project": lambda row: row["repository"].rpartition("/")[2],
    "host": lambda row: row["host_title"],
}
_SEARCHED = ("title", "first_prompt", "id", "project", "repository", "host_title")
_SCORED_AHEAD = 50


class SessionList:
    def __init__(self, library: Library, scores: Scores) -> None:
        self._library, self._scores = library, scores

    def page(self, request: web.Request) -> Json:
        limit, order, is_wanted = parameters.limit(request), _Order(request), _filter(request)
        listed, is_indexing = self._library.latest_first()
        hosts = {each.row["host"]: each.row["host_title"] for each in listed}
        parameters.choice(request, "host", sorted({*HOST_FOLDERS, *hosts}))
        matches = {each.id: each for each in listed if is_wanted(each.row)}
        rows = [each.row for each in matches.values()]
        if order.by == "score":
            rows = self._with_scores(list(matches.values()), may_work=not is_indexing)
        rest = order.past_the_cursor(rows)
        names = repository_names(filter(None, {each.row["repository"] for each in listed}))
        return {
            "items": [
                row | self._scores.of(matches[row["id"]], may_work=not is_indexing) for row in rest[:limit]
            ],
            "next": order.cursor_of(rest[limit - 1]) if len(rest) > limit else None,
            "total": len(rows),
            "unfiltered": len(listed),
            "unscored": sum(not row["scored"] for row in rows) if order.by == "score" else None,
            "projects": _choices(names),
            "hosts": _choices(hosts),
            "indexing": is_indexing,
        }

    def _with_scores(self, matches: list[Listed], may_work: bool) -> list[Json]:
        """Each call queues only a few more, so the work ends when nobody asks."""
        rows = [each.row | self._scores.of(each, may_work=False) for each in matches]
        unscored = (each for each, row in zip(matches, rows, strict=True) if not row["scored"])
        for each in islice(unscored, _SCORED_AHEAD):
            self._scores.of(each, may_work=may_work)
        return rows


class _Order:
    """Ties go by id, and rows without the figure come last. A cursor is a place, so no row comes twice."""

    def __init__(self, request: web.Request) -> None:
        self.by = parameters.choice(request, "sort", [*_FIGURES, *_WORDS]) or "ended"
        order = parameters.choice(request, "order", ["asc", "desc"])
        self._descends = order == "desc" if order else self.by in _FIGURES
        self._cursor = self._place_of(cursor) if (cursor := request.query.get("cursor")) else None

    def past_the_cursor(self, rows: list[Json]) -> list[Json]:
        rows = sorted(sorted(rows, key=lambda row: row["id"]), key=self._value, reverse=self._descends)
        if self._cursor is None:
            return rows
        value, session = self._cursor

        def is_past(row: Json) -> bool:
            own = self._value(row)
            return bool(row["id"] > session if own == value else (own < value) == self._descends)

        return list(filter(is_past, rows))

    def cursor_of(self, row: Json) -> str:
        return f"{quote(str(self._value(row))).replace('~', '%7E')}~{row['id']}"

    def _value(self, row: Json) -> Any:
        if self.by in _WORDS:
            return _WORDS[self.by](row).casefold()
        figure = row[_FIGURES[self.by]]
        return figure if figure is not None else -inf if self._descends else inf

    def _place_of(self, cursor: str) -> tuple[Any, str]:
        value, mark, session = cursor.partition("~")
        with suppress(ValueError):
            if mark and self.by in _WORDS:
                return unquote(value), session
            if self.by in _FIGURES and not isnan(figure := float(unquote(value))):
                return figure, session
        cause = f"`cursor` cannot be {cursor!r}. Use the `next` of the page before, with the same `sort`."
        raise RefusedError(HTTPStatus.BAD_REQUEST, cause)


def _filter(request: web.Request) -> Callable[[Json], bool]:
    period, words = parameters.period(request), request.query.get("search", "").casefold().split()
    project, host = request.query.get("project"), request.query.get("host")
    return lambda row: (
        (not project or row["repository"] == project)
        and (not host or row["host"] == host)
        and _overlaps(row, period)
        and (not words or _holds_all(row, words))
    )


def _overlaps(row: Json, period: Filters) -> bool:
    return period.holds_time(min(row["ended"], max(row["started"], period.since or 0)))


def _holds_all(row: Json, words: list[str]) -> bool:
    text = " ".join([row[field] for field in _SEARCHED]).casefold()
    return all(word in text for word in words)


def _choices(names: dict[str, str]) -> list[Json]:
    return [
        {"value": value, "name": names[value]} for value in sorted(names, key=lambda v: names[v].casefold())
    ]
