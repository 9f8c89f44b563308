"""Brings a listing up to date after a few readings have changed, without putting all together again."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter

from inrun.history.entries import Entry, entries_of
from inrun.history.index import Reading
from inrun.trace.digest import Digest

_ID, _TIME = attrgetter("id"), attrgetter("at")


def relisted(
    entries: Sequence[Entry], readings: Collection[Reading], changed: Iterable[Digest]
) -> list[Entry]:
    """As `entries_of(readings)`, and with the same objects for the sessions that the change cannot touch.

    `changed` has each digest that has come or gone since `entries` were listed.
    """
    related = _related(readings, changed)
    repositories = {entry.project: entry.repository for entry in entries}
    new = entries_of(related)
    # A new folder can tell which repository the others belong to.
    if any(entry.project not in repositories for entry in new):
        return entries_of(readings)
    for entry in new:
        entry.repository = repositories[entry.project]
    sources = {reading.source for reading in related}
    kept = (entry for entry in entries if entry.sources[0] not in sources)
    return sorted([*kept, *new], key=lambda entry: (entry.started, entry.id))


def _related(readings: Iterable[Reading], changed: Iterable[Digest]) -> list[Reading]:
    """Those of the same sessions, those that may have copied from them or to them, and so on."""
    related: list[Reading] = []
    others = list(readings)
    while marks := {mark for digest in changed for mark in _marks(digest)}:
        found = {each.source: each for each in others if not marks.isdisjoint(_marks(each.digest))}
        others = [each for each in others if each.source not in found]
        related += found.values()
        changed = [each.digest for each in found.values()]
    return related


def _marks(digest: Digest) -> Iterator[Hashable]:
    """A copy of a request keeps its id or its time."""
    family = digest.session, digest.parent or digest.session
    return chain(
        family, map(_ID, digest.requests), map(_TIME, digest.requests), map(_TIME, digest.compactions)
    )
