"""The slow halves of a period's report, worked out side by side as far as they were not kept."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import xxhash
from msgspec import msgpack

from inrun.advice.period.kept_changes import KeptChanges, WorthChanging
from inrun.advice.period.parts import SessionParts, session_parts
from inrun.advice.period.storage import kept, stamp_of
from inrun.history import Billed, Entry, PriceList
from inrun.history.kept import edition_of_the_code
from inrun.history.parallel import spread
from inrun.history.pricing import prices_edition
from inrun.settings import Folders, Options

_CODE = "advice", "analysis", "billing", "fold", "history", "hosts", "prices", "trace"


def parts_and_changes(
    folders: Folders, entries: Sequence[Entry], known: Sequence[Entry], options: Options, scope: object
) -> tuple[list[SessionParts], list[WorthChanging]]:
    """`entries` hold the period's requests, at least one each, and `known` hold all."""
    if not entries:
        return [], []
    edition = edition_of_the_code(*_CODE), prices_edition()
    whole = {(entry.host, entry.id): entry for entry in known}
    sessions, stamps = {}, {}
    for entry in entries:
        own, inside = whole[entry.host, entry.id], entry.requests
        # Only a session that crosses an edge differs from one report to another.
        name = stamp_of("parts", own.id, own.sources[0], len(inside) < len(own.requests) and scope)
        sessions[name] = own, inside
        # Not the file's time: what was worked out outlives the file.
        requests = xxhash.xxh3_64_digest(msgpack.encode(inside))
        stamps[name] = stamp_of(edition, own.size, own.ended, len(own.requests), requests)
    parts = kept(SessionParts).get(folders.periods, stamps)
    missing = [name for name in sessions if name not in parts]
    jobs: list[Callable[[], Any]] = [partial(_parts, *sessions[name]) for name in missing]
    advice = KeptChanges(folders, entries, options, edition, scope)
    if (changes := advice.get()) is None:
        from inrun.advice.period.changes import changes_for  # Slow to import.

        # The longest job goes first.
        jobs.insert(0, partial(changes_for, folders, entries, known, options, edition))
    _prices.cache_clear()
    results = list(spread(_run, jobs, sum(sessions[name][0].size for name in missing)))
    if changes is None:
        advice.put(changes := results.pop(0))
    parts.update(zip(missing, results, strict=True))
    kept(SessionParts).put(folders.periods, ((name, stamps[name], parts[name]) for name in missing))
    return [parts[name] for name in sessions], changes


def _run(job: Callable[[], Any]) -> Any:
    return job()


# One for all the jobs of a worker.
_prices = cache(PriceList)


def _parts(whole: Entry, inside: list[Billed]) -> SessionParts:
    return session_parts(whole, inside, _prices())
