"""Reads a listed session in full, from the host's own files."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from inrun.errors import InrunError
from inrun.history.entries import Entry
from inrun.history.parallel import spread
from inrun.hosts import host_named
from inrun.hosts.sources import history_of
from inrun.settings import Folders
from inrun.trace import Request, Session

R = TypeVar("R")


class GoneError(InrunError):
    """The session is in the index, and no longer in the host's files."""


def load(entry: Entry, *, for_subagents: bool = False) -> Session:
    """The whole session, whatever period `entry` was listed for.

    `for_subagents` is faster, and may leave out the main agent's own reads, edits and commands.
    """
    present = [source for source in entry.sources if source.path.exists()]
    history = history_of(entry.sources[0])
    session = history.load(entry.id, present, for_subagents=for_subagents)
    if session is None:
        raise GoneError(
            f"Session {entry.id} is no longer in {entry.sources[0].path}. "
            "Only its totals are left, which `inrun sessions` shows."
        )
    billed = {request.id: request for request in entry.requests}
    for request in session.each(Request):
        # A copy that has lost its usage is not in the index.
        request.inherited = request.id in entry.inherited or (request.inherited and not request.usage.prompt)
        if listed := billed.get(request.id):
            # A fork's copy of a request may hold its final usage, or its time.
            request.usage |= listed.usage
            request.at = listed.at if request.untimed else request.at
            request.calls_tools, request.headless = listed.calls_tools, listed.headless
    if not for_subagents and host_named(entry.host).keeps_originals:
        from inrun.history.stored_trims import add_stored_trims  # Slow, and no listing needs it.

        add_stored_trims(Folders.of_user(), session, history)
    return session


def map_sessions(
    function: Callable[[Session], R], entries: Sequence[Entry], *, for_subagents: bool = False
) -> Iterator[tuple[Entry, R]]:
    """Each entry with `function(load(entry))`, in order, on several cores. Those that are gone are left out.

    The function and its results must pickle.
    """
    results = spread(partial(_apply, function, for_subagents), entries, sum(entry.size for entry in entries))
    return ((entry, result[0]) for entry, result in zip(entries, results, strict=True) if result)


def _apply(function: Callable[[Session], R], for_subagents: bool, entry: Entry) -> tuple[R] | None:
    try:
        session = load(entry, for_subagents=for_subagents)
    except GoneError:
        return None
    return (function(session),)
