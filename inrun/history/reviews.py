"""The reviews of subagent runs, kept so that a session is read again only when it has changed."""

from collections.abc import Iterator, Sequence

from msgspec import msgpack

from inrun.analysis.checks.runs import RunReview, review_runs
from inrun.history.entries import Entry
from inrun.history.kept import Kept
from inrun.history.loading import map_sessions
from inrun.settings import Folders
from inrun.store.connection import Database, Step


def _forget_all(db: Database) -> None:
    """Their quotations were redacted by an earlier inrun."""
    db.execute("DELETE FROM reviews")


# A released step never changes: a new format is one more step.
STEPS: tuple[Step, ...] = (
    "CREATE TABLE reviews (session BLOB PRIMARY KEY, stamp BLOB NOT NULL, runs BLOB NOT NULL)",
    _forget_all,
)


def _is_final(entry: Entry, runs: list[RunReview]) -> bool:
    """In a database, a call can end while its session's stamp stays."""
    return not (entry.sources[0].is_in_a_database and any(run.state == "running" for run in runs))


_KEPT = Kept("reviews", STEPS, msgpack.Decoder(list[RunReview]), _is_final)


def reviews_of(folders: Folders, entries: Sequence[Entry]) -> Iterator[tuple[Entry, list[RunReview]]]:
    """In no order. Sessions whose files are gone are left out."""
    return _KEPT.each(folders.reviews, entries, _review)


def _review(entries: Sequence[Entry]) -> Iterator[tuple[Entry, list[RunReview]]]:
    with_errors = []
    for entry, runs in map_sessions(review_runs, entries, for_subagents=True):
        if any(finding.check == "error" for run in runs for finding in run.findings):
            with_errors.append(entry)
        else:
            yield entry, runs
    # Only the main agent's own calls show whether a failed run's work was used.
    yield from map_sessions(review_runs, with_errors)
