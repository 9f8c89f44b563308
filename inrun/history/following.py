"""Keeps the index up to date for a process that stays, and leaves opted-out projects out of it."""

import time
from collections.abc import Callable, Iterator
from functools import cache

from inrun.history.entries import Entry, entries_of
from inrun.history.index import Index, Reading
from inrun.history.pricing import PriceList, prices_edition
from inrun.history.scanning import found_here
from inrun.history.skimming import skim
from inrun.history.unknown_records import unknown_records_warning
from inrun.hosts.sources import Source, Stamp, Warn
from inrun.settings.opt_out import opted_out_by

# A first scan lists what it has so far, this often.
_SECONDS_BETWEEN_LISTINGS = 1


class Follower:
    """Reads on one core: a pool's processes would take the others from the hooks, and outlive a kill."""

    def __init__(self, index: Index, warn: Warn) -> None:
        self._index, self._warn = index, warn
        self._edition = prices_edition()
        kept = filter(None, map(index.get, index.split()[0]))
        self._readings = {reading.source: reading for reading in kept}
        self._unreadable: dict[Source, Stamp] = {}
        self._entries: list[Entry] | None = None

    def scan(self) -> Iterator[list[Entry]]:
        """Listings that grow until the last, which is whole. The newest files are read first."""
        is_left_out = cache(lambda project: bool(project and opted_out_by(project)))
        prices, listed_at = PriceList(), time.monotonic()
        for reading in self._changed():
            if self._entries is None and time.monotonic() - listed_at > _SECONDS_BETWEEN_LISTINGS:
                yield self._listing(is_left_out)
                listed_at = time.monotonic()
            is_wanted = not is_left_out(reading.digest.project)
            prices.set_costs(reading.digest, look_in_its_project=is_wanted)
            reading.prices = self._edition
            if is_wanted:
                self._index.put(reading)
                self._index.mark_of_a_host([reading.source])
            self._readings[reading.source], self._entries = reading, None
        yield self._listing(is_left_out)

    def _changed(self) -> Iterator[Reading]:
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
        for known in [known for known in self._readings.values() if known.prices != self._edition]:
            yield self._index.get(known.source) or known

    def _listing(self, is_left_out: Callable[[str], bool]) -> list[Entry]:
        if self._entries is None:
            self._entries = entries_of(self._readings.values())
        return [entry for entry in self._entries if not is_left_out(entry.project)]


def _seconds(source: Source, stamp: Stamp) -> float:
    return stamp.changed / (1e3 if source.is_in_a_database else 1e9)
