"""Keeps the index up to date for a process that stays, and leaves opted-out projects out of it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache

from inrun.history.entries import Entry, entries_of
from inrun.history.index import Index, Reading
from inrun.history.pricing import PriceList, prices_edition
from inrun.history.relisting import relisted
from inrun.history.scanning import found_here
from inrun.history.skimming import skim
from inrun.history.unknown_records import unknown_records_warning
from inrun.hosts.sources import Source, Stamp, Warn, of_the_hosts
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by
from inrun.trace.digest import Digest

# A first scan lists what it has so far this often, but for at most one part in that many of its time.
_SECONDS_BETWEEN_LISTINGS, _REST_PER_LISTING = 1, 5
# With more, it is as quick to list all anew.
_MOST_CHANGES = 100


class Follower:
    """Reads on one core: a pool's processes would take the others from the hooks, and outlive a kill."""

    def __init__(self, index: Index, warn: Warn) -> None:
        self._index, self._warn = index, warn
        kept = filter(None, map(index.get, index.split()[0]))
        self._readings = {reading.source: _with_shared_names(reading) for reading in kept}
        self._unreadable: dict[Source, Stamp] = {}
        self._entries: list[Entry] = []
        # Those that have come or gone since the last listing. None if there are many, or there was none.
        self._changes: list[Digest] | None = None

    def scan(self) -> Iterator[list[Entry]]:
        """Listings that grow until the last, which is whole. The newest files are read first."""
        is_left_out = cache(lambda project: bool(project and opted_out_by(project)))
        prices, edition = PriceList(), prices_edition()
        due = time.monotonic() + _SECONDS_BETWEEN_LISTINGS
        for reading in self._changed(edition):
            if (now := time.monotonic()) > due:
                yield self._listing(is_left_out)
                due = now + _SECONDS_BETWEEN_LISTINGS + (time.monotonic() - now) * _REST_PER_LISTING
            is_wanted = not is_left_out(reading.digest.project)
            prices.set_costs(reading.digest, look_in_its_project=is_wanted)
            reading.prices = edition
            if is_wanted:
                self._index.put(reading)
                self._index.mark_of_a_host([reading.source])
            self._keep(reading)
        yield self._listing(is_left_out)

    def _keep(self, reading: Reading) -> None:
        if self._changes is not None and len(self._changes) < _MOST_CHANGES:
            self._changes += [each.digest for each in (reading, self._readings.get(reading.source)) if each]
        else:
            self._changes = None
        self._readings[reading.source] = _with_shared_names(reading)

    def _changed(self, edition: str) -> Iterator[Reading]:
        found = found_here(self._index, self._warn)
        for source in sorted(found, key=lambda source: -_seconds(source, found[source])):
            stamp, known = found[source], self._readings.get(source)
            if (known and known.stamp == stamp) or self._unreadable.get(source) == stamp:
                continue
            # The index's copy, since listing changes the one in memory.
            reading = skim((source, stamp, self._index.get(source)))
            if isinstance(reading, str):
                self._unreadable[source] = stamp
                self._warn(f"Skipped a file: {reading}")
            else:
                is_news = not known or known.digest.unknown != reading.digest.unknown
                if is_news and (warning := unknown_records_warning([reading])):
                    self._warn(warning)
                yield reading
        for known in [known for known in self._readings.values() if known.prices != edition]:
            yield self._index.get(known.source) or known

    def _listing(self, is_left_out: Callable[[str], bool]) -> list[Entry]:
        if self._changes is None:
            self._entries = entries_of(self._readings.values())
        elif self._changes:
            self._entries = relisted(self._entries, self._readings.values(), self._changes)
        self._changes = []
        return [entry for entry in self._entries if not is_left_out(entry.project)]


def followed_entries(folders: Folders) -> list[Entry]:
    """As `catalog` lists them, less the projects that have opted out."""
    with closing(Index(folders.history)) as index:
        entries: list[Entry] = []
        for entries in Follower(index, lambda _: None).scan():  # noqa: B007 - the last is whole
            pass
        return entries


def last_written() -> float:
    """When any host last added to its history. It reads no session."""
    found = (each for _, in_place in of_the_hosts(lambda _: None) for each in in_place)
    return max((_seconds(source, stamp) for source, stamp in found), default=0)


def _with_shared_names(reading: Reading) -> Reading:
    """Each request's own copies would take a third of the memory."""
    for request in reading.digest.requests:
        request.agent, request.model = sys.intern(request.agent), sys.intern(request.model)
        request.provider = sys.intern(request.provider)
    return reading


def _seconds(source: Source, stamp: Stamp) -> float:
    return stamp.changed / (1e3 if source.is_in_a_database else 1e9)
