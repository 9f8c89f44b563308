"""Brings the index up to date, reading only what changed."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from inrun.errors import InrunError
from inrun.history.index import Index, Reading
from inrun.history.parallel import spread
from inrun.history.pricing import PriceList, prices_edition
from inrun.hosts import sources
from inrun.hosts.sources import Source, Stamp, Warn

_WORTH_A_WORD_BYTES = 500_000_000


def found_here(index: Index, warn: Warn) -> dict[Source, Stamp]:
    """The hosts' history, in the folders that the environment names."""
    found: dict[Source, Stamp] = {}
    for place, each in sources.of_the_hosts(warn):
        found |= (in_place := dict(each))
        index.note_links(place, in_place)
    return found


def scan(index: Index, path: Path | None, tell: Warn, all_folders: bool = False) -> list[Reading]:
    """What is under `path`; without one, the hosts' history and what outlived it."""
    found = dict(sources.under(path, tell)) if path else found_here(index, tell)
    kept, others = ([], []) if path else index.split()
    if all_folders:
        kept += others
        found |= _still_there(others, tell)
    readings = {source: reading for source in {*found, *kept} if (reading := index.get(source))}

    def failed(reason: str) -> None:
        if path and path.is_file():
            raise InrunError(reason)
        tell(f"Skipped a file: {reason}")

    edition, prices = prices_edition(), PriceList()

    def save(reading: Reading) -> None:
        prices.set_costs(reading.digest)
        reading.prices = edition
        index.put(reading)
        readings[reading.source] = reading

    for result in _skim_changed(found, readings, tell):
        if isinstance(result, str):
            failed(result)
        else:
            save(result)
    for reading in [reading for reading in readings.values() if reading.prices != edition]:
        save(reading)
    # A later project may have given the price that an earlier reading lacked.
    if prices.has_learned:
        edition = prices_edition()
        for reading in list(readings.values()):
            save(reading)
    if not path:
        index.mark_of_a_host(found.keys() - kept)
        index.forget(_gone(index.sources(of_a_host=False)))
    return list(readings.values())


def _skim_changed(
    found: Mapping[Source, Stamp], readings: Mapping[Source, Reading], tell: Warn
) -> Iterable[Reading | str]:
    jobs = [(source, stamp, readings.get(source)) for source, stamp in found.items()]
    jobs = [(source, stamp, known) for source, stamp, known in jobs if not known or known.stamp != stamp]
    if not jobs:
        return ()
    # The readers take a while to import, and most scans find nothing new.
    from inrun.history.skimming import skim

    size = sum(abs(stamp.size - (known.stamp.size if known else 0)) for _, stamp, known in jobs)
    if size >= _WORTH_A_WORD_BYTES:
        tell(f"Indexing {size // 1_000_000:,} MB of history. The next run reads only what is new.")
    return spread(skim, jobs, size)


def _still_there(known: Iterable[Source], warn: Warn) -> sources.Found:
    for kind, path in {(source.kind, source.path) for source in known}:
        if path.exists():
            yield from sources.tolerantly(sources.history_of(Source(kind, b"")), path, kind, warn)


def _gone(candidates: Iterable[Source]) -> Iterator[Source]:
    return (source for source in candidates if not source.path.exists())
