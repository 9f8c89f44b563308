"""Tells a copy of a request from another request with its id.

A provider's ids are unique, but a gateway may give every answer the same one, or count from 1 at each
start. A copy keeps the size of its prompt, and its time if it has one.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

from inrun.trace.digest import Billed
from inrun.trace.session import Request

R = TypeVar("R", Billed, Request)

_MARK = "~"
_RANDOM_CHARS, _RANDOM_VARIETY = 20, 8


def looks_unique(request_id: str) -> bool:
    return len(request_id) >= _RANDOM_CHARS and len(set(request_id)) >= _RANDOM_VARIETY


def given_id(name: str) -> str:
    return name.partition(_MARK)[0]


def later_name(name: str, at: float, prompt: int) -> str:
    """For a request whose id an earlier one has."""
    return f"{given_id(name)}{_MARK}{at:.3f}-{prompt}"


def are_alike(prompt: int, other: int) -> bool:
    """An answer's first lines may have no usage yet."""
    return prompt == other or not (prompt and other)


class Origin(NamedTuple):
    """Where a request was recorded."""

    session: str
    file: Hashable


class KnownRequests(Generic[R]):
    def __init__(self, names: Iterable[str] = ()) -> None:
        """`names` are of requests to come, and show which ids repeat."""
        self._repeated = {given_id(name) for name in names if _MARK in name}
        self._first: dict[str, tuple[R, Origin, str]] = {}
        self._later: dict[tuple[str, int], list[tuple[R, Origin, str]]] = defaultdict(list)

    def add(self, request: R, origin: Origin, agent: str) -> None:
        given, new = given_id(request.id), (request, origin, agent)
        if given not in self._first:
            self._first[given] = new
        else:
            self._later[given, request.usage.prompt].append(new)

    def original_of(self, request: R, origin: Origin, agent: str) -> R | None:
        given: str = given_id(request.id)
        if given != request.id:
            self._repeated.add(given)
        if given not in self._first:
            return None
        is_unique = given not in self._repeated and looks_unique(given)
        for known, where, whose in (self._first[given], *self._later.get((given, request.usage.prompt), ())):
            # A subagent is recorded in its own file, and a moment later in its parent's.
            is_noted = whose == agent and where.session == origin.session and where.file != origin.file
            coincides = is_noted or known.at == request.at or known.untimed or request.untimed
            is_alike = are_alike(known.usage.prompt, request.usage.prompt)
            if coincides + is_alike + is_unique >= 2:
                return known
        return None
