"""Reads a listed session in full, from the host's own files."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from msgspec import structs

from inrun.errors import InrunError
from inrun.history.entries import Entry
from inrun.history.parallel import spread
from inrun.hosts import host_named
from inrun.hosts.sources import history_of
from inrun.settings import Folders
from inrun.trace import Agent, Moment, Removal, Request, Session

R = TypeVar("R")
# By agent, and by the time of the first request without what they took.
Trims = dict[str, dict[float, Removal]]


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
        raise gone(entry)
    listing = Listing(entry)
    for agent in session.agents:
        agent.moments = list(map(listing.corrected, agent.moments))
    return session if for_subagents else with_trims(session, trims_in(session))


def gone(entry: Entry) -> GoneError:
    return GoneError(
        f"Session {entry.id} is no longer in {entry.sources[0].path}. "
        "Only its totals are left, which `inrun sessions` shows."
    )


class Listing:
    """What the index knows of a session's requests, having seen the other sessions too."""

    def __init__(self, entry: Entry) -> None:
        self._inherited = entry.inherited
        self._billed = {r.id: (r.usage, r.at, r.calls_tools, r.headless) for r in entry.requests}

    def corrected(self, moment: Moment) -> Moment:
        if type(moment) is not Request:
            return moment
        # A copy that has lost its usage is not in the index.
        inherited = moment.id in self._inherited or (moment.inherited and not moment.usage.prompt)
        request = structs.replace(moment, inherited=inherited)
        if billed := self._billed.get(request.id):
            # A fork's copy of a request may hold its final usage, or its time.
            usage, at, request.calls_tools, request.headless = billed
            request.usage = usage if usage == request.usage else usage | request.usage
            request.at = at if request.untimed else request.at
        return request

    def differences(self, other: "Listing") -> set[str]:
        """The ids of the requests of which the two know different things."""
        changed = {name for name, billed in self._billed.items() if other._billed.get(name) != billed}
        return changed | (other._billed.keys() - self._billed.keys()) | (self._inherited ^ other._inherited)


def trims_in(session: Session) -> Trims:
    """Those that only inrun's store knows of, as the host keeps the originals."""
    if not host_named(session.host).keeps_originals:
        return {}
    from inrun.history.stored_trims import stored_trims  # Slow, and no listing needs it.

    return stored_trims(Folders.of_user(), session)


def with_trims(session: Session, trims: Trims) -> Session:
    agents = [
        structs.replace(agent, moments=list(_before_requests(agent, dict(trims[agent.id]))))
        if agent.id in trims
        else agent
        for agent in session.agents
    ]
    return structs.replace(session, agents=agents)


def _before_requests(agent: Agent, trims: dict[float, Removal]) -> Iterator[Moment]:
    for moment in agent.moments:
        if moment.at in trims and isinstance(moment, Request) and not moment.side:
            yield trims.pop(moment.at)
        yield moment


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
