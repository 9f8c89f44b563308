"""A session that the recorder can serve, whether a host recorded it or a harness posted it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

from inrun.analysis.timeline.excerpts import excerpt
from inrun.history import Entry
from inrun.history.watching import load_latest, stamp_of
from inrun.hosts import host_title
from inrun.posted.history import Names
from inrun.server.view import Json
from inrun.trace import Session


@dataclass(frozen=True)
class Listed:
    """`row` and `edition` are as of the last scan. `stamp` looks at the session as it is now."""

    id: str
    project: str
    row: Json
    edition: str
    stamp: Callable[[], Hashable]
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
    stamp = partial(stamp_of, entry)
    return Listed(entry.id, entry.project, row, edition, stamp, lambda: (load_latest(entry), None))
