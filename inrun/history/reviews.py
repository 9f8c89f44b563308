"""The reviews of subagent runs, kept so that a session is read again only when it has changed."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import xxhash
from msgspec import DecodeError, msgpack

import inrun
from inrun.analysis.checks.runs import RunReview, review_runs
from inrun.history.entries import Entry
from inrun.history.loading import map_sessions
from inrun.settings import Folders
from inrun.store.connection import Database, Step, connect


def _forget_all(db: Database) -> None:
    """Their quotations were redacted by an earlier inrun."""
    db.execute("DELETE FROM reviews")


# A released step never changes: a new format is one more step.
STEPS: tuple[Step, ...] = (
    "CREATE TABLE reviews (session BLOB PRIMARY KEY, stamp BLOB NOT NULL, runs BLOB NOT NULL)",
    _forget_all,
)
_MOST_KEPT = 50_000
_RUNS = msgpack.Decoder(list[RunReview])


def reviews_of(folders: Folders, entries: Sequence[Entry]) -> Iterator[tuple[Entry, list[RunReview]]]:
    """In no order. Sessions whose files are gone are left out."""
    code = _edition_of_the_code()
    stamps = {_key(entry): _stamp(entry, code) for entry in entries}
    changed = []
    with closing(connect(folders.reviews, STEPS)) as db:
        for entry in entries:
            query = "SELECT runs FROM reviews WHERE session = ? AND stamp = ?"
            row = db.execute(query, (_key(entry), stamps[_key(entry)])).fetchone()
            runs = _decoded(row[0]) if row else None
            # In a database, a call can end while its session's stamp stays.
            in_database = entry.sources[0].is_in_a_database
            if runs is None or (in_database and any(run.state == "running" for run in runs)):
                changed.append(entry)
            else:
                yield entry, runs
    # Workers are forked, which an open connection must not be.
    reviewed = list(_review(changed))
    with closing(connect(folders.reviews, STEPS)) as db:
        rows = [(_key(entry), stamps[_key(entry)], msgpack.encode(runs)) for entry, runs in reviewed]
        db.executemany("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?)", rows)
        db.execute("DELETE FROM reviews WHERE rowid <= (SELECT max(rowid) FROM reviews) - ?", (_MOST_KEPT,))
    yield from reviewed


def _review(entries: Sequence[Entry]) -> Iterator[tuple[Entry, list[RunReview]]]:
    with_errors = []
    for entry, runs in map_sessions(review_runs, entries, for_subagents=True):
        if any(finding.check == "error" for run in runs for finding in run.findings):
            with_errors.append(entry)
        else:
            yield entry, runs
    # Only the main agent's own calls show whether a failed run's work was used.
    yield from map_sessions(review_runs, with_errors)


def _decoded(runs: bytes) -> list[RunReview] | None:
    try:
        return _RUNS.decode(runs)
    except (DecodeError, UnicodeDecodeError):
        return None  # Damaged, so it is worked out again.


def _key(entry: Entry) -> bytes:
    return msgpack.encode((entry.id, entry.sources[0]))


def _stamp(entry: Entry, code: object) -> bytes:
    files = [_changed(source.path) for source in entry.sources if not source.is_in_a_database]
    return xxhash.xxh3_64_digest(repr((code, files, entry.size, entry.ended, len(entry.inherited))).encode())


def _changed(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None


def _edition_of_the_code() -> object:
    """So that a new or mended check sees old sessions too. By content: an installer may fix mtimes."""
    package = Path(inrun.__file__).parent
    files = [
        file for part in ("analysis", "hosts", "trace") for file in sorted((package / part).rglob("*.py"))
    ]
    return inrun.__version__, xxhash.xxh3_64_digest(b"".join(map(Path.read_bytes, files)))
