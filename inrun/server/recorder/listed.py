"""A session that the recorder can serve, whether a host recorded it or a harness posted it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from inrun.analysis.timeline.excerpts import excerpt
from inrun.analysis.timeline.order import Names
from inrun.history import Entry
from inrun.history.watching import Watch, load_latest
from inrun.hosts import host_title
from inrun.server.view import Json
from inrun.trace import Session


class Watched(Protocol):
    """A session that is read in steps. A moment that has not changed stays the same object."""

    def stamp(self) -> Hashable:
        """Differs after any change to what `read` gives."""

    def read(self) -> tuple[Session, Names | None]: ...

    def look_for_trims(self, session: Session) -> None: ...


class _WatchedEntry:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch

    def stamp(self) -> Hashable:
        return self.watch.stamp()

    def read(self) -> tuple[Session, None]:
        return self.watch.read(), None

    def look_for_trims(self, session: Session) -> None:
        self.watch.look_for_trims(session)


@dataclass(frozen=True)
class Listed:
    """`row` and `edition` are as of the last scan. `watch` is given what it gave before, if anything."""

    id: str
    project: str
    row: Json
    edition: str
    watch: Callable[[Watched | None], Watched]
    load: Callable[[], tuple[Session, Names | None]]


def listed_entry(entry: Entry) -> Listed:
    totals = entry.totals
    row = {
        "id": entry.id,
        "host": entry.host,
        "host_title": host_title(entry.host),
        "project": excerpt(entry.project),
        "repository": excerpt(entry.repository),
        "title": excerpt(entry.title),
        "first_prompt": entry.first_prompt,
        "started": entry.started,
        "ended": entry.ended,
        "agents": entry.agents,
        "requests": len(entry.requests),
        "cost_usd": totals.cost_usd,
        "lower_bound": totals.is_lower_bound,
    }
    edition = f"{entry.size} {entry.ended} {row['requests']} {row['cost_usd']}"
    return Listed(
        entry.id, entry.project, row, edition, partial(_watch, entry), lambda: (load_latest(entry), None)
    )


def _watch(entry: Entry, earlier: Watched | None) -> Watched:
    if not isinstance(earlier, _WatchedEntry):
        return _WatchedEntry(Watch(entry))
    earlier.watch.relist(entry)
    return earlier
