"""The totals since export began. They are kept on disk, so to a back end a restart is only a gap.

They are sums over sessions, and a session's counters never fall. A back end would take a fall for a
reset, and count the whole total again.
"""

import time
import uuid
from collections.abc import Iterable
from pathlib import Path

from msgspec import json

from inrun.server.metrics.series import METRICS, Figures, Kind, Series
from inrun.store.connection import connect, transaction

# A released step never changes: a new format is one more step.
_STEPS = (
    """
    CREATE TABLE instance (id TEXT NOT NULL, began REAL NOT NULL, delivered_at REAL NOT NULL);
    CREATE TABLE stamps (subject TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE figures (
        series BLOB NOT NULL,
        subject TEXT NOT NULL,
        value REAL NOT NULL,
        PRIMARY KEY (series, subject)
    ) WITHOUT ROWID;
    CREATE TABLE delivered (series BLOB PRIMARY KEY, value REAL NOT NULL) WITHOUT ROWID
    """,
)


class ExportedTotals:
    """A subject is one session's cost, or its savings. Its stamp differs when its figures may."""

    def __init__(self, path: Path) -> None:
        self._db = connect(path, _STEPS)
        # Whole, so that `inrun sessions --since` can name the same moment.
        now = int(time.time())
        self._db.execute(
            "INSERT INTO instance SELECT ?, ?, ? WHERE NOT EXISTS (SELECT * FROM instance)",
            (str(uuid.uuid4()), now, now),
        )
        self.instance_id: str
        self.began: float
        self.instance_id, self.began = self._db.execute("SELECT id, began FROM instance").fetchone()

    def close(self) -> None:
        self._db.close()

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT subject, stamp FROM stamps"))

    def record(self, subject: str, stamp: str, figures: Figures) -> None:
        with transaction(self._db):
            self._db.execute("REPLACE INTO stamps VALUES (?, ?)", (subject, stamp))
            self._db.executemany(
                "INSERT INTO figures VALUES (?, ?, ?) "
                "ON CONFLICT (series, subject) DO UPDATE SET value = excluded.value "
                "WHERE ? OR excluded.value > value",
                [
                    (json.encode(series), subject, value, METRICS[series.metric].kind is Kind.BALANCE)
                    for series, value in figures.items()
                ],
            )

    def totals(self) -> Figures:
        return _figures(self._db.execute("SELECT series, total(value) FROM figures GROUP BY series"))

    def last_sent(self) -> tuple[float, Figures]:
        """When the endpoint last took any of the totals, and what they were."""
        [at] = self._db.execute("SELECT delivered_at FROM instance").fetchone()
        return at, _figures(self._db.execute("SELECT series, value FROM delivered"))

    def mark_sent(self, at: float, totals: Figures) -> None:
        with transaction(self._db):
            self._db.execute("UPDATE instance SET delivered_at = ?", (at,))
            rows = [(json.encode(series), value) for series, value in totals.items()]
            self._db.executemany("REPLACE INTO delivered VALUES (?, ?)", rows)


def _figures(rows: Iterable[tuple[bytes, float]]) -> Figures:
    return {json.decode(series, type=Series): value for series, value in rows}
